// Runs a model under MuJoCo, and samples the inputs of every stage that covers it.
#pragma once

#include "harness/capture/mujoco.hpp"
#include "harness/capture/settings.hpp"
#include "harness/storage/golden.hpp"

namespace truestep {

// The golden still lacks what `compute_golden` links from earlier stages, and the truth.
Golden capture(const Mujoco& mujoco, const CaptureSettings& settings);

// Whatever of the state of truestep/step.hpp the model has, in float64.
Arrays read_state(const MujocoData& data);

// The model and its start, with no step taken. Its buffers have room for the first state.
Golden capture_model(const Mujoco& mujoco);

// Golden::start alone, of any model.
Arrays capture_start(const Mujoco& mujoco, const CaptureSettings& settings);

}  // namespace truestep
