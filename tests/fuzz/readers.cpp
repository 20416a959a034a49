// libFuzzer's entry to the project's own readers. The first byte picks one, and nothing but InputError may come of it.
// Text is fuzzed as it is. For HDF5 the bytes are edits to the arrays of a sound file, since a flipped byte would
// seldom get past that library. TRUESTEP_FORMATS names the folder of sound files.
#include <fuzzer/FuzzedDataProvider.h>

#include <nlohmann/json.hpp>

#include "harness/cases/families.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/check/check.hpp"
#include "harness/core/text.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"
#include "harness/rollout/trace.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/verify/baseline.hpp"

namespace truestep {
namespace {

using Bytes = FuzzedDataProvider;

fs::path scratch(const std::string& name) {
  static const TemporaryFolder folder;
  return folder.path() / name;
}

fs::path as_file(Bytes& bytes, const std::string& name) {
  write_file(scratch(name), bytes.ConsumeRemainingBytesAsString());
  return scratch(name);
}

fs::path sound_file(const char* name) {
  const char* folder = std::getenv("TRUESTEP_FORMATS");
  if (folder == nullptr || !fs::exists(fs::path(folder) / name)) throw std::logic_error("set TRUESTEP_FORMATS");
  return fs::path(folder) / name;
}

template <class Map>
auto any_entry(Bytes& bytes, Map& map) {
  return std::next(map.begin(), bytes.ConsumeIntegralInRange<int>(0, static_cast<int>(map.size()) - 1));
}

double awkward_number(Bytes& bytes) {
  if (bytes.ConsumeBool()) return bytes.ConsumeIntegralInRange(-2, 20);
  return bytes.PickValueInArray<double>({0.5, 1e-40, 1e30, 0x7FFFFFFF, -0x1p31, HUGE_VAL, std::nan("")});
}

void edit_an_array(Bytes& bytes, Arrays& arrays) {
  if (arrays.empty()) return;
  const auto entry = any_entry(bytes, arrays);
  Array& array = entry->second = entry->second.clone();
  Shape shape = array.shape();
  const int kind = bytes.ConsumeIntegralInRange(0, 7);
  if (kind == 0) {
    arrays.erase(entry);
  } else if (kind == 1) {
    array = any_entry(bytes, arrays)->second;
  } else if (kind == 2) {
    array = Array(bytes.PickValueInArray({Type::float32, Type::float64, Type::int32}), shape);
  } else if (kind == 3 && !shape.empty()) {
    shape[bytes.ConsumeIntegralInRange<std::size_t>(0, shape.size() - 1)] = bytes.ConsumeIntegralInRange(0, 20);
    array = block_of(array, shape);
  } else if (kind == 4 && !shape.empty() && shape[0] > 0) {
    array = array[0];
  } else if (array.size() > 0) {
    const double value = awkward_number(bytes);
    if (array.type() != Type::int32 || std::abs(value) <= 0x1p31)
      array.set(bytes.ConsumeIntegralInRange<std::size_t>(0, array.size() - 1), value);
  }
}

void read_a_manifest(Bytes& bytes) { read_manifest(as_file(bytes, "case.toml")); }

// A recipe comes from a golden, so its size is anybody's. Large ones are sound, but slow.
void read_a_recipe(Bytes& bytes) {
  const std::string generator = bytes.PickValueInArray({"rows", "matrices", "forest"});
  const std::string recipe = make_recipe(generator, bytes.ConsumeIntegralInRange(1, 6), 1, {""});
  generate(recipe + bytes.ConsumeBytesAsString(40));
}

void read_a_baseline(Bytes& bytes) {
  as_file(bytes, "variant.json");
  Baselines baselines(scratch(""));
  if (const Measurement* found = baselines.find({.case_name = "drop", .variant = "variant", .precision = 32})) {
    compare_errors(*found, *found);
    compare_iterations(*found, *found);
    compare_hashes(*found, *found, 1);
  }
}

void read_a_result(Bytes& bytes) {
  const Tally tally(merge_results(std::vector{as_file(bytes, "result.json")}));
  describe_outcomes(tally.outcomes(), true);
  describe_ending(tally, true);
  as_junit(tally);
  as_html(tally);
  as_markdown(tally);
}

void read_a_pipeline(Bytes& bytes) {
  static const Scenario scenario("drop", load_golden(sound_file("goldens/scenes/drop.h5")));
  const std::string text = bytes.ConsumeRandomLengthString();
  // What follows an @ is loaded and run.
  if (text.find('@') != std::string::npos) return;
  const Pipeline pipeline(text, scenario, emulator(32), "nudge:" + bytes.ConsumeRemainingBytesAsString());
}

// The hashes would stop every edit, so this is a file of inputs alone.
void read_a_golden(Bytes& bytes) {
  static const Golden sound = load_golden(sound_file("goldens/scenes/drop.h5"));
  Golden golden = sound;
  for (int edits = bytes.ConsumeIntegralInRange(1, 3); edits > 0; --edits)
    edit_an_array(bytes,
                  bytes.ConsumeIntegralInRange(0, 9) == 0 ? golden.start : any_entry(bytes, golden.stages)->second.in);
  compute_golden(golden, "edited");
  static_cast<void>(Scenario("edited", golden).initial_state(0));
}

void read_a_dump(Bytes& bytes) {
  static const Golden sound = read_golden_file(sound_file("dump.h5"));
  auto [name, data] = *any_entry(bytes, sound.stages);
  StageData edited = data;
  for (int edits = bytes.ConsumeIntegralInRange(1, 3); edits > 0; --edits)
    edit_an_array(bytes, bytes.ConsumeBool() ? edited.in : edited.out);
  StageDump dump{find_stage(name)};
  for (const auto& [key, array] : edited.in) dump.in.emplace(key, lazy(array));
  for (const auto& [key, array] : edited.out) dump.out.emplace(key, lazy(array));
  check_dump({"edited", "edited", {dump}}, {.options = {.world_last = bytes.ConsumeIntegralInRange(0, 9) == 1}});
}

void read_a_trace(Bytes& bytes) {
  static const Hdf5Content sound = read_hdf5(sound_file("trace.h5"));
  static const Trace whole(sound_file("trace.h5"));
  Hdf5Content content = sound;
  if (bytes.ConsumeBool()) edit_an_array(bytes, content.arrays);
  while (bytes.ConsumeBool()) {
    any_entry(bytes, content.integers)->second =
        bytes.ConsumeBool() ? bytes.ConsumeIntegralInRange(-2, 20) : bytes.ConsumeIntegral<std::int64_t>();
  }
  if (bytes.ConsumeBool()) {
    // HDF5's strings end at the first zero.
    const std::string text = bytes.ConsumeBytesAsString(8);
    any_entry(bytes, content.texts)->second = text.substr(0, text.find('\0'));
  }
  write_hdf5(scratch("trace.h5"), content);
  const Trace trace(scratch("trace.h5"));
  static_cast<void>(trace.hashes_after(trace.steps() - 1, trace.worlds()));
  static_cast<void>(trace.first_difference(whole));
}

constexpr std::array readers{read_a_manifest, read_a_baseline, read_a_result, read_a_pipeline,
                             read_a_recipe,   read_a_golden,   read_a_dump,   read_a_trace};

}  // namespace
}  // namespace truestep

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  FuzzedDataProvider bytes(data + 1, size - 1);
  try {
    truestep::readers[data[0] % truestep::readers.size()](bytes);
  } catch (const truestep::InputError&) {
    return 0;
  }
  return 0;
}
