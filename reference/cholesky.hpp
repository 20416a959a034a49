// Solving H x = b for a symmetric positive definite H.
#pragma once

#include <optional>

#include "reference/scalar.hpp"

namespace truestep::reference {

// H = L D Lᵀ with L unit lower triangular. This form needs no square root, whose last bit differs between libraries.
template <class Real>
struct Factor {
  Matrix<Real> L;
  Vector<Real> D;
};

// Empty if H is not positive definite.
template <class Real>
std::optional<Factor<Real>> factor(const Matrix<Real>& H) {
  const Index n = H.rows();
  Factor<Real> result{Matrix<Real>::Identity(n, n), Vector<Real>(n)};
  auto& [L, D] = result;
  Vector<Real> scaled(n);  // row j of L D
  for (Index j = 0; j < n; ++j) {
    for (Index k = 0; k < j; ++k) scaled[k] = L(j, k) * D[k];
    for (Index i = j; i < n; ++i) {
      Real rest = H(i, j);
      for (Index k = 0; k < j; ++k) rest -= L(i, k) * scaled[k];
      if (i > j) {
        L(i, j) = rest / D[j];
      } else if (rest > 0) {
        D[j] = rest;
      } else {
        return std::nullopt;
      }
    }
  }
  return result;
}

template <class Real>
Vector<Real> solve(const Factor<Real>& factored, Vector<Real> x) {
  const auto& [L, D] = factored;
  const Index n = x.size();
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < i; ++k) x[i] -= L(i, k) * x[k];
  }
  for (Index i = n - 1; i >= 0; --i) {
    x[i] /= D[i];
    for (Index k = i + 1; k < n; ++k) x[i] -= L(k, i) * x[k];
  }
  return x;
}

}  // namespace truestep::reference
