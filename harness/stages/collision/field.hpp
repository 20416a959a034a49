// Judges the contacts of a height field and another geom, each against the prism that it fits best.
#pragma once

#include "harness/stages/collision/properties.hpp"
#include "reference/collision/height_field.hpp"

namespace truestep {

// What the pairs of the geom with each prism have in common.
struct FieldPair {
  reference::HeightField field;
  reference::Convex other;
  double margin, gap;
  reference::Collider collider;
};

PairJudgement judge_field_contacts(const FieldPair& pair, const std::vector<GivenContact>& contacts, bool complete);

// For each contact, the number of prisms of which it is a right one. Several meet at an edge or a corner.
std::vector<std::size_t> count_source_prisms(const FieldPair& pair, const std::vector<GivenContact>& contacts);

}  // namespace truestep
