// From the rows' forces back to the dofs: Jᵀf, and a = a₀ + M⁻¹Jᵀf.
#pragma once

#include "reference/constraints.hpp"
#include "reference/mass_solve.hpp"

namespace truestep::reference {

template <class Real>
struct Primal {
  Vector<Real> qfrc_constraint, qacc;
};

template <class Real>
Primal<Real> dual_finish(const MassFactor<Real>& factor, const ListedMatrix<Real>& J, const Vector<Real>& qacc_smooth,
                         const Vector<Real>& force) {
  const Vector<Real> constraint = J.transposed_times(force);
  return {constraint, qacc_smooth + factor.solve(constraint)};
}

}  // namespace truestep::reference
