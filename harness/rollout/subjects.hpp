// Puts the model's own names beside the indices of a failure.
#pragma once

#include "harness/rollout/shadow.hpp"

namespace truestep {

// All that one world's step has made, with the arrays of `own` where two stages have one name.
Arrays arrays_of_step(const StageCall& own, const std::vector<StageCall>& calls);

// A line that says what the reason's entry or pair of geoms belongs to, or nothing.
std::string subject_of(const std::string& reason, const Scenario& scenario, const StageCall& failed,
                       const std::vector<StageCall>& calls, std::vector<std::string>* bare_names = nullptr);

// Adds that line to each failure.
void name_subjects(ShadowedStep& step, const Scenario& scenario);

}  // namespace truestep
