// A release of MuJoCo with one model in it: that of truestep-capture, or the user's own in Python.
#pragma once

#include <optional>

#include "harness/step/compiled_model.hpp"

namespace truestep {

// Reads an array or a count of an mjData by its name. A member of the contacts is contact_NAME. The flags
// contacts_full, rows_full and unstable stand for MuJoCo's warnings.
using MujocoData = std::function<Array(const std::string& name)>;

struct Mujoco {
  CompiledModel model;
  // The names of the bodies, joints, geoms, equalities, tendons, actuators and sensors, by that word in the singular.
  std::map<std::string, std::vector<std::string>> names;

  // Goes to the first keyframe, if there is one.
  std::function<void()> reset;
  std::function<void(const Array& controls)> set_controls;
  std::function<void()> step;
  MujocoData read;

  // Runs mj_forward on a copy of the data, which can be read until the next call. Given a number, the solver is Newton
  // from a cold start with so many iterations, and without no-slip.
  std::function<MujocoData(std::optional<int> iterations)> forward;
};

}  // namespace truestep
