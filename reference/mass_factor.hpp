// M = LᵀDL, tree by tree.
#pragma once

#include "reference/forest.hpp"

namespace truestep::reference {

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

}  // namespace truestep::reference
