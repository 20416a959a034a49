// Runs a model until a world gets into trouble, and keeps that world's steps.
#pragma once

#include "harness/explain/explanation.hpp"
#include "harness/rollout/rollout.hpp"

namespace truestep {

struct ExplainedRun {
  std::optional<Recording> recording{};  // of the first world that got into trouble
  Explanation explanation{};
  std::optional<RolloutReport> report{};  // unless no step could be taken
};

// A buffer whose size was not chosen grows as it is needed.
ExplainedRun explain_run(Scenario scenario, const RolloutPlan& plan, double speed_limit, Detail detail);

}  // namespace truestep
