// The release of MuJoCo that truestep-capture is linked with.
#pragma once

#include <mujoco/mujoco.h>

#include <memory>

#include "harness/capture/mujoco.hpp"
#include "harness/core/files.hpp"

namespace truestep {

using ModelPointer = std::unique_ptr<mjModel, decltype(&mj_deleteModel)>;
using DataPointer = std::unique_ptr<mjData, decltype(&mj_deleteData)>;

// MJCF, URDF, MJB or an archive. Throws InputError with MuJoCo's reason.
ModelPointer load_model(const fs::path& given);

// The model and the data must outlive what these return.
CompiledModel compiled_model(const mjModel& model);
MujocoData data_reader(const mjModel& model, const mjData& data);
Mujoco linked_mujoco(const mjModel& model, mjData& data);

}  // namespace truestep
