#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "harness/device/device.hpp"
#include "tests/support/cli.hpp"

int main(int argc, char** argv) {
  using namespace truestep;
  // The suites of a missing device end as `truestep` does, which CTest shows as skipped.
  try {
    choose_device(testing::device());
  } catch (const std::exception& error) {
    fmt::print(stderr, "truestep: {}\n", error.what());
    return exit_no_device;
  }
  return doctest::Context(argc, argv).run();
}
