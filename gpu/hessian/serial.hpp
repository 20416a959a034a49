// The lower triangle of H by one thread.
#pragma once

#include "gpu/common/rows.hpp"

namespace truestep::gpu::hessian {

// Each entry starts at 0, adds the rows in ascending order and adds M last. `backwards` is for faults.
template <class Size>
SIMT_DEVICE void build_serially(const Matrix<const float>& M, const WorldRows& rows, const Matrix<float>& H, Size n,
                                bool backwards = false) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) H(i, j) = 0;
  }
  for (int visit = 0; visit < rows.count; ++visit) {
    const int row = backwards ? rows.count - 1 - visit : visit;
    if (!rows.contributes(row)) continue;
    for (int j = 0; j < n; ++j) {
      const float weighted = rows.weighted(row, j);
      // Only exact zeros: a threshold would drop terms that matter beside a light body.
      if (weighted == 0) continue;
      for (int i = j; i < n; ++i) H(i, j) = multiply_add(rows.J(row, i), weighted, H(i, j));
    }
  }
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) H(i, j) += M(i, j);
  }
}

}  // namespace truestep::gpu::hessian
