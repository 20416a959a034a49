// The files that a command reads and writes.
#pragma once

#include "harness/cli/commands.hpp"

namespace truestep {

// Throws InputError if running the command would lose a file.
void require_safe_outputs(const std::string& command, const Options& options);

// That of --output, or else one in the working folder under a name that no file has yet.
fs::path reproducer_path(const Options& options, const std::string& case_name, const std::string& stage,
                         std::int64_t step);

}  // namespace truestep
