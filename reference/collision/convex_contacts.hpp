// The reference's own contacts between shapes that have no closed form. Other points would be as right, so these only
// feed the later stages, and no kernel is compared with them.
#pragma once

#include "reference/collision/height_field.hpp"
#include "reference/collision/narrow_phase.hpp"

namespace truestep::reference {

// With `several`, a flush face gets more than one contact; on a plane it always does.
std::vector<Touch<double>> convex_contacts(const Convex& a, const Convex& b, double reach, bool several);

std::vector<Touch<double>> field_contacts(const HeightField& field, const Convex& other, double reach, bool several);

}  // namespace truestep::reference
