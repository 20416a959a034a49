// The files that a command reads and writes.
#pragma once

#include "harness/cli/commands.hpp"

namespace truestep {

// Throws InputError if running the command would lose a file.
void require_safe_outputs(const std::string& command, const Options& options);

}  // namespace truestep
