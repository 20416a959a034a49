#include "harness/explain/failures.hpp"

#include "harness/rollout/subjects.hpp"

namespace truestep {

void note_failures(const ShadowedStep& step, const Scenario& scenario, std::vector<StageFailure>& failures) {
  for (const StageCall& call : step.calls) {
    const auto findings = step.findings.find(call.stage->name());
    if (findings == step.findings.end()) continue;
    for (const Finding& finding : findings->second) {
      if (finding.verdict != Verdict::fail || finding.rare) continue;
      StageFailure& failure = failures.emplace_back(StageFailure{step.step, call.stage->name(), finding});
      const std::string subject = subject_of(finding.reason, scenario, call, step.calls, &failure.names);
      if (!finding.reason.ends_with(subject)) failure.finding.reason += subject;
      failure.dump = as_dump(scenario, step);
      return;
    }
  }
}

Verdict verdict_on_stages(const ShadowedStep& step) {
  std::set<Verdict> verdicts;
  for (const StageCall& call : step.calls) {
    if (!call.stage->is(step::of_sensors)) verdicts.insert(step.verdict_of(call.stage->name()));
  }
  return verdicts.contains(Verdict::skipped) && !verdicts.contains(Verdict::fail) ? Verdict::skipped
                                                                                  : *verdicts.rbegin();
}

}  // namespace truestep
