// A rollout's verdicts, for people.
#pragma once

#include "harness/rollout/rollout.hpp"

namespace truestep {

void print_rollout(const RolloutReport& report);

}  // namespace truestep
