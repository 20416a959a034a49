// Honest kernels on inputs that the library does not hold.
#include "harness/cases/library.hpp"
#include "tests/support.hpp"

namespace truestep::testing {

TEST_SUITE_BEGIN("full/false-alarms");

TEST_CASE("no variant fails on the scenes under another seed, at 40 states of each") {
  std::string scenes;
  for (const Case& one : Library({}).select({})) {
    if (!one.scene.empty()) scenes += " " + word(one.scene);
  }
  const Reply reply = cli("verify --seed 101 --samples 40 --steps 1500 --device " + device() + scenes);
  REQUIRE_STATUS(reply, 0);
  MESSAGE(reply.json.at("samples").dump());
}

TEST_CASE("no variant fails on small and extreme generated systems, where the bounds are tightest") {
  const ScratchLibrary library;
  std::string matrices;
  std::string rows;
  for (int i = 0; i < 200; ++i) {
    matrices += fmt::format("\"condition=1e{} scale=1e{}\",", i % 11, i % 9);
    rows += fmt::format("\"rows={} cones={} stiff=1e{}\",", i % 13, i % 5 / 4, i % 9);
  }
  const char* sizes = "seed = 102\nsizes = [1, 2, 3, 4, 6, 9, 14, 23]\n";
  write_file(library.path("cases/small.toml"), fmt::format("generator = \"rows\"\n{}samples = [{}]", sizes, rows));
  write_file(library.path("cases/dense.toml"),
             fmt::format("generator = \"matrices\"\n{}samples = [{}]", sizes, matrices));
  REQUIRE(library.cli("regen").status == 0);
  const Reply reply = library.cli("verify --device " + device());
  REQUIRE_STATUS(reply, 0);
  MESSAGE(reply.json.at("samples").dump());
}

TEST_SUITE_END();

}  // namespace truestep::testing
