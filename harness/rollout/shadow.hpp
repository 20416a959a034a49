// Judges single steps of a rollout on the CPU, every stage from the stepper's own inputs. So chaos never enters.
#pragma once

#include "harness/results/result.hpp"
#include "harness/steppers/stepper.hpp"

namespace truestep {

struct ShadowedStep {
  std::int64_t step, world;
  bool flagged, sampled;
  std::vector<StageCall> calls{};  // judging adds the results of further calls to those of a dump or an engine
  std::map<std::string, std::vector<Finding>> findings{};  // by stage

  // Of the call that the rollout itself made.
  [[nodiscard]] Verdict verdict_of(const std::string& stage) const;
  [[nodiscard]] bool passes() const;  // every check of every stage
  // Once a stage has failed, the inputs of the next may be anything. A solve that misses its gate still gives a force.
  [[nodiscard]] bool is_sound() const;
  void skip(const Stage& stage, const std::string& reason);
};

// One stage of a variant behind the ABI, which `run` runs for any calls that the judge needs besides the rollout's own.
void judge_stage(const ShownStage& shown, const StageRunner& run, std::vector<ShadowedStep>& steps);

// Fills in the findings of all stages, and returns what had to be assumed.
std::set<std::string> judge_steps(const Stepper& stepper, std::vector<ShadowedStep>& steps);

// Does as much of that as needs the stepper, and returns the rest. Meanwhile the stepper may go on.
std::function<std::set<std::string>()> begin_judging(const Stepper& stepper, std::vector<ShadowedStep>& steps);

// The calls of one step that `check` can judge, each with a sample axis.
std::map<std::string, StageData> as_dump(const Scenario& scenario, const ShadowedStep& step);

// Whether the outputs of a stage that has many right answers are, to within rounding, those of the reference.
bool has_reference_answers(const std::vector<StageCall>& calls);

// The name of the first array that has a value in use which is not finite, or nothing.
std::string first_non_finite(const Arrays& arrays, const StageCall& call);
bool takes_non_finite(const StageCall& call);

}  // namespace truestep
