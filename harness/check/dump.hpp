// One stage of a dump, as people write it, read in the stage's own form a few samples at a time.
#pragma once

#include <set>

#include "harness/core/shape_error.hpp"
#include "harness/stages/stage.hpp"

namespace truestep {

// What a file cannot say for itself.
struct DumpOptions {
  bool world_last = false;
  std::string triangle{};  // lower or upper, of a matrix whose other one holds anything
  std::optional<int> dofs{}, precision{};
  bool sharp = false;     // the kernel claims the sharp bounds
  std::string dialect{};  // in place of the dump's own
};

using LazyArrays = std::map<std::string, LazyArray>;

struct StageDump {
  const Stage* stage;
  LazyArrays in{}, out{};
  std::set<std::string> notes{};  // on what else the file holds
  std::string dialect{};          // that the file names, for inputs without `rules`
};

struct Dump {
  std::string name, source;                // the case, and what starts each message
  std::vector<StageDump> stages{};         // in the order of a step
  std::optional<Array> steps{}, worlds{};  // of each sample, in the dump of a rollout
  bool by_first_release = false;           // whose `run` handed back a solve's probes unasked
};

// Throws InputError for a name that is nearly a known one, since what it holds would go unjudged.
Dump open_dump(const fs::path& path);

// `labels` may hold the `step` and the `world` of each sample.
void write_dump(const fs::path& path, const std::map<std::string, StageData>& stages, const Arrays& labels = {},
                bool as_reproducer = false);

// Some samples. Inputs and outputs have one size of each axis, no padding but zeros, and full symmetric matrices.
struct Samples {
  Arrays in, out;
  Arrays mirrored{};  // the other triangle of each symmetric output whose two differ, with no word on which counts
};

// Without the sample axis. A symmetric output gets both its triangles back.
Samples one_sample(const Samples& samples, int index);

// Of arrays in memory.
StageDump dump_of(const Stage& stage, const Arrays& in, const Arrays& out);

class DumpReader {
 public:
  // Everything here throws InputError, starting with "/STAGE/".
  DumpReader(const StageDump& dump, DumpOptions options);

  [[nodiscard]] std::int64_t count() const { return count_; }
  // So many samples are a comfortable amount to hold.
  [[nodiscard]] std::int64_t batch() const;

  // `assumed` gets what had to be guessed.
  Samples read(std::int64_t first, std::int64_t count, std::set<std::string>& assumed) const;

  // To end a message with, if the arrays may have their worlds last.
  [[nodiscard]] std::string world_last_hint() const;

 private:
  [[nodiscard]] Arrays read_group(bool inputs, std::int64_t first, std::int64_t count,
                                  std::set<std::string>& assumed) const;
  [[nodiscard]] Array read_array(const LazyArray& array, std::size_t rank, std::int64_t first,
                                 std::int64_t count) const;

  const StageDump& dump_;
  DumpOptions options_;
  std::int64_t count_ = 1;
};

// The stage's own, and those by which a dump gives the results of further calls.
const std::vector<Field>& dump_inputs(const Stage& stage);
const std::vector<Field>& dump_outputs(const Stage& stage);

// Says that an array which is none of those is ignored, or throws InputError if it looks like one of them misspelt.
std::string note_on_unknown_array(const StageDump& dump, bool input, const std::string& name);

}  // namespace truestep
