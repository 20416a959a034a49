// The inputs of `hessian` and `cholesky`: the systems that Newton's method meets at one state.
#pragma once

#include "harness/capture/mujoco.hpp"

namespace truestep {

// In float32, with the path from a cold start to the solution. The data stay as they are.
Arrays newton_sample(const Mujoco& mujoco);

// efc_state, the gradient b and any cones' blocks at one acceleration. `problem` is of read_solver_problem.
Arrays linearise_at(const Arrays& problem, const Array& qacc);

}  // namespace truestep
