#include <thread>

#include "harness/cases/goldens.hpp"
#include "harness/core/hash.hpp"
#include "harness/device/session.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/verify/baseline.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

bool declines(const Variant& variant, const Stage& stage, const Arrays& in) {
  static const Device device(emulator(32), emulator(32).load_module(false));
  const int first = 0;
  try {
    const Session session(device, stage, variant, stage.single_call(gather(in, {&first, 1}), variant.abilities()), {});
    return false;
  } catch (const Declined&) {
    return true;
  }
}

}  // namespace

TEST_SUITE_BEGIN("unit/storage");

TEST_CASE("a golden comes back whole, and the same content gives the same bytes") {
  const TemporaryFolder folder;
  const Golden golden = load_golden(Library({}).select({"hand"}).front());
  write_golden_file(folder.path() / "a.h5", golden);
  // HDF5 can stamp its objects with the second.
  std::this_thread::sleep_for(std::chrono::seconds(1));
  write_golden_file(folder.path() / "ü b.h5", golden);
  CHECK(bytes_of(folder.path() / "a.h5") == bytes_of(folder.path() / "ü b.h5"));

  const Golden read = load_golden(folder.path() / "ü b.h5");
  CHECK(read.stages.at("hessian").in == golden.stages.at("hessian").in);
  CHECK(read.stages.at("cholesky").truth == golden.stages.at("cholesky").truth);
  CHECK(read.provenance == golden.provenance);
  CHECK(read.sample_labels == golden.sample_labels);
  for (const char* key : {"case", "model", "scene_digest", "capture", "mujoco", "reference", "written_by"}) {
    CHECK_MESSAGE(read.provenance.contains(key), std::string(key));
  }
  CHECK(read_hdf5(folder.path() / "a.h5").integers.at("format_version") == golden_format_version);
}

TEST_CASE("an array that stages share is stored once") {
  const TemporaryFolder folder;
  const Array J = load_golden(Library({}).select({"box_pyramid"}).front()).stages.at("hessian").in.at("efc_J");
  write_hdf5(folder.path() / "one.h5", {.arrays = {{"/a/in/J", J}}});
  write_hdf5(folder.path() / "two.h5", {.arrays = {{"/a/in/J", J}, {"/b/in/J", J.clone()}}});
  CHECK(fs::file_size(folder.path() / "two.h5") < fs::file_size(folder.path() / "one.h5") + 4096);
  CHECK(read_hdf5(folder.path() / "two.h5").arrays.at("/b/in/J") == J);
}

TEST_CASE("a hash covers names, shapes and every bit") {
  const Array zeros(Type::float32, {2, 3});
  Array negative_zero = zeros.clone();
  negative_zero.set(5, -0.0);
  const std::set<std::string> hashes{
      hash_arrays({{"a", zeros}}), hash_arrays({{"b", zeros}}), hash_arrays({{"a", Array(Type::float32, {3, 2})}}),
      hash_arrays({{"a", Array(Type::int32, {2, 3})}}), hash_arrays({{"a", negative_zero}})};
  CHECK(hashes.size() == 5);
}

TEST_CASE("a write that fails leaves the old file and nothing else") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  const fs::path golden = library.path("goldens/families/small_n18.h5");
  tamper(golden, [](Arrays& arrays) { arrays.at("/cholesky/truth/x").set(0, 1); });
  const std::string before = bytes_of(golden);

  const Reply reply = shell("trap '' XFSZ; ulimit -f 4; truestep regen --library " + word(library.path("")));
  REQUIRE_STATUS(reply, 2);
  CHECK_SAYS(reply, "small_n18.h5: File too large");
  CHECK(bytes_of(golden) == before);
  CHECK(std::distance(fs::directory_iterator(golden.parent_path()), {}) == 2);
}

TEST_CASE("regen gives the whole shipped library again" * doctest::test_suite("once/regen-library")) {
  const Reply check = cli("regen --check");
  REQUIRE_STATUS(check, 0);
}

TEST_CASE("the shipped library is small and current, and has a baseline for every variant") {
  const Library library({});
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(library.goldens())) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  CHECK(bytes < 25'000'000);
  const Reply check = cli("regen --check settling pinch_impratio_1000 row_types_n18 forests_n131");
  REQUIRE_STATUS(check, 0);

  Baselines baselines(library.goldens() / "baselines");
  for (const Case& one : library.cases()) {
    for (const auto& [stage, data] : load_golden(one).stages) {
      const std::string inputs = hash_arrays(data.in);
      for (const Variant& variant : emulator(32).load_module(false).select({}, stage)) {
        if (declines(variant, *find_stage(stage), data.in)) continue;
        const Measurement* recorded = baselines.find({.case_name = one.name, .variant = variant.name()});
        CHECK_MESSAGE((recorded != nullptr && recorded->inputs_hash == inputs), variant.name(), " on ", one.name,
                      "; run: truestep baseline --update");
      }
    }
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
