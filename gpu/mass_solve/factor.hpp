// x ← M⁻¹x from the sparse factor, for every stage that needs it.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu::mass_solve {

struct WorldFactor {
  Forest forest;
  Vector<const float> qLD, qLDiagInv;

  // Each of these finishes one unknown of a substitution, subtracting its terms in ascending order.
  SIMT_DEVICE void subtract_descendants(const Vector<float>& x, int i) const {
    const int depth = forest.depth(i);
    float rest = x[i];
    for (int k = i + 1; k < forest.subtree_end[i]; ++k)
      rest = multiply_add(-qLD[forest.row_start[k] + depth], x[k], rest);
    x[i] = rest;
  }

  // Scales by 1/D first.
  SIMT_DEVICE void subtract_ancestors(const Vector<float>& x, int i) const {
    float rest = x[i] * qLDiagInv[i];
    for (int slot = forest.row_start[i]; slot < forest.diagonal(i); ++slot)
      rest = multiply_add(-qLD[slot], x[forest.column[slot]], rest);
    x[i] = rest;
  }

  SIMT_DEVICE void solve_tree(const Vector<float>& x, int tree) const {
    for (int i = forest.tree_start[tree + 1] - 1; i >= forest.tree_start[tree]; --i) subtract_descendants(x, i);
    for (int i = forest.tree_start[tree]; i < forest.tree_start[tree + 1]; ++i) subtract_ancestors(x, i);
  }

  // A tree for each lane. The caller places the barriers.
  template <class Team>
  SIMT_DEVICE void solve(const Vector<float>& x) const {
    for (int tree = Team::lane(); tree < forest.trees; tree += Team::width()) solve_tree(x, tree);
  }
};

struct Factor {
  Forest forest;
  Vectors<const float> qLD, qLDiagInv;

  explicit Factor(Call& call)
      : forest(call.prepared<ForestTables>().device),
        qLD(call.vectors<const float>("qLD")),
        qLDiagInv(call.vectors<const float>("qLDiagInv")) {}

  SIMT_DEVICE WorldFactor operator[](int world) const { return {forest, qLD[world], qLDiagInv[world]}; }
};

}  // namespace truestep::gpu::mass_solve
