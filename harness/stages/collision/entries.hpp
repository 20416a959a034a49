// Judges contacts entry by entry against the reference's.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/step/collision.hpp"

namespace truestep {

// The dimension, margin, friction, solref and solimp of the contact in a slot, against the model's mixing rules.
Finding judge_contact_parameters(const reference::StepModel& m, const reference::GeomPair& pair, const Arrays& out,
                                 int slot);

// A kernel's contacts for one pair of geoms, whatever their order, against those that `collide` gives with its ties
// going any way. Only dist, pos and the normal count, unless the kernel claims the reference's own route (`sharp`).
std::vector<Finding> judge_contact_entries(
    const Arrays& out, const std::vector<int>& slots, bool sharp,
    const std::function<std::vector<reference::Contact<reference::Bounded>>()>& collide);

}  // namespace truestep
