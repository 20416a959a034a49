// How many of a long run's solves may stop early on a stiff row. docs/rollout.md has the measurement.
#pragma once

#include <cstdint>

namespace truestep {

// The least count that a Poisson number of such stops, at the honest rate, exceeds in only one run of 1,000.
std::int64_t tolerated_early_stops(std::int64_t solves);

}  // namespace truestep
