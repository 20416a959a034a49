// The model and the state, as the stages around the solve take them.
#pragma once

#include "harness/capture/simulation.hpp"
#include "harness/core/array.hpp"

namespace truestep {

// The names of what the model uses and the whole step lacks.
std::vector<std::string> unsupported_features(const mjModel& model);

// These are float64, without a sample axis. What the model's flags disable is taken out of its arrays.
Arrays read_model_arrays(const mjModel& model);
Arrays read_state(const mjModel& model, const mjData& data);

// Golden::start, at the first keyframe if there is one. A run of the model had at most these contacts and rows.
Arrays read_start(const mjModel& model, int contacts, int rows);

}  // namespace truestep
