// The inputs of `solve` and of the stages around it, read from MuJoCo.
#pragma once

#include "harness/capture/simulation.hpp"
#include "harness/core/array.hpp"

namespace truestep {

Arrays read_solver_options(const mjModel& model);

// As float64, with the model's options, and without a sample axis. The constraints of `data` must be set up.
Arrays read_solver_problem(const mjModel& model, const mjData& data);

// One float32 sample at the state in `data`, for add_solver_stages.
Arrays solver_sample(const mjModel& model, const mjData& data);

}  // namespace truestep
