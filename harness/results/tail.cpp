#include "harness/results/tail.hpp"

#include <boost/math/distributions/poisson.hpp>

#include "truestep/thresholds.hpp"

namespace truestep {

std::int64_t tolerated_early_stops(std::int64_t solves) {
  namespace policies = boost::math::policies;
  using RoundedUp = policies::policy<policies::discrete_quantile<policies::integer_round_up>>;
  if (solves < 1) return 0;
  const boost::math::poisson_distribution<double, RoundedUp> stops(thresholds::tail::honest_rate *
                                                                   static_cast<double>(solves));
  return static_cast<std::int64_t>(quantile(complement(stops, thresholds::tail::false_alarms)));
}

}  // namespace truestep
