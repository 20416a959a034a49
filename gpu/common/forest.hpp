// The trees of a model, and the sparse layout of M and its factor: row i holds i's ancestors, root first, and then i.
#pragma once

#include "gpu/module/call.hpp"

namespace truestep::gpu {

// On the host or on the device. The descendants of a dof are the dofs after it, up to `subtree_end`.
struct Forest {
  int dofs, trees;
  const std::int32_t *row_start, *column, *subtree_end, *tree_of, *tree_start;
  const std::int32_t* block_start;  // of each tree in qU

  [[nodiscard]] SIMT_ANYWHERE int depth(int dof) const { return row_start[dof + 1] - row_start[dof] - 1; }
  [[nodiscard]] SIMT_ANYWHERE int diagonal(int dof) const { return row_start[dof + 1] - 1; }
  // Of the entry between a dof and itself or an ancestor. It is −1 off the diagonal of a simple body.
  [[nodiscard]] SIMT_ANYWHERE int slot(int dof, int ancestor) const {
    if (ancestor == dof) return diagonal(dof);
    return depth(dof) > 0 ? row_start[dof] + depth(ancestor) : -1;
  }
  [[nodiscard]] SIMT_ANYWHERE int size(int tree) const { return tree_start[tree + 1] - tree_start[tree]; }
  [[nodiscard]] SIMT_ANYWHERE int entries(int tree) const {
    return row_start[tree_start[tree + 1]] - row_start[tree_start[tree]];
  }
  [[nodiscard]] SIMT_ANYWHERE bool is_diagonal(int tree) const { return entries(tree) == size(tree); }
};

// Some trees, by number.
struct TreeList {
  int count, largest;
  const std::int32_t* trees;
};

// Made from the constants dof_parentid and dof_simplenum, with Call::prepared.
class ForestTables {
 public:
  explicit ForestTables(Call& call);

  // Those for which `wanted` is true. For the constructor of something that is prepared.
  TreeList list(Call& call, const std::function<bool(int tree)>& wanted) const;

  Forest host, device;

 private:
  std::vector<std::int32_t> row_start_{0}, column_, subtree_end_, tree_of_, tree_start_, block_start_{0};
};

// Dofs by depth: those of level d are dofs[start[d]] up to dofs[start[d + 1]].
struct Levels {
  int count;
  const std::int32_t *start, *dofs;
};

// Appends the levels of the dofs from `first` up to `end`, without the start of the level after them.
void append_levels(const Forest& forest, int first, int end, std::vector<std::int32_t>& start,
                   std::vector<std::int32_t>& dofs);

// The levels of the whole forest, with Call::prepared.
struct ForestLevels {
  explicit ForestLevels(Call& call);

  std::vector<std::int32_t> start;
  Levels device;
};

}  // namespace truestep::gpu
