// Solving H x = b for a symmetric positive definite H.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "reference/scalar.hpp"

namespace truestep::reference {

// H = L D Lᵀ with L unit lower triangular. This form needs no square root, whose last bit differs between libraries.
template <class Real>
struct Factor {
  Matrix<Real> L;
  Vector<Real> D;
  std::vector<Index> first;  // each row's first column that is not 0; passing over the zeros only saves time
};

// Empty if H is not positive definite.
template <class Real>
std::optional<Factor<Real>> factor(const Matrix<Real>& H) {
  const Index n = H.rows();
  Factor<Real> result{Matrix<Real>::Identity(n, n), Vector<Real>(n), std::vector<Index>(n)};
  auto& [L, D, first] = result;
  for (Index i = 0; i < n; ++i) {
    while (first[i] < i && H(i, first[i]) == 0) ++first[i];
  }
  Vector<Real> scaled(n);  // row j of L D
  for (Index j = 0; j < n; ++j) {
    for (Index k = first[j]; k < j; ++k) scaled[k] = L(j, k) * D[k];
    for (Index i = j; i < n; ++i) {
      if (first[i] > j) continue;
      Real rest = H(i, j);
      for (Index k = std::max(first[i], first[j]); k < j; ++k) rest -= L(i, k) * scaled[k];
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
  const auto& [L, D, first] = factored;
  const Index n = x.size();
  for (Index i = 0; i < n; ++i) {
    Real rest = x[i];
    for (Index k = first[i]; k < i; ++k) rest -= L(i, k) * x[k];
    x[i] = rest;
  }
  for (Index i = n - 1; i >= 0; --i) {
    Real rest = x[i] / D[i];
    for (Index k = i + 1; k < n; ++k) {
      if (first[k] <= i) rest -= L(k, i) * x[k];
    }
    x[i] = rest;
  }
  return x;
}

template <class Real>
Matrix<Real> inverse(const Factor<Real>& factored) {
  const Index n = factored.D.size();
  Matrix<Real> result(n, n);
  for (Index i = 0; i < n; ++i) result.row(i) = solve<Real>(factored, Vector<Real>::Unit(n, i));
  return result;
}

}  // namespace truestep::reference
