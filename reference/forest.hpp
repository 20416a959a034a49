// The sparse layout of M, and its factor M = LᵀDL, which has the same layout: D on the diagonal, and L left of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/scalar.hpp"
#include "truestep/contract.hpp"

namespace truestep::reference {

struct Tree {
  Index first, size;
  bool diagonal;
  Index block = -1;  // where its square block starts in qU, if it has one
};

// Row i holds the ancestors of i, root first, and then i. A simple dof has only its diagonal.
struct Forest {
  std::vector<Index> parent, row_start{0}, descendants;
  std::vector<Tree> trees;
  Index block_entries = 0;

  // `simplenum` may be empty.
  Forest(std::span<const std::int32_t> parentid, std::span<const std::int32_t> simplenum);

  [[nodiscard]] Index dofs() const { return std::ssize(parent); }
  [[nodiscard]] Index entries() const { return row_start.back(); }
  [[nodiscard]] Index depth(Index i) const { return row_start[i + 1] - row_start[i] - 1; }
  // Of column j in row i, where j is i or an ancestor.
  [[nodiscard]] Index slot(Index i, Index j) const { return row_start[i] + depth(j); }
};

template <class Real>
Vector<Real> to_sparse(const Forest& forest, const Matrix<Real>& M) {
  Vector<Real> sparse(forest.entries());
  for (Index i = 0; i < forest.dofs(); ++i) {
    for (Index j = i; j >= 0; j = forest.parent[j]) sparse[forest.slot(i, j)] = M(i, j);
  }
  return sparse;
}

// Both triangles of one tree's block.
template <class Real>
Matrix<Real> to_dense(const Forest& forest, const Tree& tree, const Vector<Real>& sparse) {
  Matrix<Real> M = Matrix<Real>::Zero(tree.size, tree.size);
  for (Index i = tree.first; i < tree.first + tree.size; ++i) {
    for (Index j = i; j >= 0; j = forest.parent[j]) {
      M(i - tree.first, j - tree.first) = M(j - tree.first, i - tree.first) = sparse[forest.slot(i, j)];
    }
  }
  return M;
}

// In place. Returns false, leaving the tree half done, if its block is not positive definite.
template <class Real>
bool factor_tree(const Forest& forest, const Tree& tree, Vector<Real>& F) {
  for (Index k = tree.first + tree.size - 1; k >= tree.first; --k) {
    const Real pivot = F[forest.slot(k, k)];
    if (!(pivot > 0)) return false;
    for (Index i = forest.parent[k]; i >= 0; i = forest.parent[i]) {
      const Real multiplier = F[forest.slot(k, i)] / pivot;
      for (Index j = i; j >= 0; j = forest.parent[j]) F[forest.slot(i, j)] -= multiplier * F[forest.slot(k, j)];
      F[forest.slot(k, i)] = multiplier;
    }
  }
  return true;
}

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
