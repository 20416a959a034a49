// Judges one sweep from the forces before and after it. Each block changes once, so the two give the very state that
// the kernel saw at each block, and no error has to be followed through the clamps of the others.
#pragma once

#include "reference/noslip.hpp"

namespace truestep::reference {

struct SweepReview {
  // Each block's distance from the nearest result that a correct kernel can have, over its bound.
  std::vector<Wide> ratios;
  // Of each island, as a correct kernel would have summed it for these forces.
  std::map<Index, Estimate> improvement;
  // For each block, twice the cost by which rounding can have missed its minimum. Infinite if a branch was a tie.
  std::vector<Wide> slacks;
};

SweepReview review_sweep(const NoslipProblem<Wide>& problem, const Vector<Wide>& before, const Vector<Wide>& after,
                         const Rounding& rounding);

}  // namespace truestep::reference
