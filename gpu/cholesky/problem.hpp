// The arrays of the `cholesky` stage: H = LLᵀ and H x = b.
#pragma once

#include "gpu/module/call.hpp"

namespace truestep::gpu::cholesky {

template <class Real>
struct Problem {
  Worlds worlds;
  Matrices<const Real> H;
  Vectors<const Real> b;
  Matrices<Real> L;
  Vectors<Real> x;
  Scalars<std::int32_t> breakdown;
  int n;

  explicit Problem(const Call& call, bool factor_is_optional = false)
      : worlds(call.worlds()),
        H(call.matrices<const Real>("H")),
        b(call.vectors<const Real>("b")),
        L(call.matrices<Real>("L", factor_is_optional)),
        x(call.vectors<Real>("x")),
        breakdown(call.scalars<std::int32_t>("breakdown")),
        n(H.rows) {}
};

// The threads from `first` in steps of `stride` copy a lower triangle, column by column within each row.
template <class From, class To>
SIMT_DEVICE void copy_lower(const Matrix<From>& from, const Matrix<To>& to, int n, int first, int stride) {
  for (int i = 0; i < n; ++i) {
    for (int j = first; j <= i; j += stride) to(i, j) = from(i, j);
  }
}

}  // namespace truestep::gpu::cholesky
