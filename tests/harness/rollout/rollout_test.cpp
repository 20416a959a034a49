// `rollout`, as a user runs it.
#include "harness/cases/library.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/results/tail.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

Reply rollout(const std::string& arguments) { return cli("rollout " + arguments + " --device " + device()); }

Json result_of(const Reply& reply, const std::string& check) {
  for (const Json& result : reply.json.at("results")) {
    if (result.at("check") == check) return result;
  }
  FAIL("there is no check ", check, " in:\n", reply.text);
  return {};
}

std::vector<Case> scenes_with_rollouts() {
  std::vector<Case> scenes = Library({}).select({});
  std::erase_if(scenes, [](const Case& one) { return !fs::exists(one.rollout_golden); });
  return scenes;
}

// A rollout on the emulator keeps one core busy, so the scenes run side by side. On a GPU they would wait for each
// other's time slices in every step.
void require_baselines_held(const std::vector<Case>& scenes, const std::string& options) {
  std::vector<Reply> replies(scenes.size());
  const auto roll_out = [&](int i) { replies[i] = rollout(scenes[i].name + " --worlds 8 " + options); };
  if (device().starts_with("emu")) {
    parallel_for(static_cast<int>(scenes.size()), roll_out);
  } else {
    for (int i = 0; i < std::ssize(scenes); ++i) roll_out(i);
  }
  for (const Reply& reply : replies) {
    CHECK_MESSAGE(reply.status == 0, reply.text);
    CHECK(result_of(reply, "baseline-bits").at("verdict") == "pass");
  }
}

}  // namespace

TEST_SUITE_BEGIN("device/rollout");

TEST_CASE("a world's bits depend on its number and the seed, and not on the batch or the device") {
  const TemporaryFolder folder;
  const std::string trace = word(folder.path() / "run.h5");
  for (const std::string pipeline : {"plain", "fast"}) {
    const std::string run = "workshop_implicit --hash-only --steps 60 --pipeline " + pipeline;
    REQUIRE(rollout(fmt::format("{} --worlds 5 --record {}", run, trace)).status == 0);
    const std::string again = fmt::format("{} --against trace:{} ", run, trace);
    CHECK(rollout(again + "--worlds 5").checks("pass").contains("against"));
    CHECK(cli("rollout " + again + "--first-world 3 --worlds 1 --rows 100 --device emu64")
              .checks("pass")
              .contains("against"));
    CHECK_SAYS(rollout(again + "--worlds 5 --seed 1"), "was recorded with another model, dialect, solver or --seed");
    CHECK_SAYS(rollout(again + "--worlds 6"), "has only the worlds 0 to 4");
  }
  std::set<std::string> digests;
  for (const char* options : {"", "--first-world 1", "--seed 1"})
    digests.insert(
        rollout(std::string("humanoid --hash-only --steps 1 --worlds 1 ") + options).json.at("rollout").at("digest"));
  CHECK(digests.size() == 3);
}

TEST_CASE("other bits are reported with their first step and world, alongside or from a trace") {
  const TemporaryFolder folder;
  const std::string run = "humanoid --hash-only --steps 200 --worlds 4 ";
  REQUIRE(rollout(run + "--record " + word(folder.path() / "run.h5")).status == 0);
  const Json alongside = result_of(rollout(run + "--fault stiff-rarely --against fast@emu32"), "against");
  const Json recorded =
      result_of(rollout(run + "--fault stiff-rarely --against trace:" + word(folder.path() / "run.h5")), "against");
  REQUIRE(alongside.at("verdict") == "fail");
  CHECK(alongside.at("step") == recorded.at("step"));
  CHECK(alongside.at("world") == recorded.at("world"));
  const int step = alongside.at("step");
  REQUIRE(step > 0);
  CHECK(rollout(fmt::format("humanoid --hash-only --steps {} --worlds 4 --fault stiff-rarely --against fast", step))
            .status == 0);
  CHECK(result_of(rollout("humanoid --hash-only --steps 20 --worlds 8 --fault lost-armature"), "baseline-bits")
            .at("step") == 0);
}

TEST_CASE("every variant can be swapped in, or is refused because it would not run") {
  const Reply listed = cli("list variants");
  for (const Json& variant : listed.json.at("variants")) {
    const std::vector<std::string> parts = split(variant.at("name").get<std::string>(), '/');
    const bool dual = parts[0] == "noslip" || parts[0].starts_with("dual");
    const char* other = parts[0] == "sensors" ? "feeler" : "settling";
    const Reply reply = rollout(fmt::format("{} --pipeline plain,{}={} --steps 6 --worlds 2 --shadow 2",
                                            dual ? "pinch_impratio_1000" : other, parts[0], parts[1]));
    CHECK_MESSAGE(reply.status == 0, reply.text);
  }
  for (const auto& [arguments, message] :
       std::map<std::string, std::string>{{"humanoid --pipeline plain,noslip=warp", "noslip would not run"},
                                          {"humanoid --pipeline fast,cholesky=tile16", "solve/fast has its own"},
                                          {"cluttered_table --pipeline plain,hessian=serial", "the solver is CG"},
                                          {"hand --pipeline fast,solve=static-all", "is not built for 24 dofs"},
                                          {"humanoid --pipeline plane", "did you mean 'plain'"},
                                          {"humanoid --pipeline plain,colision=serial", "did you mean 'collision'"},
                                          {"humanoid --fault P11", "which the pipeline 'fast' does not have"},
                                          {"condims", "the step does not cover adhesion of geoms"},
                                          {"borders_n4", "it holds no model"}}) {
    const Reply reply = rollout(arguments);
    REQUIRE_STATUS(reply, 2);
    CHECK_SAYS(reply, message);
  }
}

TEST_CASE("the screen alone finds a rare fault, and the command that it prints shows it again") {
  const Reply reply = rollout("humanoid --fault stiff-rarely --steps 200 --worlds 8 --shadow 1");
  const Json failure = result_of(reply, "gate-shipped");
  REQUIRE(failure.at("verdict") == "fail");
  const Reply again = shell(failure.at("repeat"));
  REQUIRE_STATUS(again, 1);
  CHECK_SAYS(again, split(failure.at("reason").get<std::string>(), '\n').front());
}

TEST_CASE("the screen passes no solve that the reference fails") {
  for (const char* scene : {"humanoid", "hand", "humanoid --pipeline fast,solve=cg-warp-monolith"}) {
    const Reply reply =
        rollout(std::string(scene) + " --fault stiff-1e-2 --steps 40 --worlds 2 --shadow 80 --keep-going");
    const Json& details = reply.json.at("rollout");
    REQUIRE(details.at("sampled") == 80);
    int misses = 0;
    for (const auto& [check, count] : details.at("misses").items())
      misses += check.starts_with("gate-shipped") ? count.get<int>() : 0;
    CHECK(misses > 0);
    CHECK(details.at("unflagged_misses") == Json::array());
    CHECK(details.at("flagged") <= 2 * misses);
  }
}

TEST_CASE("an early stop on a stiff row is counted, and fails only a run that has too many") {
  const Reply reply = rollout("mass_ratio_1e6 --first-world 992 --worlds 1 --steps 100 --shadow 1");
  REQUIRE_STATUS(reply, 0);
  CHECK_SAYS(reply, "1 solves missed their gate as an early stop can, and a run of this size may have 1");
  CHECK(rollout("mass_ratio_1e6 --first-world 992 --worlds 1 --steps 2").checks("fail") ==
        std::set<std::string>{"tail"});
  // The 99.9% points of Poisson's distribution at the means 0.032, 2 and 2,000.
  CHECK(tolerated_early_stops(1600) == 1);
  CHECK(tolerated_early_stops(100'000) == 8);
  CHECK(tolerated_early_stops(100'000'000) == 2140);
}

TEST_CASE("a full buffer and a NaN fail with their world and step") {
  for (const std::string things : {"contacts", "rows"}) {
    const Reply reply = rollout("settling --steps 100 --first-world 5 --worlds 2 --" + things + " 5");
    REQUIRE_STATUS(reply, 1);
    CHECK(result_of(reply, "capacity").at("step") > 0);
    CHECK(result_of(reply, "capacity").at("world") >= 5);
    CHECK_SAYS(reply, "the buffer holds 5; raise --" + things);
  }
  const Reply reply = rollout("sleep_wake --steps 400 --first-world 5 --worlds 1 --shadow 1 --fault unguarded-spin");
  CHECK(result_of(reply, "finite").at("world") == 5);
  CHECK(reply.checks("fail").contains("bound-state"));
}

TEST_CASE("a wrong integrator leaves the envelope") {
  const Reply reply = rollout("humanoid --steps 60 --worlds 8 --shadow 1 --fault old-velocity --keep-going");
  CHECK(reply.checks("fail").contains("envelope"));
  CHECK_SAYS(reply, "it says nothing past their horizons");
}

TEST_CASE("P10: static sums leave the monolith's bits under fast-math, but not the envelope; P11 is caught") {
  const auto against_monolith = [](const std::string& options) {
    return rollout(
        "settling --steps 400 --worlds 8 --shadow 16 --against plain,solve=monolith --pipeline plain,solve=" + options);
  };
  CHECK(against_monolith("static-all").status == 0);
  CHECK(against_monolith("static-elementwise --profile fast-math").status == 0);
  const Reply unrolled = against_monolith("static-all --profile fast-math");
  MESSAGE(result_of(unrolled, "against").at("reason").dump(), ", and the envelope's ratio is ",
          result_of(unrolled, "envelope").at("ratio").dump());
  CHECK(unrolled.checks("pass").contains("envelope"));
  if (device().starts_with("emu")) CHECK(unrolled.checks("fail") == std::set<std::string>{"against"});
  CHECK(against_monolith("split --hash-only").status == 0);
  CHECK(against_monolith("split --hash-only --fault P11").checks("fail").contains("against"));
}

TEST_CASE("Ctrl-C reports what was judged") {
  // The first line of progress shows that the run is under way.
  const TemporaryFolder folder;
  const Reply reply =
      shell(fmt::format("truestep rollout settling --steps 100000000 --worlds 8 --device {} 2>{} & "
                        "while kill -0 $! && ! grep -qs '^rollout' {}; do sleep 0.2; done; kill -INT $!; wait $!",
                        device(), word(folder.path() / "progress"), word(folder.path() / "progress")));
  CHECK(reply.status == 130);
  CHECK_SAYS(reply, "The run was interrupted");
  CHECK_SAYS(reply, "The screen looked at");
}

TEST_CASE("bench times the whole step") {
  const Reply reply =
      cli("bench step settling --worlds 2 --repeats 3 --pipeline plain --pipeline fast --device " + device());
  REQUIRE_STATUS(reply, 0);
  REQUIRE(reply.json.at("timings").size() == 2);
  const Json& plain = reply.json.at("timings").at(0);
  const Json& fast = reply.json.at("timings").at(1);
  CHECK(plain.at("mean_us") > 0);
  CHECK(fast.at("times_the_first") == fast.at("mean_us").get<double>() / plain.at("mean_us").get<double>());
  CHECK(fast.at("stages_us").at("solve") > 0);
}

TEST_CASE("bench steps all pipelines from the same states, and counts their rows and iterations") {
  const Reply reply =
      cli("bench step hand --worlds 2 --repeats 10 --pipeline plain --pipeline fast --device " + device());
  REQUIRE_STATUS(reply, 0);
  const Json& plain = reply.json.at("timings").at(0);
  const Json& fast = reply.json.at("timings").at(1);
  CHECK(plain.at("mean_rows") > 0);
  CHECK(fast.at("mean_rows") == plain.at("mean_rows"));
  CHECK(fast.at("mean_iterations") >= 1);
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("device/rollout-library");

TEST_CASE("200 steps of every scene pass, with the bits of the baseline") {
  require_baselines_held(scenes_with_rollouts(), "--steps 200 --shadow 16");
  require_baselines_held(Library({}).select({"humanoid", "pinch_impratio_1000"}),
                         "--pipeline plain --steps 200 --shadow 16");
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("full/rollout-ice");

TEST_CASE("an honest solver on ice passes, where a few of its solves are just within float32") {
  // In its last step H is well conditioned with both ends of the capsule on the ice, and is not with one.
  const Reply polished = rollout("ice_mu_1e-4 --first-world 7 --worlds 1 --steps 1052 --shadow 1");
  REQUIRE_STATUS(polished, 0);
  // In its last step a stiff row pushes by less than its residual's rounding, so the kernel leaves it out of H.
  const Reply one_step = rollout("ice_mu_1e-4 --worlds 1 --steps 1976 --shadow 1");
  REQUIRE_STATUS(one_step, 0);
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("full/rollout-plain");

TEST_CASE("200 steps of every scene under plain hold their bounds and their baselines") {
  require_baselines_held(scenes_with_rollouts(), "--pipeline plain --steps 200 --shadow 64");
}

TEST_SUITE_END();

TEST_CASE("the lasting rounding of many equal forces is no bias" * doctest::test_suite("full/rollout-at-rest")) {
  const TemporaryFolder folder;
  write_file(folder.path() / "clump.xml",
             R"(<mujoco><default><geom solref="-4000 -8" friction="0.5"/></default><worldbody>
    <geom type="plane" size="0 0 1" contype="0"/>
    <body pos="0 0 0.1" euler="-0.02 0 0"><freejoint/>
      <replicate count="8" offset="0.03 0 0"><replicate count="8" offset="0 0.03 0">
        <geom size="0.012" pos="-0.105 -0.105 0" mass="0.007" conaffinity="0"/>
      </replicate></replicate>
    </body></worldbody></mujoco>)");
  const Reply reply = rollout(word(folder.path() / "clump.xml") +
                              " --pipeline plain,solve=monolith --steps 5000 --worlds 8 --shadow 1024");
  CHECK_MESSAGE(reply.status == 0, reply.text);
}

TEST_SUITE_BEGIN("long/rollout-10000");

TEST_CASE("10,000 steps of every scene pass, but for the ice") {
  std::vector<Case> scenes = scenes_with_rollouts();
  REQUIRE(std::erase_if(scenes, [](const Case& one) { return one.name == "ice_mu_1e-4"; }) == 1);
  require_baselines_held(scenes, "--steps 10000 --shadow 1024");
}

TEST_CASE("there the solves that are beyond float32 pump in energy, until the state is lost") {
  const Reply reply = rollout("ice_mu_1e-4 --worlds 8 --steps 10000 --shadow 1024");
  REQUIRE_STATUS(reply, 2);
  CHECK(reply.checks("fail").empty());
  CHECK_SAYS(reply, "the model is beyond float32");
  CHECK(result_of(reply, "baseline-bits").at("verdict") == "pass");
}

TEST_SUITE_END();

}  // namespace truestep::testing
