// The Newton Hessian of the constraint solver.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "reference/scalar.hpp"
#include "truestep/contract.hpp"

namespace truestep::reference {

// The symmetric weight of the rows of one elliptic contact in the cone state.
template <class Real>
struct ConeBlock {
  Index first_row;
  Matrix<Real> W;
};

// M is nv × nv, J is nefc × nv, and D > 0 is each row's inverse regulariser.
template <class Real>
struct HessianInput {
  Matrix<Real> M, J;
  Vector<Real> D;
  std::vector<std::int32_t> state;
  std::vector<ConeBlock<Real>> cones{};
};

// H += weight·J[a]ᵀJ[b] on the lower triangle. Passing over zeros only saves time.
template <class Real>
void add_outer_product(Matrix<Real>& H, const Real& weight, const Matrix<Real>& J, Index a, Index b) {
  std::vector<Index> columns;
  for (Index j = 0; j < J.cols(); ++j) {
    if (J(b, j) != 0) columns.push_back(j);
  }
  for (Index i = 0; i < J.cols(); ++i) {
    if (J(a, i) == 0) continue;
    const Real weighted = weight * J(a, i);
    for (auto j = columns.begin(); j != columns.end() && *j <= i; ++j) H(i, *j) += weighted * J(b, *j);
  }
}

// H = M + JᵀWJ, where W is D on rows in the quadratic zone, a block on each cone, and 0 elsewhere.
template <class Real>
Matrix<Real> hessian(const HessianInput<Real>& in) {
  Matrix<Real> H = in.M;
  for (Index row = 0; row < in.J.rows(); ++row) {
    if (in.state[row] == zone::quadratic) add_outer_product(H, in.D[row], in.J, row, row);
  }
  for (const auto& [first, W] : in.cones) {
    for (Index a = 0; a < W.rows(); ++a) {
      for (Index b = 0; b < W.cols(); ++b) add_outer_product(H, W(a, b), in.J, first + a, first + b);
    }
  }
  return H.template selfadjointView<Eigen::Lower>();
}

}  // namespace truestep::reference
