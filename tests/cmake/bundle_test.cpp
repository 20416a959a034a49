// CTest as users see it, in a bundle that has been moved.
#include "harness/device/cards.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {

TEST_SUITE_BEGIN("unit/bundle");

TEST_CASE("a bundle runs ctest from anywhere; GPU tests skip without a card, unless one is required") {
  if (!fs::exists(installation_root() / "CMakeCache.txt")) {
    MESSAGE("skipping the suite: this is already a bundle");
    return;
  }
  const TemporaryFolder folder;
  const Reply installed =
      shell(fmt::format("cmake --install {} --prefix {}", word(installation_root()), word(folder.path() / "made")));
  REQUIRE_STATUS(installed, 0);
  const fs::path bundle = folder.path() / "moved élsewhere";
  fs::rename(folder.path() / "made", bundle);
  const auto ctest = [&](const std::string& arguments, const std::string& environment = "") {
    return shell(fmt::format("cd {} && {} ctest {}", word(bundle), environment, arguments));
  };

  const Reply labelled = ctest("-N -L emu64 -L hessian");
  CHECK_SAYS(labelled, "emu64:hessian/gemm-96");
  CHECK_SAYS(labelled, fmt::format("Total Tests: {}\n", emulator(32).load_module(false).select({}, "hessian").size()));
  const Reply emulated = ctest("-V -R emu32:cholesky/serial");
  REQUIRE_STATUS(emulated, 0);
  CHECK_SAYS(emulated, "élsewhere/bin/truestep");
  const Reply libraries = shell("ldd " + word(bundle / "bin/truestep") + " | grep libfmt");
  CHECK_SAYS(libraries, bundle.string());

  fs::remove(bundle / "lib/truestep/cuda.so");
  fs::remove(bundle / "lib/truestep/hip.so");
  const Reply skipped = ctest("-R '(cuda|hip):(cholesky/fast|faults)'");
  REQUIRE_STATUS(skipped, 0);
  CHECK_SAYS(skipped, "hip:cholesky/fast (Skipped)");
  CHECK_SAYS(skipped, "cuda:faults (Skipped)");
  CHECK_SAYS(ctest("-R '(cuda|hip):(cholesky/fast|faults)'", "TRUESTEP_REQUIRE_GPU=1"), "4 tests failed out of 4");
  CHECK_SAYS(ctest("-R '(cuda|hip):cholesky/fast'", "TRUESTEP_REQUIRE_GPU=hip"), "1 tests failed out of 2");
  for (const char* required : {"1", "cuda"}) {
    CHECK(shell(fmt::format("TRUESTEP_REQUIRE_GPU={} {} verify borders_n4", required, word(bundle / "bin/truestep")))
              .status == 3);
  }

  // A module that does not load is a failure only beside its vendor's card.
  for (const char* kind : {"cuda", "hip"}) {
    write_file(bundle / fmt::format("lib/truestep/{}.so", kind), "not a library");
    CHECK_SAYS(ctest(fmt::format("-R {}:cholesky/fast", kind)),
               machine_has_card(kind) ? "1 tests failed out of 1" : "cholesky/fast (Skipped)");
  }
}

TEST_CASE("the graphics inside a Ryzen are no card for HIP, and an MI300X is one") {
  const TemporaryFolder root;
  const auto add = [&](const std::string& path, const std::string& text) {
    fs::create_directories((root.path() / path).parent_path());
    write_file(root.path() / path, text);
  };
  add("dev/kfd", "");
  add("sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 16\ngfx_target_version 0\n");
  add("sys/class/kfd/kfd/topology/nodes/1/properties", "simd_count 4\ngfx_target_version 100306\n");
  CHECK(!machine_has_card("hip", root.path()));
  add("sys/class/kfd/kfd/topology/nodes/2/properties", "hive_id 17000000000000000000\ngfx_target_version 90402\n");
  CHECK(machine_has_card("hip", root.path()));
  CHECK(!machine_has_card("cuda", root.path()));
  add("dev/nvidiactl", "");
  CHECK(machine_has_card("cuda", root.path()));
}

TEST_SUITE_END();

}  // namespace truestep::testing
