#include "harness/verify/judgement.hpp"

#include <algorithm>

#include "harness/results/scorecard.hpp"
#include "harness/results/trial.hpp"

namespace truestep {
namespace {

// Three digits keep a baseline short, and are the same on every machine.
double rounded(double value) { return std::stod(fmt::format("{:.3g}", std::clamp(value, 1e-30, 1e30))); }

// A variant's other outputs are reports of its work, which the further calls of its script judge.
void add_unjudged_outputs(const Stage& stage, const Trial& trial, int call, std::vector<Finding>& findings) {
  for (const Finding& finding : name_unjudged_outputs(stage, trial.inputs[call], trial.outputs[call])) {
    if (std::ranges::count(stage.truth_fields(), finding.check, &Field::name) > 0) findings.push_back(finding);
  }
}

}  // namespace

Judgement judge_run(const Stage& stage, const Calls& calls, const Run& run, const Arrays& truth, Type precision,
                    bool sharp, Memo& memo, const std::function<void()>& alive) {
  const int samples = sample_count(calls.inputs.back());
  Judgement judgement;
  Scorecard card;
  for (int sample = 0; sample < samples; ++sample) {
    alive();
    Trial trial{.truth = sample_of(truth, sample), .precision = precision, .names = calls.names, .sharp = sharp};
    for (const Arrays& inputs : calls.inputs) trial.inputs.push_back(sample_of(inputs, sample));
    for (const Arrays& outputs : run) trial.outputs.push_back(sample_of(outputs, sample));
    std::vector<Finding> findings = memo.findings(stage, trial);
    for (Finding& finding : findings) {
      if (finding.call >= calls.primary && finding.ratio) {
        judgement.errors.try_emplace(finding.check, samples, -1).first->second[sample] = rounded(finding.typical_ratio);
      }
      if (!finding.reason.empty()) finding.reason.insert(0, calls.during(finding.call));
    }
    add_unjudged_outputs(stage, trial, calls.primary, findings);
    card.add(findings, {sample}, calls.primary);
  }
  judgement.results = card.results();
  judgement.coverage = card.coverage();
  judgement.unjudged = card.unjudged();
  return judgement;
}

}  // namespace truestep
