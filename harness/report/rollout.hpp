// A rollout's verdicts, for people.
#pragma once

#include "harness/results/tally.hpp"
#include "harness/rollout/rollout.hpp"

namespace truestep {

void print_rollout(const RolloutReport& report, const Tally& tally);

}  // namespace truestep
