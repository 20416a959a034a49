// Judges the contacts of two shapes by what any right set of them satisfies, whatever collider found them.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/step/contact_bound.hpp"

namespace truestep {

// One of a kernel's contacts. Its values are finite, and its normal points from the pair's first shape to its second.
struct GivenContact {
  int slot;
  double dist;
  reference::Point pos;
  std::array<reference::Point, 3> frame;
};

// The worst finding of each check that could be made. `complete` says that no contact was lost to a full buffer.
std::vector<Finding> judge_contact_properties(const reference::ShapePair& pair,
                                              const std::vector<GivenContact>& contacts, bool complete);

}  // namespace truestep
