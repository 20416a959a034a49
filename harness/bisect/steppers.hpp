// A bisect between any two steppers, from the arrays that they show. Two pipelines of variants have a faster and deeper
// one, on the device.
#pragma once

#include "harness/bisect/bisection.hpp"

namespace truestep {

// Follows the bad side's rollout. A good side that can run a stage again gets the bad side's inputs, so chaos never
// enters. Any other takes its own steps. `found` has the worlds and the planned steps.
void bisect_steppers(const StepperChoice& good, const StepperChoice& bad, const std::function<bool()>& interrupted,
                     Bisection& found);

}  // namespace truestep
