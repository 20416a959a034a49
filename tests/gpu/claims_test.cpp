// Doubtful claims about kernels of this kind, put to the test. docs/claims.md states the results.
#include "tests/support/kernels.hpp"
#include "truestep/contract.hpp"

namespace truestep::testing {
namespace {

// In how many worlds two runs differ in one output.
int differing(const Arrays& a, const Arrays& b, const char* name = "qacc") {
  int count = 0;
  for (int world = 0; world < sample_count(a); ++world) count += a.at(name)[world] != b.at(name)[world] ? 1 : 0;
  return count;
}

// Both variants pass their bounds. Returns in how many of the case's samples their bits differ.
int both_right_but_differing(const std::string& first, const std::string& second, const StageData& data,
                             const char* output) {
  std::vector<Arrays> outputs;
  for (const std::string& variant : {first, second}) {
    const Arrays call = call_for(variant, data.in);
    CHECK(failures_of(stage_of(variant), call, outputs.emplace_back(run(variant, {call}).back()), data.truth).empty());
  }
  const int count = differing(outputs[0], outputs[1], output);
  MESSAGE(first, " and ", second, " differ in ", count, " of ", sample_count(data.in), " samples");
  return count;
}

}  // namespace

TEST_SUITE_BEGIN("device/claims");

TEST_CASE("another matrix product gives other bits") {
  CHECK(both_right_but_differing("solve/graph:cholesky=blocked-upper-scalar", "solve/graph:cholesky=tile16",
                                 from_library("solve", "tree_81dof"), "qacc") > 0);
}

TEST_CASE("cuBLASDx's product is inside the same bounds" * doctest::test_suite("device/cublasdx")) {
  const std::string name = "cholesky/blocked-upper-cublasdx";
  const Reply reply = cli(fmt::format("verify --variant {} --device {}", name, device()));
  if (reply.status == 2 && reply.says("no variant")) {
    MESSAGE("skipping the suite: ", name, " is not built for this device");
    return;
  }
  REQUIRE_STATUS(reply, 0);
  CHECK(both_right_but_differing(name, "cholesky/blocked-upper-scalar", from_library("cholesky", "tree_81dof"), "x") >
        0);
}

TEST_CASE("reusing the factor equals refactoring, within a solve too") {
  CHECK(both_right_but_differing("solve/graph:cholesky=skip-unchanged", "solve/graph:cholesky=blocked-upper-scalar",
                                 from_library("solve", "tree_81dof"), "qacc") == 0);
}

TEST_CASE("components that stop on their own take other numbers of sweeps") {
  StageData data = from_library("noslip", "far_origin_4km");
  data.in = with(data.in, "noslip_iterations", 50);
  const Arrays apart = run("noslip/component", {call_for("noslip/component", data.in)}).back();
  const Arrays together = run("noslip/block", {call_for("noslip/block", data.in)}).back();
  MESSAGE("the sweeps differ in ", differing(apart, together, "efc_sweeps"), " samples, and the forces in ",
          differing(apart, together, "efc_force"));
  CHECK(differing(apart, together, "efc_sweeps") > 0);
}

TEST_CASE("a contact's first edge does not show all its trees") {
  // Three trees; the first contact's first edge moves the first, and its other edges also the last. The second contact
  // moves the last alone, so all rows are one component.
  Arrays call = call_for("noslip/component", generated("noslip", "forest", 13, {"pyramids=2"}).in);
  const int rows = static_cast<int>(call.at("nefc").get(0));
  Array J = call["efc_J"] = Array(Type::float32, call.at("efc_J").shape());
  for (int row = 0; row < rows; ++row) {
    if (row < 4) J[0][row].set(0, 1);
    if (row > 0) J[0][row].set(12, 1);
  }
  CHECK(run("noslip/component:components=1", {call}).back().at("whole_world").get(0) == 0);
  for (int row = 1; row < 4; ++row) J[0][row].set(12, 0);
  CHECK(run("noslip/component:components=1", {call}).back().at("whole_world").get(0) == 1);
}

TEST_CASE("cooperative sums change a CG solve, whether or not its cap stops it") {
  StageData data = from_library("solve", "cluttered_table");
  for (const int cap : {100, 5}) {
    data.in = with(data.in, "iterations", cap);
    CHECK(both_right_but_differing("solve/graph", "solve/cg-coop", data, "qacc") > 0);
    CHECK(both_right_but_differing("solve/graph", "solve/cg-coop-gradient", data, "qacc") == 0);
  }
}

TEST_CASE("the driver that a dispatcher picks changes the bits") {
  CHECK(both_right_but_differing("solve/auto:driver=graph", "solve/auto:driver=monolith",
                                 from_library("solve", "humanoid"), "qacc") > 0);
}

TEST_CASE("patching stays inside the gates, but changes the bits") {
  int samples = 0;
  for (const char* name : {"quadruped", "humanoid", "tree_81dof", "snake_32dof_benign"}) {
    samples += both_right_but_differing("solve/graph:cholesky=tile16-fused", "solve/graph-patch-fused",
                                        from_library("solve", name), "qacc");
  }
  CHECK(samples > 0);
}

TEST_SUITE_END();

}  // namespace truestep::testing
