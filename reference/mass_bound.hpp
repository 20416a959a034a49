// The errors of correct kernels that factor M or solve with its factor. They hold in any order of summation.
#pragma once

#include "reference/mass_solve.hpp"

namespace truestep::reference {

// LᵀDL of a computed factor, and how far it may be from M: both in the sparse layout, and only on one tree's entries.
struct Rebuilt {
  Vector<Wide> M, bound;
};

Rebuilt rebuild_tree(const Forest& forest, const Tree& tree, const Vector<Wide>& F, const Vector<Wide>& M,
                     const Rounding& rounding);

// |LᵀDL x − y| of a computed x.
Vector<Wide> mass_residual_bound(const MassFactor<Wide>& factor, const Vector<Wide>& x, const Rounding& rounding);

// Each entry of J M⁻¹Jᵀ.
Matrix<Wide> dual_matrix_bound(const MassFactor<Wide>& factor, const Matrix<Wide>& J, const Rounding& rounding);

// Each entry of A x + c. A product with an exact zero is exact, so only the others count.
Vector<Wide> product_bound(const Matrix<Wide>& A, const Vector<Wide>& x, const Vector<Wide>& c,
                           const Rounding& rounding);

}  // namespace truestep::reference
