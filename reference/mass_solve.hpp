// Products with the factor of M, and with its inverse.
#pragma once

#include "reference/forest.hpp"

namespace truestep::reference {

// The factor as a solve gets it: L off the diagonal of `F`, and 1/D.
template <class Real>
struct MassFactor {
  Forest forest;
  Vector<Real> F, inverse_D;

  // L⁻ᵀy.
  [[nodiscard]] Vector<Real> upwards(Vector<Real> y) const {
    for (Index i = y.size() - 1; i >= 0; --i) {
      for (Index j = forest.parent[i]; j >= 0 && y[i] != 0; j = forest.parent[j]) y[j] -= F[forest.slot(i, j)] * y[i];
    }
    return y;
  }

  // L⁻¹D⁻¹z.
  [[nodiscard]] Vector<Real> downwards(Vector<Real> z) const {
    for (Index i = 0; i < z.size(); ++i) {
      z[i] *= inverse_D[i];
      for (Index j = forest.parent[i]; j >= 0; j = forest.parent[j]) {
        if (z[j] != 0) z[i] -= F[forest.slot(i, j)] * z[j];
      }
    }
    return z;
  }

  [[nodiscard]] Vector<Real> solve(const Vector<Real>& y) const { return downwards(upwards(y)); }

  [[nodiscard]] Vector<Real> times_L(const Vector<Real>& x) const {
    Vector<Real> y = x;
    for (Index i = 0; i < x.size(); ++i) {
      for (Index j = forest.parent[i]; j >= 0; j = forest.parent[j]) y[i] += F[forest.slot(i, j)] * x[j];
    }
    return y;
  }

  [[nodiscard]] Vector<Real> times_L_transposed(const Vector<Real>& x) const {
    Vector<Real> y = x;
    for (Index i = 0; i < x.size(); ++i) {
      for (Index j = forest.parent[i]; j >= 0; j = forest.parent[j]) y[j] += F[forest.slot(i, j)] * x[i];
    }
    return y;
  }

  [[nodiscard]] Vector<Real> times_M(const Vector<Real>& x) const {
    return times_L_transposed(times_L(x).cwiseQuotient(inverse_D));
  }
  [[nodiscard]] MassFactor magnitudes() const { return {forest, F.cwiseAbs(), inverse_D.cwiseAbs()}; }
};

}  // namespace truestep::reference
