// The Cholesky factor column by column, in place in a lower triangle.
#pragma once

#include "gpu/cholesky/pivot.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu::cholesky {

// Subtracts each square from the pivot in turn.
template <class Real>
SIMT_DEVICE Real diagonal_root(const Matrix<Real>& A, int j, bool& broke) {
  Real pivot = A(j, j);
  for (int k = 0; k < j; ++k) pivot = multiply_add(-A(j, k), A(j, k), pivot);
  return pivot_root(pivot, A(j, j), broke);
}

// The dot is summed from 0. `reciprocal` is 1 / L[j, j].
template <class Real>
SIMT_DEVICE void finish_entry(const Matrix<Real>& A, int i, int j, Real reciprocal) {
  Real dot = 0;
  for (int k = 0; k < j; ++k) dot = multiply_add(A(i, k), A(j, k), dot);
  A(i, j) = (A(i, j) - dot) * reciprocal;
}

// Returns whether the factorisation broke down.
template <class Real, class Size>
SIMT_DEVICE bool factor_serially(const Matrix<Real>& A, Size n) {
  bool broke = false;
  for (int j = 0; j < n; ++j) {
    A(j, j) = diagonal_root(A, j, broke);
    const Real reciprocal = 1 / A(j, j);
    for (int i = j + 1; i < n; ++i) {
      finish_entry(A, i, j, reciprocal);
      if (planted(Fault::lost_bits)) A(i, j) = drop_bits(A(i, j), 2);
    }
  }
  return broke;
}

// Each unknown subtracts its terms one by one, in ascending order, and then divides.
template <class Entry, class Real, class Size>
SIMT_DEVICE void substitute_serially(const Matrix<Entry>& L, const Vector<const Real>& b, const Vector<Real>& x,
                                     Size n) {
  for (int i = 0; i < n; ++i) {
    Real rest = b[i];
    for (int k = 0; k < i; ++k) rest = multiply_add(-L(i, k), x[k], rest);
    x[i] = rest / L(i, i);
  }
  for (int i = n - 1; i >= 0; --i) {
    Real rest = x[i];
    for (int k = i + 1; k < n; ++k) rest = multiply_add(-L(k, i), x[k], rest);
    x[i] = rest / L(i, i);
  }
}

}  // namespace truestep::gpu::cholesky
