// The arrays of truestep/forces.hpp, taken from a compiled model.
#pragma once

#include <set>

#include "harness/step/compiled_model.hpp"

namespace truestep {

bool is_force_array(const std::string& name);

// Adds the families that the model uses and that a covered stage needs. The damping and the armature of actuators go to
// their joints and tendons. Throws InputError past a limit.
void add_forces(const CompiledModel& model, const Uncovered& uncovered, Arrays& arrays);

// The dofs on which an actuator may act, for a transmission that is covered.
std::set<int> dofs_of_actuator(const CompiledModel& model, int id);

}  // namespace truestep
