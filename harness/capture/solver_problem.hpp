// The inputs of the solver's stages, from MuJoCo's arrays. Reals are float64, and there is no sample axis.
#pragma once

#include "harness/capture/mujoco.hpp"

namespace truestep {

// Those of `solve` and `noslip`.
Arrays read_solver_options(const CompiledModel& model);

// Dense M, nefc, dense J and D; with elliptic cones also which contact each row is of.
Arrays read_rows(const CompiledModel& model, const MujocoData& data);

// After mj_forward. With the options.
Arrays read_solver_problem(const CompiledModel& model, const MujocoData& data);

}  // namespace truestep
