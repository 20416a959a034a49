// Getting a model's inputs from MuJoCo, which runs in a program of its own so that nothing else depends on it.
#pragma once

#include "harness/capture/settings.hpp"
#include "harness/storage/golden.hpp"

namespace truestep {

// What decides a capture, as provenance: the settings, and a digest of the model and the files that it names. Line
// endings and a byte-order mark do not count.
std::map<std::string, std::string> describe_capture(const fs::path& model, const CaptureSettings& settings,
                                                    std::int64_t format_version = golden_format_version);

// The model and its start alone, which even a model has whose first step blows up.
Golden compile_model(const fs::path& model);

// Inputs, sample labels and provenance, before Stage::link_inputs.
Golden capture_inputs(const fs::path& model, const CaptureSettings& settings);

}  // namespace truestep
