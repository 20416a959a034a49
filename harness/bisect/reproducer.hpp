// A file with the inputs of the stage at which two pipelines part, which `verify` replays.
#pragma once

#include "harness/bisect/divergence.hpp"
#include "harness/steppers/pipeline.hpp"

namespace truestep {

struct Reproducer {
  fs::path path;
  std::string holds;    // in words
  std::string command;  // that replays it
  bool fails = false;   // in that replay, on the emulator
};

// It holds one world and one step, unless `verify` fails only with the step before or a second world as well. `fault`
// goes into the command, and not into the file.
Reproducer write_reproducer(const fs::path& path, const Divergence& found, const std::string& case_name,
                            const DeviceChoice& bad_device, const std::string& fault);

}  // namespace truestep
