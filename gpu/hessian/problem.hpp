// The arrays of the `hessian` stage: H = M + JᵀWJ.
#pragma once

#include "gpu/common/rows.hpp"

namespace truestep::gpu::hessian {

struct Problem {
  Worlds worlds;
  Matrices<const float> M;
  Rows rows;
  Matrices<float> H;
  int n;

  explicit Problem(const Call& call)
      : worlds(call.worlds()),
        M(call.matrices<const float>("M")),
        rows(call),
        H(call.matrices<float>("H")),
        n(M.rows) {}
};

}  // namespace truestep::gpu::hessian
