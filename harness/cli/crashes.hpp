// A word on a crash in a command that runs kernels in its own process.
#pragma once

#include "harness/core/error.hpp"

namespace truestep {

// From now on a crash says in which library it was, and ends the program with this status.
void report_crashes(ExitStatus status);

}  // namespace truestep
