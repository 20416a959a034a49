// Bisects two steppers of which one is an engine, or both are. An engine takes only whole steps of its own, so the good
// side gets the bad side's state after each step in which the two have differed.
#pragma once

#include "harness/bisect/bisection.hpp"

namespace truestep {

void bisect_engines(const StepperChoice& good, const StepperChoice& bad, const std::function<bool()>& interrupted,
                    Bisection& found);

}  // namespace truestep
