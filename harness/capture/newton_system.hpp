// The inputs of `hessian` and `cholesky`, read from MuJoCo.
#pragma once

#include "harness/capture/simulation.hpp"
#include "harness/core/array.hpp"

namespace truestep {

// Dense M, J, D and their kin as float64, without a sample axis. The constraints of `data` must be set up.
Arrays read_rows(const mjModel& model, const mjData& data);

// efc_state, the cones' blocks, and the solver's gradient b at an acceleration. Overwrites the forces in `data`.
Arrays linearise_at(const mjModel& model, mjData& data, const mjtNum* qacc);

// One float32 sample at the state in `data`. Its path is that of a Newton solve from a cold start, then the warm
// start, and then the solution, which is also the sample's own active set.
Arrays newton_sample(const mjModel& model, const mjData& data);

}  // namespace truestep
