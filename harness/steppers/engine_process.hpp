// An engine in a process of its own, so that two releases of it can be compared.
#pragma once

#include "harness/steppers/engine.hpp"

namespace truestep {

inline bool names_an_engine(const std::string& pipeline) { return pipeline.starts_with("engine:"); }

// `text` is engine:NAME[:KEY=VALUE]...[@DEVICE], and the scenario must come from a model's file. The process ends with
// the last copy of the link. Throws DeviceError if the engine does not start.
EngineLink start_engine(const std::string& text, const Scenario& scenario, const DeviceChoice& standard);

// Has Python write a recording of each world of mjlab's dump into the folder, since only the user's own MuJoCo opens
// the model that mjlab has saved. `model` may be empty. Returns the files.
std::vector<fs::path> convert_mjlab_dump(const fs::path& dump, const fs::path& model, const fs::path& folder);

}  // namespace truestep
