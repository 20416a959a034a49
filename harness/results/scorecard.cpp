#include "harness/results/scorecard.hpp"

#include <algorithm>
#include <limits>

#include "harness/core/error.hpp"

namespace truestep {

bool is_worse(const Result& result, const Result& than) {
  if (result.verdict != than.verdict) return result.verdict > than.verdict;
  if (result.verdict != Verdict::fail) return result.ratio > than.ratio;
  if (result.step && than.step) return std::pair(result.step, result.world) < std::pair(than.step, than.world);
  // A failure without a ratio is a value that is not finite or an integer that is wrong, which is worse than any.
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return result.ratio.value_or(infinity) > than.ratio.value_or(infinity);
}

const Result* worst_result(const std::vector<Result>& results) {
  const auto worst = std::ranges::min_element(results, is_worse);
  return worst == results.end() ? nullptr : &*worst;
}

Verdict verdict_of(const std::vector<Finding>& findings, int primary) {
  Verdict verdict = Verdict::pass;
  for (const Finding& finding : findings) {
    if (finding.call == primary) verdict = std::max(verdict, finding.verdict);
  }
  return verdict;
}

Coverage coverage_of(const std::vector<Finding>& findings, int primary) {
  Coverage coverage;
  if (std::ranges::any_of(findings, &Finding::of_whole_stage)) return coverage;
  const Verdict verdict = verdict_of(findings, primary);
  coverage.judged = verdict == Verdict::pass || verdict == Verdict::fail ? 1 : 0;
  coverage.beyond_float32 = verdict == Verdict::beyond_float32 ? 1 : 0;
  coverage.unconverged = verdict == Verdict::unconverged ? 1 : 0;
  for (const Finding& finding : findings) {
    if (finding.call == primary && finding.broke_down) coverage.broke_down = coverage.beyond_float32;
    const bool excused = finding.verdict == Verdict::unconverged || finding.verdict == Verdict::beyond_float32;
    if (excused && !finding.rule.empty()) coverage.rules[finding.rule] = 1;
  }
  return coverage;
}

bool excuse_early_stop(Finding& finding) {
  if (finding.verdict != Verdict::fail || !finding.rare) return false;
  finding.verdict = Verdict::unconverged;
  finding.ratio.reset();
  finding.rule = "early-stop";
  return true;
}

void Scorecard::add(const std::vector<Finding>& findings, const SamplePlace& place, int primary) {
  coverage_ += coverage_of(findings, primary);
  for (const Finding& finding : findings) {
    const Result result{.check = finding.check,
                        .verdict = finding.verdict,
                        .ratio = finding.ratio,
                        .reason = finding.reason,
                        .sample = place.sample,
                        .step = place.step,
                        .world = place.world,
                        .map = finding.map,
                        .rule = finding.verdict == Verdict::fail ? "" : finding.rule,
                        .drawing = finding.drawing};
    if (finding.uncovered) {
      uncovered_.try_emplace(finding.check, finding.reason);
      continue;
    }
    auto& kept = finding.verdict == Verdict::skipped ? first_unjudged_ : worst_;
    const auto [entry, fresh] = kept.try_emplace(finding.check, result);
    if (!fresh && is_worse(result, entry->second)) entry->second = result;
  }
}

std::vector<Result> Scorecard::results() const {
  std::vector<Result> results;
  results.reserve(worst_.size());
  for (const auto& [check, result] : worst_) results.push_back(result);
  return results;
}

std::vector<Unjudged> Scorecard::unjudged() const {
  std::vector<Unjudged> parts;
  for (const auto& [what, first] : first_unjudged_) {
    const bool placed = first.step || (first.sample && coverage_.seen() > 1);
    parts.push_back(
        {what, placed ? fmt::format("{} (first in {})", first.reason, first.place().substr(2)) : first.reason});
  }
  for (const auto& [feature, reason] : uncovered_) parts.push_back({feature, reason, false});
  return parts;
}

void Scorecard::fill(Outcome& outcome) const {
  outcome.results = results();
  outcome.unjudged = unjudged();
  outcome.coverage = coverage_;
  outcome.samples = coverage_.seen();
}

}  // namespace truestep
