// The bound on the poses of the bodies, which holds for any order of composing them.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

// Gives xpos, xquat, xanchor and xaxis their true values, each with its bound.
void bound_bodies(const StepModel& m, StepData<Bounded>& data);

}  // namespace truestep::reference
