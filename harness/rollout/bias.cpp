#include "harness/rollout/bias.hpp"

#include <algorithm>
#include <cmath>

#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// The steps of one world are not independent, so the worlds are the units.
constexpr int least_worlds = 8, least_steps = 64;

}  // namespace

void BiasTest::add(std::int64_t world, const std::array<double, 2>& leans) {
  using thresholds::bias::clip;
  Sums& sums = worlds_[world];
  ++sums.count;
  for (std::size_t probe = 0; probe < leans.size(); ++probe) sums.leans[probe] += std::clamp(leans[probe], -clip, clip);
}

Result BiasTest::result() const {
  Result worst{
      .check = "bias",
      .verdict = Verdict::skipped,
      .reason = fmt::format("it takes {} worlds with {} judged solves each, not counting those at rest on many points",
                            least_worlds, least_steps)};
  for (std::size_t probe = 0; probe < 2; ++probe) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (const auto& [world, sums] : worlds_) {
      if (sums.count < least_steps) continue;
      const double mean = sums.leans[probe] / sums.count;
      count += 1;
      sum += mean;
      squares += mean * mean;
    }
    if (count < least_worlds) break;
    const double mean = sum / count;
    const double error = std::sqrt(std::max(squares - sum * mean, 0.0) / (count - 1) / count);
    const double ratio =
        std::abs(mean) / std::max(thresholds::bias::tolerated_mean, thresholds::bias::standard_errors * error);
    if (ratio < worst.ratio) continue;
    worst = {"bias", ratio > 1 ? Verdict::fail : Verdict::pass, ratio,
             fmt::format("along {}, the errors of {} worlds average {:.3f} floors, with a standard error of {:.3f}",
                         probe == 0 ? "the acceleration" : "the constraint force", count, mean, error)};
  }
  return worst;
}

}  // namespace truestep
