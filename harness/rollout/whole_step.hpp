// RK4 overwrites its evaluations, so of an engine's own step only the first and the next state can be seen. That state
// is held to the reference's whole step.
#pragma once

#include "harness/steppers/stepper.hpp"

namespace truestep {

// Whether it is an `integrate` that ends a step of RK4, and shows none of the evaluations in between.
bool is_whole_step(const StageCall& call);

// `calls` are all of that world's step, with the first evaluation of the other stages.
std::vector<Finding> judge_whole_step(const Scenario& scenario, std::int64_t world,
                                      const std::vector<StageCall>& calls);

}  // namespace truestep
