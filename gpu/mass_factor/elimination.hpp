// One step of M = LᵀDL in place, by one thread.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu::mass_factor {

// Subtracts row i from its ancestors' rows, the nearest first, and scales it. Returns 1/D[i].
SIMT_DEVICE float eliminate(const Forest& forest, const Vector<float>& F, int i) {
  const Vector<float> row = F.from(forest.row_start[i]);
  const float reciprocal = 1 / row[forest.depth(i)];
  for (int up = forest.depth(i) - 1; up >= 0; --up) {
    const Vector<float> ancestor = F.from(forest.row_start[forest.column[forest.row_start[i] + up]]);
    const float multiplier = row[up] * reciprocal;
    for (int e = 0; e <= up; ++e) ancestor[e] = multiply_add(-multiplier, row[e], ancestor[e]);
    row[up] = multiplier;
  }
  return reciprocal;
}

}  // namespace truestep::gpu::mass_factor
