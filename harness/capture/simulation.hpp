// A MuJoCo model running under seeded controls.
#pragma once

#include "harness/capture/mujoco.hpp"
#include "harness/capture/settings.hpp"
#include "harness/core/random.hpp"

namespace truestep {

// Starts at the first keyframe, if there is one. Every few steps the controls jump to new values around the
// keyframe's; for the last third of the run they hold the keyframe's, so that the model can come to rest.
class Simulation {
 public:
  // Throws InputError for a model outside truestep's limits.
  Simulation(const Mujoco& mujoco, const CaptureSettings& settings);

  // Afterwards the state and controls are the next step's, and the derived fields this one's. Returns false if MuJoCo
  // found the state unstable. A full buffer or a passed limit throws InputError.
  bool step();

 private:
  void choose_controls();

  const Mujoco& mujoco_;
  Array first_controls_, ranges_, limited_;
  Random random_;
  int driven_steps_, steps_done_ = 0;
};

}  // namespace truestep
