// Judges the contacts of two shapes by what any right set of them satisfies, whatever collider found them.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/collision/contact_bound.hpp"

namespace truestep {

// One of a kernel's contacts. Its values are finite, and its normal points from the pair's first shape to its second.
struct GivenContact {
  int slot;
  double dist;
  reference::Point pos;
  std::array<reference::Point, 3> frame;
};

struct PairJudgement {
  std::vector<Finding> findings{};  // the worst of each check that could be made
  double bound = 0;                 // ε
  double depth_error = 0;           // of the least dist, or the depth of a pair that lacks its contact
  // ShapePair::turn_to_best of the deepest contact's normal. No check needs it, and it takes a search.
  std::function<double()> normal_error = [] { return 0; };
};

// `complete` says that no contact was lost to a full buffer.
PairJudgement judge_contact_properties(const reference::ShapePair& pair, const std::vector<GivenContact>& contacts,
                                       bool complete);

// What a contact must satisfy even if the pair's other contacts are unknown.
std::vector<Finding> judge_one_of_many(const reference::ShapePair& pair, const GivenContact& contact);

Finding judge_depth(const reference::ShapePair& pair, const GivenContact& deepest);

}  // namespace truestep
