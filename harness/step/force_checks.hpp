// What a sample must satisfy for the arrays of truestep/forces.hpp and for RK4.
#pragma once

#include "harness/step/model.hpp"

namespace truestep {

// Throws InputError for arrays that would lead a kernel astray. The rest of the model is valid.
void check_forces(const Arrays& sample, const reference::StepModel& m);

// A stage's inputs that only some models need, each with what needs it in this one, or else with an empty text.
std::map<std::string, std::string> conditional_inputs(const std::string& stage, const reference::StepModel& m);

// Throws InputError if one of those is missing, or does not fit the model.
void check_conditional_inputs(const std::string& stage, const Arrays& sample, const reference::StepModel& m);

// The axes of the state of RK4, with their lengths. A model with another integrator has none.
std::map<std::string, std::int64_t> extents_of_rk4(const reference::StepModel& m);

// That state at the start of a step, without a sample axis.
Arrays first_state_of_rk4(const reference::StepModel& m);

}  // namespace truestep
