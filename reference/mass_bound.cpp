#include "reference/mass_bound.hpp"

#include <algorithm>

namespace truestep::reference {
namespace {

// The most terms of any unknown in the substitution with Lᵀ, which is never less than in that with L.
Index most_terms(const Forest& forest) {
  return *std::max_element(forest.descendants.begin(), forest.descendants.end());
}

// |L⁻¹|, which has the layout of L.
MassFactor<Wide> inverse_magnitudes(const MassFactor<Wide>& factor) {
  const Forest& forest = factor.forest;
  MassFactor<Wide> result = factor;
  for (Index i = 0; i < forest.dofs(); ++i) {
    const Vector<Wide> row = factor.upwards(Vector<Wide>::Unit(forest.dofs(), i));
    for (Index j = forest.parent[i]; j >= 0; j = forest.parent[j]) result.F[forest.slot(i, j)] = abs(row[j]);
  }
  return result;
}

}  // namespace

// Entry (i, j) adds one term for each descendant k of i. The kernel's term is G[k, i]·(1/D[k])·G[k, j], of the row
// before scaling, in two or three roundings. L shows that row times 1/D in two more for each factor, of which one
// reciprocal is shared: five in all. By Cauchy–Schwarz the terms' sizes add up to at most √(M[i, i]·M[j, j]) / (1 − γ),
// so a wrong factor widens nothing.
Rebuilt rebuild_tree(const Forest& forest, const Tree& tree, const Vector<Wide>& F, const Vector<Wide>& M,
                     const Rounding& rounding) {
  const Index start = forest.row_start[tree.first];
  const Index count = forest.row_start[tree.first + tree.size] - start;
  Rebuilt rebuilt{Vector<Wide>::Zero(count), Vector<Wide>::Zero(count)};
  Wide largest = 0;
  for (Index k = tree.first; k < tree.first + tree.size; ++k) {
    const auto L = [&](Index j) { return j == k ? 1 : F[forest.slot(k, j)]; };
    for (Index i = k; i >= 0; i = forest.parent[i]) {
      const Wide scaled = L(i) * F[forest.slot(k, k)];
      for (Index j = i; j >= 0; j = forest.parent[j]) {
        rebuilt.M[forest.slot(i, j) - start] += scaled * L(j);
        rebuilt.bound[forest.slot(i, j) - start] += abs(scaled * L(j));
      }
    }
    largest = std::max(largest, abs(M[forest.slot(k, k)]));
  }
  const Wide slack = 1 / (1 - rounding.gamma(tree.size + 5));
  for (Index i = tree.first; i < tree.first + tree.size; ++i) {
    const Index roundings = forest.descendants[i] + 5;
    for (Index j = i; j >= 0; j = forest.parent[j]) {
      Wide& bound = rebuilt.bound[forest.slot(i, j) - start];
      const Wide cap = slack * sqrt(abs(M[forest.slot(i, i)] * M[forest.slot(j, j)]));
      bound = rounding.gamma(roundings) * std::min(bound, cap) + roundings * (1 + largest) * rounding.underflow;
    }
  }
  return rebuilt;
}

// Each substitution solves a triangle within γ(c + 1) of its own, where c counts an unknown's terms. The scaling adds
// one rounding, and a kernel that divides by the D of qLD two more.
Vector<Wide> mass_residual_bound(const MassFactor<Wide>& factor, const Vector<Wide>& x, const Rounding& rounding) {
  const Index roundings = 2 * most_terms(factor.forest) + 5;
  const Vector<Wide> size = x.cwiseAbs().array() + rounding.underflow / rounding.unit;
  return (rounding.gamma(roundings) * factor.magnitudes().times_M(size)).array() + roundings * rounding.underflow;
}

// With z = L⁻ᵀJ[r] and x = L⁻¹D⁻¹z, the two substitutions change entry (r, s) by x[s]ᵀΔLᵀẑ[r] + z[s]ᵀΔL x̂[r], with
// |ΔL| ≤ γ|L|. The scaling and the last dot add multiples of |z[s]|ᵀ|L||x̂[r]| too, since |J[s]| ≤ |L|ᵀ|z[s]|. So the
// bound is γ·(v[s]ᵀ|z[r]| + |z[s]|ᵀv[r]) with v = |L||x|, once z and x are widened by their own errors, which are at
// most γ|L⁻¹||L| times themselves; twice that covers the higher orders. It also holds for Y Yᵀ with Y = J L⁻¹ D^−½.
Matrix<Wide> dual_matrix_bound(const MassFactor<Wide>& factor, const Matrix<Wide>& J, const Rounding& rounding) {
  const MassFactor<Wide> size = factor.magnitudes();
  const MassFactor<Wide> inverse = inverse_magnitudes(factor);
  const Wide solving = 2 * rounding.gamma(most_terms(factor.forest) + 2);
  Matrix<Wide> Z(J.rows(), J.cols());
  Matrix<Wide> V(J.rows(), J.cols());
  for (Index r = 0; r < J.rows(); ++r) {
    const Vector<Wide> z = factor.upwards(J.row(r));
    const Vector<Wide> x = factor.downwards(z).cwiseAbs();
    const Vector<Wide> z_error = solving * inverse.times_L_transposed(size.times_L_transposed(z.cwiseAbs()));
    Z.row(r) = z.cwiseAbs() + z_error;
    V.row(r) = size.times_L(x + inverse.times_L(z_error.cwiseProduct(size.inverse_D) + solving * size.times_L(x)));
  }
  Index terms = 0;
  Matrix<Wide> half = Matrix<Wide>::Zero(J.rows(), J.rows());
  for (Index r = 0; r < J.rows(); ++r) {
    terms = std::max(terms, (Z.row(r).array() != 0).count());
    for (Index i = 0; i < J.cols(); ++i) {
      if (Z(r, i) != 0) half.row(r) += Z(r, i) * V.col(i).transpose();
    }
  }
  const Index roundings = most_terms(factor.forest) + terms + 4;
  const Wide largest = J.size() > 0 ? (1 + J.cwiseAbs().maxCoeff()) * (1 + size.inverse_D.maxCoeff()) : 0;
  return (rounding.gamma(roundings) * (half + half.transpose())).array() + roundings * largest * rounding.underflow;
}

Vector<Wide> product_bound(const Matrix<Wide>& A, const Vector<Wide>& x, const Vector<Wide>& c,
                           const Rounding& rounding) {
  Vector<Wide> bound(A.rows());
  for (Index i = 0; i < A.rows(); ++i) {
    Wide size = abs(c[i]);
    Index roundings = 1;
    for (Index j = 0; j < A.cols(); ++j) {
      if (A(i, j) == 0 || x[j] == 0) continue;
      size += abs(A(i, j) * x[j]);
      ++roundings;
    }
    bound[i] = rounding.gamma(roundings) * size + roundings * rounding.underflow;
  }
  return bound;
}

}  // namespace truestep::reference
