// Draws geoms with the true contacts among them, and a kernel's.
#pragma once

#include "harness/core/array.hpp"
#include "harness/stages/drawing.hpp"
#include "reference/step/step_data.hpp"

namespace truestep {

// `poses` has geom_xpos and geom_xmat. `kernel` has the outputs of `collision`, or nothing.
Drawing draw_geoms(const reference::StepModel& m, const Arrays& poses, const std::vector<int>& geoms,
                   const Arrays& kernel);

}  // namespace truestep
