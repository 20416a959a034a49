// Honest kernels on inputs that the library does not hold.
#include "harness/cases/library.hpp"
#include "harness/core/random.hpp"
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

// Round numbers give the exact zeros and cancellations that random ones never do.
std::string random_body(Random& random, int depth, bool is_root) {
  const auto one_of = [&](const std::vector<std::string>& choices) {
    return choices[random.below(static_cast<int>(choices.size()))];
  };
  const auto three_of = [&](const std::vector<std::string>& choices) {
    return join({one_of(choices), one_of(choices), one_of(choices)}, " ");
  };
  const std::string position = is_root ? one_of({"0", "0.5", "3000"}) + " 0 0.3" : three_of({"0", "0.2", "0.4"});
  const std::string joint = is_root ? "free" : one_of({"ball", "hinge", "hinge", "slide"});
  std::string xml = fmt::format(R"(<body pos="{}"><joint type="{}")", position, joint);
  if (joint == "hinge" || joint == "slide") {
    xml += R"( range="-0.1 0.1" axis=")" + one_of({"1 0 0", "0 1 0", "1 1 0"}) + '"';
    xml += R"( frictionloss=")" + one_of({"0", "0", "0.1", "5"}) + '"';
  }
  xml += "/><geom";
  for (const auto& [name, value] :
       {std::pair("type", one_of({"box", "sphere", "capsule", "ellipsoid"})),
        std::pair("size", three_of({"0.02", "0.05", "0.1"})), std::pair("pos", three_of({"0", "0", "0.05", "-0.1"})),
        std::pair("density", one_of({"1000", "1000", "1", "1e5"})),
        std::pair("condim", one_of({"1", "3", "4", "6"}))}) {
    xml += fmt::format(R"( {}="{}")", name, value);
  }
  xml += "/>";
  for (int children = random.below(depth + 1); children > 0; --children) xml += random_body(random, depth - 1, false);
  return xml + "</body>";
}

// The variants that are left out have the bits of one of these.
std::string verify_distinct() {
  std::string command = "verify --device " + device();
  for (const char* pattern : {"mass-*", "hessian/*", "cholesky/*", "solve/monolith", "solve/graph-patch-fused",
                              "solve/cg-coop-direction", "solve/fast", "dual-*/serial", "noslip/*", "dynamics/serial",
                              "collision/serial", "rows/serial", "integrate/serial"}) {
    command += " --variant " + shell_word(pattern);
  }
  return command;
}

void require_no_alarm(const Reply& reply) {
  REQUIRE_MESSAGE(reply.checks("fail").empty(), reply.text);
  // Some of these models have features that the step does not cover, and most of the Hessians on ice are singular.
  for (const Json& part : reply.json.at("unjudged")) {
    const bool is_a_feature = part.at("reason").get<std::string>().starts_with("the step does not cover");
    const bool is_on_ice = part.at("case") == "ice_mu_1e-4" && part.at("what") == "breakdowns";
    CHECK_MESSAGE((!part.at("asked").get<bool>() || part.contains("known") || is_a_feature || is_on_ice), part.dump());
  }
  std::map<std::string, Coverage> by_stage;
  std::map<std::string, double> worst;
  for (const Json& run : reply.json.at("runs")) by_stage[stage_of(run.at("variant"))] += run.get<Coverage>();
  for (const Json& result : reply.json.at("results")) {
    double& ratio = worst[result.at("stage").get<std::string>() + " " + result.at("check").get<std::string>()];
    ratio = std::max(ratio, result.value("ratio", 0.0));
  }
  std::erase_if(worst, [](const auto& entry) { return entry.second == 0; });
  MESSAGE(Json(by_stage).dump(), "\n", Json(worst).dump());
}

}  // namespace

TEST_SUITE_BEGIN("full/false-alarms");

TEST_CASE("no variant fails on the scenes under another seed, at 40 states of each") {
  std::string scenes;
  for (const Case& one : Library({}).select({})) {
    if (!one.scene.empty()) scenes += " " + word(one.scene);
  }
  require_no_alarm(cli(verify_distinct() + " --seed 101 --samples 40 --steps 1500" + scenes));
}

TEST_CASE("no variant fails on small and extreme generated systems, where the bounds are tightest") {
  const ScratchLibrary library;
  std::string matrices;
  std::string rows;
  std::string trees;
  for (int i = 0; i < 200; ++i) {
    matrices += fmt::format("\"condition=1e{} scale=1e{}\",", i % 11, i % 9);
    rows += fmt::format("\"rows={} cones={} stiff=1e{}\",", i % 13, i % 5 / 4, i % 9);
    if (i % 4 != 0) continue;
    trees += fmt::format("\"equalities={} losses={} limits={} pyramids={} cones={} stiff=1e{} scale=1e{}\",", i % 3,
                         i % 5, i % 7, i % 9, i % 11, i % 13 / 4, i % 17 / 8);
  }
  const char* sizes = "seed = 102\nsizes = [1, 2, 3, 4, 6, 9, 14, 23]\n";
  write_file(library.path("cases/small.toml"), fmt::format("generator = \"rows\"\n{}samples = [{}]", sizes, rows));
  write_file(library.path("cases/dense.toml"),
             fmt::format("generator = \"matrices\"\n{}samples = [{}]", sizes, matrices));
  write_file(library.path("cases/trees.toml"), fmt::format("generator = \"forest\"\n{}samples = [{}]", sizes, trees));
  REQUIRE(library.cli("regen").status == 0);
  require_no_alarm(library.cli(verify_distinct()));
}

TEST_CASE("no variant fails on random models of round numbers") {
  const TemporaryFolder folder;
  Random random(103);
  for (int model = 0; model < 100; ++model) {
    const std::string first = random_body(random, 2, true);
    const std::string options =
        fmt::format(R"(cone="{}" solver="{}" iterations="{}" impratio="{}")", model % 2 == 0 ? "pyramidal" : "elliptic",
                    model % 5 == 0 ? "CG" : "Newton", model % 7 == 0 ? 3 : 100, model % 11 < 3 ? 10 : 1);
    write_file(
        folder.path() / fmt::format("{}.xml", model),
        fmt::format(
            R"(<mujoco><option {}/><worldbody><geom type="plane" size="0 0 1" condim="1"/>{}{}</worldbody></mujoco>)",
            options, first, random_body(random, model % 3, true)));
  }
  require_no_alarm(cli(fmt::format("{} --steps 300 {}/*.xml", verify_distinct(), word(folder.path()))));
}

TEST_SUITE_END();

}  // namespace truestep::testing
