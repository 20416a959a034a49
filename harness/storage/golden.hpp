// A golden or a dump in memory, and its file. docs/formats.md describes the layout.
#pragma once

#include "harness/core/error.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {

inline constexpr int golden_format_version = 2;

struct StageData {
  Arrays in, truth, out;
};

struct Golden {
  std::map<std::string, StageData> stages;
  std::map<std::string, std::string> provenance;
  std::vector<std::string> sample_labels;
  Arrays start;  // of a scene that can be rolled out: its first state, its solver's options and its capacities
  // The features of a scene that each stage does not cover. Those under "step" keep it only from being rolled out.
  std::map<std::string, std::vector<std::string>> uncovered;
  // Of a fresh capture, until its stages are linked: the model, the states, and MuJoCo's outputs of uncovered stages.
  Arrays sampled;
  std::int64_t format_version = golden_format_version;  // of the file that it was read from

  // As the file records them; empty in a dump.
  std::string recorded_content_hash, recorded_inputs_hash;

  [[nodiscard]] std::string content_hash() const;
  [[nodiscard]] std::string inputs_hash() const;

  // A generated family's inputs are not stored. This is what makes them, or else empty.
  [[nodiscard]] std::string recipe() const;

  // Such a file names the variants to replay in its attribute `variants`.
  [[nodiscard]] bool is_reproducer() const {
    return provenance.contains("kind") && provenance.at("kind") == "reproducer";
  }

  // Those of all stages.
  [[nodiscard]] std::vector<std::string> uncovered_features() const;
  // All but those of the sensors alone, on which no state depends.
  [[nodiscard]] std::vector<std::string> features_against_rollouts() const;

  // The compiled model without a sample axis, or nothing.
  [[nodiscard]] Arrays model() const;
};

// The file comes from a later release, and must not be taken for damaged and replaced.
struct NewerFormat : InputError {
  using InputError::InputError;
};

// Checks the format version, but neither the hashes nor the arrays.
Golden read_golden_file(const fs::path& path);

// A model with its start, its names and its uncovered features, and no stage. A recording begins with the same.
Golden model_in(const Hdf5Content& content);
Hdf5Content content_of_model(const Golden& golden);

void write_golden_file(const fs::path& path, const Golden& golden);

}  // namespace truestep
