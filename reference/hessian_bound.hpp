// How far a correct kernel's Hessian can be from the truth, entry by entry, in any order of summation.
#pragma once

#include "reference/updates.hpp"

namespace truestep::reference {

struct HessianSum {
  Matrix<Wide> magnitude;  // |M| + |J|ᵀ|W||J|
  Index roundings;         // the most that any term goes through
  Wide largest_factor;     // of those that can multiply an underflow
};

// A kernel that claims `sharp` multiplies by D itself, and not twice by its root.
HessianSum describe_sum(const HessianInput<Wide>& in, bool sharp);

// For a fresh sum.
Matrix<Wide> hessian_bound(const HessianSum& sum, const Rounding& rounding);

// For the last of a sequence of calls. Only the lower triangle is meaningful.
Matrix<Wide> patched_hessian_bound(std::span<const HessianSum> sums, std::span<const Update> calls,
                                   const Rounding& rounding);

}  // namespace truestep::reference
