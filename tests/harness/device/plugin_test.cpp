// A user's variants beside ours, in every command.
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

std::string with_plugin(const std::string& arguments) {
  return arguments + " --plugin " + word(installation_root() / "lib/truestep/test-plugin.so");
}

}  // namespace

TEST_SUITE_BEGIN("unit/plugins");

TEST_CASE("a plug-in's variant is listed, and held to the bounds and to its claims") {
  CHECK_SAYS(cli(with_plugin("list variants")), "cholesky/host-wrong");
  const Reply right = cli(with_plugin("verify humanoid conditioned indefinite --variant cholesky/host"));
  REQUIRE_STATUS(right, 0);
  for (const char* check : {"bound-L", "bound-x", "repeat", "batch", "guards"})
    CHECK_MESSAGE(right.checks("pass").contains(check), std::string(check));
  const Reply wrong = cli(with_plugin("verify humanoid --variant cholesky/host-wrong"));
  REQUIRE_STATUS(wrong, 1);
  CHECK(wrong.checks("fail") == std::set<std::string>{"bound-x"});
  CHECK_SAYS(wrong, "test-plugin.so");
}

TEST_CASE("it runs inside the solve of a rollout, and bisect blames it") {
  REQUIRE_STATUS(cli(with_plugin("rollout quadruped --pipeline plain,cholesky=host --steps 60 --worlds 2")), 0);
  REQUIRE_STATUS(cli(with_plugin("rollout quadruped --pipeline plain,cholesky=host-wrong --steps 60 --worlds 2")), 1);
  const TemporaryFolder folder;
  const Reply found = cli(
      with_plugin("bisect quadruped --good plain --bad plain,cholesky=host-wrong,hessian=shared-tiled --steps 60 -o " +
                  word(folder.path() / "found.h5")));
  REQUIRE_STATUS(found, 1);
  CHECK(found.json.at("cause") == "fault");
  CHECK(found.json.at("culprits") == Json{"cholesky/host-wrong"});
}

TEST_CASE("it is timed beside ours") {
  const Reply reply =
      cli(with_plugin("bench cholesky --sizes 8 --worlds 2 --variant cholesky/host --variant cholesky/serial"));
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.json.at("timings").size() == 2);
}

TEST_CASE("a crash in a kernel is a failure of that variant, and the others still get their verdicts") {
  const Reply verified = cli(with_plugin("verify conditioned_n16 --variant 'cholesky/host*'"));
  REQUIRE_STATUS(verified, 1);
  CHECK_SAYS(verified, "FAIL cholesky/host-crash");
  CHECK_SAYS(verified, "Segmentation fault");
  CHECK(verified.checks("pass", "cholesky/host").contains("bound-x"));
  const Reply rolled = cli(with_plugin("rollout quadruped --pipeline plain,cholesky=host-crash --steps 60"));
  REQUIRE_STATUS(rolled, 1);
  CHECK_SAYS(rolled, "crashed (Segmentation fault) in ");
  CHECK_SAYS(rolled, "test-plugin.so");
}

TEST_CASE("a plug-in that cannot be used is refused with the cause") {
  const std::string list = with_plugin("truestep list variants");
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"TRUESTEP_TEST_PLUGIN=newer " + list, "ABI version 2"},
           {"TRUESTEP_TEST_PLUGIN=crash " + list, "while it was being loaded"},
           {with_plugin(list), "there is already a variant cholesky/host"},
           {"truestep list variants --plugin /bin/sh", "/bin/sh cannot be used"},
           {"truestep list variants --plugin none.so", "cannot read none.so"}}) {
    const Reply reply = shell(command);
    CHECK_MESSAGE(reply.status == 2, reply.text);
    CHECK_SAYS(reply, cause);
  }
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("once/plugin-example");

TEST_CASE("the CUDA example builds against an installation, and gets its tests") {
  if (shell("command -v nvcc").status != 0 || !fs::exists(installation_root() / "CMakeCache.txt")) {
    MESSAGE("skipping the suite: it needs nvcc and a build tree");
    return;
  }
  const TemporaryFolder folder;
  const Reply built = shell(fmt::format(
      "cd {} && cmake --install {} --prefix installed && cmake -S installed/share/truestep/examples/plugin -B build "
      "-DCMAKE_PREFIX_PATH=$PWD/installed && cmake --build build && ctest --test-dir build",
      word(folder.path()), word(installation_root())));
  REQUIRE_STATUS(built, 0);
  CHECK_SAYS(built, "verify:cholesky/example");
  CHECK_SAYS(built, "rollout:cholesky/example:humanoid");
  CHECK_SAYS(cli("list variants --plugin " + word(folder.path() / "build/my-kernels.so")), "cholesky/example");
}

TEST_SUITE_END();

}  // namespace truestep::testing
