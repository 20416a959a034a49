// A MuJoCo model running under seeded controls.
#pragma once

#include <mujoco/mujoco.h>

#include <memory>

#include "harness/cases/capture_settings.hpp"
#include "harness/core/files.hpp"
#include "harness/core/random.hpp"

namespace truestep {

using ModelPointer = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;
using DataPointer = std::unique_ptr<mjData, decltype(&mj_deleteData)>;

// MJCF, URDF, MJB or an archive. Throws InputError with MuJoCo's reason, or for a model outside truestep's limits.
ModelPointer load_model(const fs::path& path);

// Starts at the first keyframe, if there is one. Every few steps the controls jump to new values around the
// keyframe's; for the last third of the run they hold the keyframe's, so that the model can come to rest.
class Simulation {
 public:
  Simulation(const mjModel& model, const CaptureSettings& settings);

  // Afterwards the state and controls are the next step's, and the derived fields this one's. Returns false if MuJoCo
  // found the state unstable. A full buffer or a passed limit throws InputError.
  bool step();

  [[nodiscard]] const mjData& data() const { return *data_; }

 private:
  void choose_controls();

  const mjModel& model_;
  DataPointer data_;
  Random random_;
  int driven_steps_, steps_done_ = 0;
};

}  // namespace truestep
