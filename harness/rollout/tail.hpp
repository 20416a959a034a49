// How many of a long run's solves may stop early on a stiff row. docs/rollout.md has the measurement.
#pragma once

#include <cmath>
#include <cstdint>

#include "truestep/thresholds.hpp"

namespace truestep {

// The least count that a Poisson number of such stops, at the honest rate, exceeds in only one run of 1,000.
inline std::int64_t tolerated_early_stops(std::int64_t solves) {
  const double mean = thresholds::tail::honest_rate * static_cast<double>(solves);
  auto count = static_cast<std::int64_t>(mean + 10 * std::sqrt(mean)) + 10;
  for (double beyond = 0; count > 0; --count) {
    const auto k = static_cast<double>(count);
    beyond += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
    if (beyond > thresholds::tail::false_alarms) break;
  }
  return count;
}

}  // namespace truestep
