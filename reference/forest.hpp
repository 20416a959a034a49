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

}  // namespace truestep::reference
