#include "harness/verify/judgement.hpp"

#include <algorithm>
#include <limits>

namespace truestep {
namespace {

// Three digits keep a baseline short, and are the same on every machine.
double rounded(double value) { return std::stod(fmt::format("{:.3g}", std::clamp(value, 1e-30, 1e30))); }

}  // namespace

// A failure without a ratio is a value that is not finite, which is worse than any.
bool is_worse(const Finding& finding, const Result& than) {
  if (finding.verdict != than.verdict) return finding.verdict > than.verdict;
  constexpr double endless = std::numeric_limits<double>::infinity();
  return finding.ratio.value_or(endless) > than.ratio.value_or(endless);
}

Judgement judge_run(const Stage& stage, const Calls& calls, const Run& run, const Arrays& truth, Type precision,
                    bool sharp, Memo& memo, const std::function<void()>& alive) {
  const int samples = sample_count(calls.inputs.back());
  Judgement judgement;
  std::map<std::string, Result> worst;
  for (int sample = 0; sample < samples; ++sample) {
    alive();
    Trial trial{.truth = sample_of(truth, sample), .precision = precision, .names = calls.names, .sharp = sharp};
    for (const Arrays& inputs : calls.inputs) trial.inputs.push_back(sample_of(inputs, sample));
    for (const Arrays& outputs : run) trial.outputs.push_back(sample_of(outputs, sample));
    Verdict of_sample = Verdict::pass;
    for (const Finding& finding : memo.findings(stage, trial)) {
      if (finding.call == calls.primary && finding.verdict != Verdict::fail)
        of_sample = std::max(of_sample, finding.verdict);
      if (finding.call >= calls.primary && finding.ratio) {
        judgement.errors.try_emplace(finding.check, samples, -1).first->second[sample] = rounded(finding.typical_ratio);
      }
      if (worst.contains(finding.check) && !is_worse(finding, worst[finding.check])) continue;
      worst[finding.check] = {finding.check,
                              finding.verdict,
                              finding.ratio,
                              finding.reason.empty() ? "" : calls.during(finding.call) + finding.reason,
                              sample,
                              {},
                              {},
                              finding.map};
    }
    judgement.coverage += {of_sample == Verdict::pass ? 1 : 0, of_sample == Verdict::beyond_float32 ? 1 : 0,
                           of_sample == Verdict::unconverged ? 1 : 0};
  }
  for (const auto& [check, result] : worst) judgement.results.push_back(result);
  return judgement;
}

}  // namespace truestep
