#include "harness/rollout/score.hpp"

#include <cmath>

namespace truestep {
namespace {

// Below this the screen stops as soon as it is sure, so its ratios say little.
constexpr double least_listed_ratio = 0.31622776601683794;
constexpr std::size_t most_listed_misses = 100;

int bin_of(double ratio) { return static_cast<int>(std::floor(2 * std::log10(std::min(ratio, 1e10)))); }

}  // namespace

bool RolloutScore::add_screened(float ratio) {
  ++screened_;
  if (ratio >= least_listed_ratio) ++tails_["screen"][bin_of(ratio)];
  ++(ratio <= 1 ? solves_.judged : flagged_);
  return !(ratio <= 1);
}

void RolloutScore::weigh(Finding& finding, const ShadowedStep& step) {
  if (!finding.check.starts_with("gate-") || !finding.ratio) return;
  if (finding.ratio >= least_listed_ratio) ++tails_[finding.check][bin_of(*finding.ratio)];
  if (finding.verdict != Verdict::fail) return;
  ++misses_[finding.check];
  if (screened_ > 0 && !step.flagged && finding.check.starts_with("gate-shipped") &&
      unflagged_.size() < most_listed_misses)
    unflagged_.push_back({{"step", step.step}, {"world", step.world}});
  if (missed_.size() < most_listed_misses)
    missed_.push_back(
        {{"check", finding.check}, {"step", step.step}, {"world", step.world}, {"ratio", *finding.ratio}});
  if (!excuse_early_stop(finding)) return;
  if (early_stops_++ == 0) first_early_stop_ = {.reason = finding.reason, .step = step.step, .world = step.world};
}

Result RolloutScore::tail() const {
  if (early_stops_ == 0) return {.check = "tail"};
  Result result = first_early_stop_;
  result.check = "tail";
  result.verdict = early_stops_ > tolerated_stops_ ? Verdict::fail : Verdict::pass;
  result.reason =
      fmt::format("{} solves missed their gate as an early stop can, and a run of this size may have {}\nthe first: {}",
                  early_stops_, tolerated_stops_, result.reason);
  return result;
}

void RolloutScore::add(ShadowedStep& step) {
  sampled_ += step.sampled ? 1 : 0;
  for (auto& [stage, findings] : step.findings) {
    for (Finding& finding : findings) {
      weigh(finding, step);
      if (finding.leans && step.sampled) bias_.add(step.world, *finding.leans);
      ties_ += finding.check == "tie" ? 1 : 0;
      worst_ = std::max(worst_, finding.verdict);
    }
    stages_[stage].add(findings, {.step = step.step, .world = step.world});
    if (step.flagged && find_stage(stage)->is(step::iterative)) solves_ += coverage_of(findings);
  }
}

void RolloutScore::fill(const std::string& stage, Outcome& outcome) const {
  if (!stages_.contains(stage)) return;
  const Scorecard& card = stages_.at(stage);
  card.fill(outcome);
  if (!find_stage(stage)->is(step::iterative)) return;
  if (screened_ > 0) {
    outcome.samples = screened_;
    outcome.coverage = solves_;
    outcome.coverage.rules = card.coverage().rules;
  }
  outcome.coverage.early_stops = early_stops_;
  if (early_stops_ > 0) outcome.tolerated_early_stops = tolerated_stops_;
  outcome.results.insert(outcome.results.end(), {tail(), bias_.result()});
}

Json RolloutScore::details() const {
  Json tails = Json::object();
  for (const auto& [check, histogram] : tails_) {
    for (const auto& [bin, steps] : histogram)
      tails[check].push_back({{"from", std::pow(10, bin / 2.0)}, {"steps", steps}});
  }
  return {{"screened", screened_}, {"flagged", flagged_}, {"sampled", sampled_},     {"ties", ties_},
          {"tails", tails},        {"misses", misses_},   {"first_misses", missed_}, {"unflagged_misses", unflagged_}};
}

}  // namespace truestep
