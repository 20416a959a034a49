// Every planted fault is caught, and every check catches one.
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/fault_tables.hpp"
#include "tests/support/kernels.hpp"

namespace truestep::testing {
namespace {

Reply verify(const std::string& arguments) { return cli("verify " + arguments + " --device " + device()); }
bool emulated() { return device().starts_with("emu"); }

}  // namespace

TEST_SUITE_BEGIN("device/faults");

TEST_CASE("each fault fails the check that is meant for it") {
  for (const Catch& expected : catches) {
    if (expected.needs_emulator && !emulated()) continue;
    INFO(expected.fault, " in ", expected.variant, " on ", expected.cases);
    const Reply reply =
        verify(fmt::format("{} --variant {} --fault {}", expected.cases, expected.variant, expected.fault));
    // Without a loop node to hold the fault, the kernel is right.
    if (expected.needs_loop_nodes && open_device().info().has_loop_nodes == 0) {
      // The check `devices` also runs it on emu32, which has loop nodes, and there P29 stops the kernel.
      const int failures = std::string_view(expected.fault) == "P29" ? 1 : 0;
      REQUIRE_STATUS(reply, failures);
      CHECK_MESSAGE(std::ssize(reply.checks("fail")) == failures, reply.text);
      CHECK(reply.checks("fail").contains("devices") == (failures == 1));
      continue;
    }
    REQUIRE_STATUS(reply, 1);
    for (const std::string& check : split(expected.checks, ' '))
      CHECK_MESSAGE(reply.checks("fail").contains(check), check, reply.text);
  }
}

TEST_CASE("each of the 17 faults of a solver fails a rollout" * doctest::test_suite("full/solver-faults")) {
  CHECK(solver_faults.size() == 17);
  for (const auto& [fault, check, scene, options] : solver_faults) {
    const Reply reply = cli(fmt::format("rollout {} --fault {} --steps 200 --worlds 8 --device {} {} {}", scene, fault,
                                        device(), options, check == "bias" ? "--keep-going" : ""));
    REQUIRE_STATUS(reply, 1);
    CHECK_MESSAGE(reply.checks("fail").contains(check), reply.text);
  }
}

TEST_CASE("a fault that fires once in 10,000 world-steps fails a rollout") {
  const Reply reply =
      cli("rollout humanoid --fault stiff-1-in-10000 --first-world 23 --worlds 1 --steps 300 --shadow 1 --device " +
          device());
  REQUIRE_STATUS(reply, 1);
  CHECK(reply.json.at("rollout").at("flagged") < 10);
}

TEST_CASE("no fault of the catalogue is left out of these tests") {
  // The last needs a model of its own, which tests/python/test_colliders.py has.
  std::set<std::string> tested{"tf32-product", "hang", "stiff-1-in-10000", "P9", "tight-run"};
  for (const Catch& expected : catches) tested.insert(expected.fault);
  for (const SolverFault& one : solver_faults) tested.insert(one.fault);
  const Reply listed = cli("list faults");
  CHECK(listed.json.at("faults").size() == tested.size());
  for (const Json& fault : listed.json.at("faults")) CHECK_MESSAGE(tested.contains(fault.at("name")), fault.dump());
}

TEST_CASE("a TF32-width product breaks a bound in every variant") {
  const std::map<std::string, std::string> broken{{"dynamics", "bound-frames bound-inertia bound-bias bound-force"},
                                                  {"collision", "bound-contact"},
                                                  {"rows", "bound-J bound-D bound-aref"},
                                                  {"integrate", "bound-qacc bound-state"},
                                                  {"mass-factor", "bound-M"},
                                                  {"mass-solve", "bound-x"},
                                                  {"hessian", "bound-H"},
                                                  {"cholesky", "bound-L"},
                                                  {"solve", "gate-polished-cg gradient identity-force identity-qfrc"},
                                                  {"dual-build", "bound-A bound-b"},
                                                  {"noslip", "bound-sweep bound-force"},
                                                  {"dual-finish", "bound-qacc bound-qfrc bound-total"},
                                                  {"sensors", "bound-imu"}};
  const Reply humanoid = verify("humanoid --fault tf32-product");
  REQUIRE_STATUS(humanoid, 1);
  // The humanoid has no sensor.
  const Reply instruments = verify("instruments --variant 'sensors/*' --fault tf32-product");
  const Reply listed = cli("list variants");
  for (const Json& variant : listed.json.at("variants")) {
    // It has no arithmetic.
    if (variant.at("stage") == "contact-sort") continue;
    const Reply& reply = variant.at("stage") == "sensors" ? instruments : humanoid;
    const std::set<std::string> failed = reply.checks("fail", variant.at("name"));
    for (const std::string& check : split(broken.at(variant.at("stage")), ' '))
      CHECK_MESSAGE(failed.contains(check), check, " of ", variant.at("name").dump());
  }
}

TEST_CASE("a fault stays unseen where its conditions are not met") {
  CHECK(verify("borders_n16 borders_n32 --variant cholesky/tile16 --fault P4").status == 0);
  CHECK(verify("borders_n16 --variant cholesky/tile16-fused --fault P5").status == 0);
  CHECK(verify("chains_n7 --variant mass-factor/fused-gather --fault lost-descendant").status == 0);
  CHECK(verify("borders_n5 --variant cholesky/tile16 --fault P8 --precision 32").status == 0);
}

TEST_CASE("the baseline catches an error that has grown inside the bound") {
  const Reply reply = verify("conditioned_n64 --variant cholesky/serial --precision 32 --fault lost-bits");
  CHECK(reply.checks("fail") == std::set<std::string>{"baseline-bits", "baseline-error"});
}

TEST_CASE("a failure says where it is, and its command repeats it") {
  const Reply reply = verify("humanoid --variant hessian/serial --fault tf32-product");
  const Json& failure = reply.json.at("results").at(0);
  REQUIRE(failure.at("verdict") == "fail");
  CHECK_SAYS(reply,
             fmt::format("FAIL hessian/serial (float32) on humanoid, sample {}", failure.at("sample").get<int>()));
  for (const char* part : {"worst H[", ": got ", ", truth ", ", bound ", "times over", "is \"step "})
    CHECK_SAYS(reply, part);
  CHECK_SAYS(reply, "repeat: " + failure.at("repeat").get<std::string>());

  const Reply again = shell(failure.at("repeat"));
  REQUIRE_STATUS(again, 1);
  CHECK_SAYS(again, split(failure.at("reason").get<std::string>(), '\n').at(1));
}

TEST_CASE("a crash or a hang fails its own variant, and the rest go on") {
  for (const std::string fault : {"crash", "hang"}) {
    // A kernel that never ends is not left on a card that others may share.
    if (fault == "hang" && !emulated()) continue;
    const Reply reply = verify("borders_n4 borders_n5 --variant 'cholesky/*' --fault " + fault +
                               (fault == "hang" ? " --timeout 2" : ""));
    REQUIRE_STATUS(reply, 1);
    CHECK(reply.checks("fail", "cholesky/serial") == std::set<std::string>{"run"});
    CHECK(reply.checks("pass", "cholesky/serial").empty());
    // Serial is the twin of this one.
    CHECK(reply.checks("fail", "cholesky/crout-shared").empty());
    CHECK(reply.checks("skipped", "cholesky/crout-shared") == std::set<std::string>{"exact"});
    CHECK(reply.checks("pass", "cholesky/tile16-fused").contains("exact"));
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
