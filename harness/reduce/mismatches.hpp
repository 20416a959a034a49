// Whether a scene that was written from a model's arrays compiles back to them.
#pragma once

#include "harness/step/model.hpp"

namespace truestep {

// A model has no data of a mesh or a height field that collides with nothing.
bool has_shape(const reference::StepModel& m, int geom);

// Each entry names an array, and says how it differs.
struct Mismatches {
  std::vector<std::string> given;    // what MJCF has no words for
  std::vector<std::string> derived;  // what MuJoCo's compiler computes, and an engine may have left as it was
};

Mismatches compare_models(const Arrays& wanted, const Arrays& compiled);

}  // namespace truestep
