// The judge of the `collision` stage: it sorts a kernel's contacts by their pairs of geoms, and judges each pair.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/step/collision.hpp"
#include "reference/step/contact_bound.hpp"

namespace truestep {

// Two geoms in the poses of a sample.
reference::ShapePair shape_pair_of(const reference::StepModel& m, const Arrays& sample,
                                   const reference::GeomPair& pair);

std::vector<Finding> judge_collision(const Trial& trial);

}  // namespace truestep
