// The rows of a pipeline without their zeros, as truestep/abi.h describes them under TRUESTEP_PACKABLE.
#pragma once

#include "harness/core/array.hpp"

namespace truestep {

// The dofs of the two largest trees, if that is at most half of all. Otherwise little would be saved, and it is 0.
int packed_width(const Arrays& model);

// A tendon can move any number of trees, so its rows do not fit that width.
bool has_rows_of_tendons(const Arrays& model);

// Of one world. `A` has as many columns as it has rows.
Array unpacked_jacobian(const Array& J, const Array& spans, int dofs);
Array unpacked_dual_matrix(const Array& A, const Array& J, const Array& spans, int dofs);

}  // namespace truestep
