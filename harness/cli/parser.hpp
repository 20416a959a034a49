// The commands' options.
#pragma once

#include "harness/core/error.hpp"

namespace truestep {

// Returns the exit status.
int parse_and_run(int argc, char** argv);

}  // namespace truestep
