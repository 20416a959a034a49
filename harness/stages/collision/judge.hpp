// The judge of the `collision` stage: it sorts a kernel's contacts by their pairs of geoms, and judges each pair.
#pragma once

#include "harness/stages/collision/properties.hpp"
#include "reference/step/collision.hpp"

namespace truestep {

// A collider may leave these to the rest of its engine. They are judged together.
inline const std::vector<std::string> parameter_arrays{"contact_dim",    "contact_includemargin",  "contact_friction",
                                                       "contact_solref", "contact_solreffriction", "contact_solimp"};
bool has_parameters(const Arrays& out);

// Two geoms in the poses of a sample.
reference::ShapePair shape_pair_of(const reference::StepModel& m, const Arrays& sample,
                                   const reference::GeomPair& pair);

// By the two geoms, the lower number first. A contact that is unfit to be judged fails under the geoms −1 and −1.
std::map<std::pair<int, int>, PairJudgement> judge_each_pair(const Trial& trial);

std::vector<Finding> judge_collision(const Trial& trial);

}  // namespace truestep
