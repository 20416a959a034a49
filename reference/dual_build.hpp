// The dual problem: A = J M⁻¹Jᵀ and b = J a₀ − aref.
#pragma once

#include "reference/constraints.hpp"
#include "reference/mass_solve.hpp"

namespace truestep::reference {

template <class Real>
struct Dual {
  Matrix<Real> A;
  Vector<Real> b;
};

template <class Real>
Dual<Real> dual_build(const MassFactor<Real>& factor, const ListedMatrix<Real>& J, const Vector<Real>& qacc_smooth,
                      const Vector<Real>& aref) {
  Matrix<Real> A(J.dense.rows(), J.dense.rows());
  for (Index row = 0; row < A.rows(); ++row) A.row(row) = J.times(factor.solve(J.dense.row(row)));
  return {A.template selfadjointView<Eigen::Lower>(), J.times(qacc_smooth) - aref};
}

}  // namespace truestep::reference
