// What a judged step leaves for an explanation.
#pragma once

#include "harness/explain/recording.hpp"
#include "harness/rollout/shadow.hpp"

namespace truestep {

// Adds the first failure of the step, if it has one that a right kernel never has.
void note_failures(const ShadowedStep& step, const Scenario& scenario, std::vector<StageFailure>& failures);

// `skipped` if any stage went unjudged, and none failed.
Verdict verdict_on_stages(const ShadowedStep& step);

}  // namespace truestep
