// Making goldens, and loading them so that they can be trusted.
#pragma once

#include "harness/cases/library.hpp"
#include "harness/storage/golden.hpp"

namespace truestep {

// Links the stages' inputs, validates them and computes the truth anew. `source` names the golden in messages.
void compute_golden(Golden& golden, const std::string& source);

// Keeps the inputs, and computes the truth under the rules of another dialect. An empty name changes nothing.
void change_dialect(Golden& golden, const std::string& dialect, const std::string& source);

// Samples the scene or runs the generator.
Golden fresh_inputs(const Case& of);

// The file's content, with a family's inputs generated. Checks nothing but the format version.
Golden open_golden(const fs::path& path);

// Why the golden's inputs are no longer those that the case describes, or nothing.
std::string why_outdated(const Golden& golden, const Case& of);

// These two refuse a golden that is damaged, stale or malformed. A file with inputs alone gets its truth computed.
Golden load_golden(const fs::path& path);
Golden load_golden(const Case& of);

// A case's name has no dot and no slash, so no file can stand in for one by accident.
inline bool names_a_file(const std::string& name) { return name.find_first_of("./") != std::string::npos; }
bool names_a_golden(const fs::path& path);

// Loads a golden, or captures a model and computes its truth.
Golden golden_of_file(const fs::path& path, const CaptureSettings& settings);

}  // namespace truestep
