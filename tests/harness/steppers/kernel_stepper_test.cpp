// How the rows lie in memory changes no bit of any world.
#include "harness/steppers/kernel_stepper.hpp"

#include "harness/cases/goldens.hpp"
#include "harness/cases/library.hpp"
#include "harness/core/hash.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

Scenario scenario_of(const std::string& name) { return {name, load_golden(Library({}).select({name}).front().golden)}; }

}  // namespace

TEST_SUITE_BEGIN("device/packed-rows");

TEST_CASE("packed rows give the bits of dense ones, in less memory") {
  for (const std::string name : {"box_pyramid", "cluttered_table"}) {
    CAPTURE(name);
    const Scenario scenario = scenario_of(name);
    const Pipeline pipeline("fast", scenario, choose_device(device()));
    KernelStepper packed(scenario, pipeline, {0, 2}, {});
    KernelStepper dense(scenario, pipeline, {0, 2}, {.dense_rows = true});
    REQUIRE(packed.wiring().has_packed_rows());
    REQUIRE_FALSE(dense.wiring().has_packed_rows());
    CHECK(packed.bytes() < dense.bytes());
    for (int step = 0; step < 40; ++step) {
      packed.step();
      dense.step();
    }
    CHECK(packed.read("nefc", 1).values<std::int32_t>().front() > 0);
    CHECK(hash_arrays(packed.next_state()) == hash_arrays(dense.next_state()));
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
