// `bisect`, as a user runs it.
#include "harness/core/text.hpp"
#include "harness/device/module.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

using Culprits = std::vector<std::string>;

class BisectRuns {
 protected:
  [[nodiscard]] Reply bisect(const std::string& arguments) const {
    return cli(fmt::format("bisect {} --device {} -o {}", arguments, device(), word(path("reproducer.h5"))));
  }
  [[nodiscard]] fs::path path(const std::string& name) const { return folder_.path() / name; }

  [[nodiscard]] std::string record(const std::string& name, const std::string& arguments) const {
    const Reply reply = cli(fmt::format("rollout {} --device {} --record {}", arguments, device(), word(path(name))));
    REQUIRE_MESSAGE(fs::exists(path(name)), reply.text);
    return "trace:" + word(path(name));
  }

 private:
  TemporaryFolder folder_;
};

void require_blamed(const Reply& reply, const std::string& cause, const std::string& stage, const Culprits& culprits) {
  INFO(reply.text);
  REQUIRE(reply.status == 1);
  CHECK(reply.json.at("cause") == cause);
  CHECK(reply.json.at("stage") == stage);
  CHECK(reply.json.at("culprits") == Json(culprits));
}

}  // namespace

TEST_SUITE_BEGIN("device/bisect");

TEST_CASE_FIXTURE(BisectRuns, "equal pipelines and twins give none") {
  for (const char* sides : {"--good fast --bad fast", "--good plain,solve=monolith --bad plain,solve=split,rows=warp",
                            "--good fast@emu64 --bad fast"}) {
    const Reply reply = bisect(std::string("workshop --steps 20 --worlds 2 ") + sides);
    REQUIRE_STATUS(reply, 0);
    CHECK(reply.json.at("cause") == "none");
    CHECK(reply.json.at("culprits").empty());
    CHECK_FALSE(fs::exists(path("reproducer.h5")));
  }
}

TEST_CASE_FIXTURE(BisectRuns, "a rounding difference is explained, with the branch that it flips") {
  const std::string run = "pinch_impratio_1000 --good plain --bad fast --steps 40 --worlds 2";
  const Reply reply = bisect(run);
  require_blamed(reply, "rounding", "solve", {"solve/fast"});
  CHECK(reply.json.at("first_bit").at("phase") == "Newton direction");
  const Json& value = reply.json.at("first_bit").at("value");
  CHECK(value.at("ulps") > 0);
  CHECK(value.at("truth").get<double>() == doctest::Approx(value.at("good").get<double>()).epsilon(1e-4));
  CHECK(value.at("of").get<std::string>().starts_with("joint "));
  CHECK(reply.json.at("first_violation").is_null());
  CHECK_SAYS(reply, "that flips a branch");
  CHECK(shell(reply.json.at("replay")).status == 0);
  CHECK(bisect(run + " --fail-on fault").status == 0);
}

TEST_CASE_FIXTURE(BisectRuns, "rounding at step 0 does not hide a fault at step 700, even on a small budget") {
  const Reply reply = bisect(
      "frictionloss_reversal --good plain --bad fast --steps 800 --worlds 4 --shadow 40 --fail-on fault --fault "
      "nudge:stage=solve:output=qacc:entry=1:world=2:step=700:by=0.5");
  require_blamed(reply, "fault", "solve", {"solve/fast"});
  CHECK(reply.json.at("step") == 700);
  CHECK(reply.json.at("world") == 2);
  CHECK(reply.json.at("first_bit").at("step") == 0);
  CHECK(reply.json.at("first_bit").at("cause") == "rounding");
  CHECK(reply.json.at("first_violation").at("value").at("nearer") == "good");
}

TEST_CASE_FIXTURE(BisectRuns, "faults are placed among many differences, and their reproducers fail verify") {
  struct Planted {
    std::string fault, scene, bad, stage;
    Culprits culprits;
    std::string phase{};
  };
  for (const Planted& one :
       std::vector<Planted>{{"lost-armature", "humanoid", "fast", "dynamics", {"dynamics/on-chip"}},
                            {"three-corners", "settling", "fast", "collision", {"collision/queued"}},
                            {"rootless-impratio", "hand", "fast", "rows", {"rows/warp"}},
                            {"lost-damping", "quadruped", "fast", "integrate", {"integrate/fused"}},
                            {"slipping-normal", "cluttered_table", "fast", "noslip", {"noslip/warp"}},
                            {"stiff-1e-2", "humanoid", "fast", "solve", {"solve/fast"}, "row forces"},
                            {"short-step", "humanoid", "fast", "solve", {"solve/fast"}, "line search"},
                            {"P11", "humanoid", "plain,solve=split", "solve", {"solve/split"}, "after convergence"},
                            {"P5",
                             "humanoid",
                             "plain,hessian=serial,cholesky=tile16-fused",
                             "solve",
                             {"cholesky/tile16-fused"},
                             "Newton direction"},
                            {"P3",
                             "humanoid",
                             "plain,hessian=patch-adaptive,cholesky=serial",
                             "solve",
                             {"cholesky/serial", "hessian/patch-adaptive"},
                             "Newton direction"}}) {
    INFO(one.fault);
    const Reply reply = bisect(fmt::format("{} --good plain,solve=monolith --bad {} --fault {} --steps 150 --worlds 2",
                                           one.scene, one.bad, one.fault));
    // P5 reads shared memory that it has not written, which on a GPU holds whatever ran before. So it may count as a
    // race there, or not happen again to the world alone, and then only its stage can be found.
    if (one.fault == "P5" && !device().starts_with("emu")) {
      CHECK(reply.status == 1);
      CHECK(reply.json.at("stage") == one.stage);
    } else {
      require_blamed(reply, "fault", one.stage, one.culprits);
      CHECK_MESSAGE(reply.json.at("first_violation").value("phase", "") == one.phase, reply.text);
    }
    CHECK(fs::file_size(path("reproducer.h5")) < 1'000'000);
    CHECK(shell(reply.json.at("replay")).status == 1);
    CHECK(cli("verify --device emu32 " + word(path("reproducer.h5"))).status == 0);
  }
}

TEST_CASE_FIXTURE(BisectRuns, "two variants of different stages fail only together") {
  const auto with = [&](const char* bad) {
    return bisect(fmt::format("humanoid --good plain --bad {} --fault P26 --steps 40 --worlds 1 --fail-on fault", bad));
  };
  require_blamed(with("fast,solve=graph,hessian=gemm-96,rows=parallel"), "fault", "solve",
                 {"rows/parallel", "hessian/gemm-96"});
  CHECK(cli("verify --device emu32 --fault P26 " + word(path("reproducer.h5"))).status == 1);
  CHECK(with("fast,solve=graph,hessian=gemm-96").status == 0);
  CHECK(with("fast,solve=graph,rows=parallel").status == 0);
}

TEST_CASE_FIXTURE(BisectRuns, "a fault that needs earlier state gets a reproducer with the step before") {
  const Reply reply =
      bisect("liftoff_zero_rows --good plain --bad plain,solve=monolith --fault stale-step --steps 600 --worlds 1");
  require_blamed(reply, "fault", "solve", {"solve/monolith"});
  CHECK_SAYS(reply, "holds one world and two steps");
  CHECK(shell(reply.json.at("replay")).status == 1);
}

TEST_CASE_FIXTURE(BisectRuns,
                  "a variant that differs from itself is a race, and a violation only if it claims otherwise") {
  if (!device().starts_with("emu")) return;
  const std::string atomic = "tree_81dof --good plain --bad plain,mass-factor=level-atomic --steps 3 --worlds 2";
  require_blamed(bisect(atomic), "race", "mass-factor", {"mass-factor/level-atomic"});
  CHECK(bisect(atomic + " --fail-on fault").status == 0);
  const Reply reply =
      bisect("humanoid --good plain --bad plain --fault missing-barrier --steps 40 --worlds 2 --fail-on fault");
  require_blamed(reply, "race", "solve", {"solve/graph"});
  require_blamed(bisect("pinch_impratio_1000 --good plain --bad fast --fault P19 --steps 40 --worlds 1"), "fault",
                 "noslip", {"noslip/warp"});
}

TEST_CASE_FIXTURE(BisectRuns, "a side may be another build's module") {
  const std::string kind = device().starts_with("emu") ? "emulator" : device();
  fs::copy_file(Module::path_of(kind + "-fast-math"), path("other.so"));
  const Reply reply = bisect("settling --steps 10 --worlds 2 --good plain --bad plain@" + word(path("other.so")));
  require_blamed(reply, "rounding", "dynamics", {"dynamics/serial"});
  CHECK(shell(reply.json.at("replay")).status == 0);
}

TEST_CASE_FIXTURE(BisectRuns, "a side may be a trace") {
  const std::string run = "humanoid --steps 30 --worlds 3 --seed 5 ";
  const std::string honest = record("honest.h5", run + "--hash-only");
  CHECK(bisect("humanoid --bad fast --good " + honest).status == 0);
  require_blamed(bisect("humanoid --bad fast --fault lost-armature --good " + honest), "fault", "dynamics",
                 {"dynamics/on-chip"});

  const std::string nudge = "--fault nudge:stage=dynamics:output=qfrc_bias:entry=4:world=1:step=17:by=0.1 ";
  const Reply hashed =
      bisect(fmt::format("humanoid --good {} --bad {}", honest, record("hashed.h5", run + nudge + "--hash-only")));
  CHECK(hashed.json.at("step") == 17);
  CHECK(hashed.json.at("world") == 1);
  CHECK(hashed.json.at("stage") == "dynamics");
  const Reply unjudged = bisect("humanoid --fail-on fault --good fast --bad trace:" + word(path("hashed.h5")));
  REQUIRE_STATUS(unjudged, 2);
  CHECK_SAYS(unjudged, "nothing was judged");
  require_blamed(bisect("humanoid --good fast --bad " + record("judged.h5", run + nudge)), "fault", "dynamics",
                 {"dynamics/on-chip"});
  CHECK_SAYS(bisect("quadruped --bad fast --good " + honest), "was recorded with another model");
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("unit/git-bisect");

// A commit's "build" takes the module that its file `kernels` names.
TEST_CASE("git bisect run finds the commit that changed the bits, past those that do not build or run") {
  const TemporaryFolder folder;
  const std::string in_repository = fmt::format("cd {} && export GIT_CONFIG_GLOBAL=/dev/null && ", word(folder.path()));
  std::string script =
      in_repository + "git init -q . && git config user.name truestep && git config user.email truestep@localhost";
  const std::string good = Module::path_of("emulator");
  const std::string changed = Module::path_of("emulator-fast-math");
  int number = 0;
  for (const std::string& source :
       std::vector<std::string>{good, good, "missing", "kernels", good, changed, changed, "kernels", changed})
    script += fmt::format(" && echo {0} > kernels && git add kernels && git commit -q --allow-empty -m c{1}",
                          shell_word(source), number++);
  const Reply made = shell(script);
  REQUIRE_STATUS(made, 0);
  const std::string wrapper =
      R"x(env TRUESTEP_BUILD='cp "$(cat kernels)" built.so' TRUESTEP_MODULE=built.so truestep-git-bisect settling --steps 3 --worlds 1 --device emu32 --good )x";
  const Reply reply = shell(in_repository + "git bisect start HEAD HEAD~8 && git bisect run " + wrapper +
                            "fast && git log -1 --format='first bad: %s' refs/bisect/bad");
  CHECK_SAYS(reply, "first bad: c5");
  for (const auto& [commit, status] :
       {std::pair("c2", 125), std::pair("c3", 125), std::pair("c4", 0), std::pair("c6", 1)})
    CHECK(shell(fmt::format("{}git checkout -q ':/{}' && {}fast", in_repository, commit, wrapper)).status == status);
  CHECK(shell(in_repository + wrapper + "fats").status == 128);
}

TEST_SUITE_END();

}  // namespace truestep::testing
