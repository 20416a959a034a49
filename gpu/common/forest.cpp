#include "gpu/common/forest.hpp"

#include <algorithm>

#include "truestep/contract.hpp"

namespace truestep::gpu {

ForestTables::ForestTables(Call& call) {
  const auto parent = call.constant("dof_parentid");
  const auto simple = call.constant("dof_simplenum", Call::optional);
  const auto n = static_cast<int>(parent.size());
  for (int dof = 0; dof < n; ++dof) {
    if (parent[dof] < 0) tree_start_.push_back(dof);
    tree_of_.push_back(static_cast<int>(tree_start_.size()) - 1);
    subtree_end_.push_back(dof + 1);
    if (parent[dof] >= 0 && (simple.empty() || simple[dof] == 0)) {
      for (int slot = row_start_[parent[dof]]; slot < row_start_[parent[dof] + 1]; ++slot) {
        const int ancestor = column_[slot];
        column_.push_back(ancestor);
        subtree_end_[ancestor] = dof + 1;
      }
    }
    column_.push_back(dof);
    row_start_.push_back(static_cast<int>(column_.size()));
  }
  const auto trees = static_cast<int>(tree_start_.size());
  tree_start_.push_back(n);
  host = {n, trees, row_start_.data(), column_.data(), subtree_end_.data(), tree_of_.data(), tree_start_.data()};
  for (int tree = 0; tree < trees; ++tree) {
    const bool has_block = !host.is_diagonal(tree) && host.size(tree) <= dense_tree_limit;
    block_start_.push_back(block_start_.back() + (has_block ? host.size(tree) * host.size(tree) : 0));
  }
  host.block_start = block_start_.data();
  device = {n,
            trees,
            call.table(row_start_),
            call.table(column_),
            call.table(subtree_end_),
            call.table(tree_of_),
            call.table(tree_start_),
            call.table(block_start_)};
}

TreeList ForestTables::list(Call& call, const std::function<bool(int)>& wanted) const {
  std::vector<std::int32_t> trees;
  int largest = 0;
  for (int tree = 0; tree < host.trees; ++tree) {
    if (!wanted(tree)) continue;
    trees.push_back(tree);
    largest = std::max(largest, host.size(tree));
  }
  return {static_cast<int>(trees.size()), largest, call.table(trees)};
}

void append_levels(const Forest& forest, int first, int end, std::vector<std::int32_t>& start,
                   std::vector<std::int32_t>& dofs) {
  const std::size_t total = dofs.size() + end - first;
  for (int depth = 0; dofs.size() < total; ++depth) {
    start.push_back(static_cast<int>(dofs.size()));
    for (int dof = first; dof < end; ++dof) {
      if (forest.depth(dof) == depth) dofs.push_back(dof);
    }
  }
}

ForestLevels::ForestLevels(Call& call) {
  const Forest& forest = call.prepared<ForestTables>().host;
  std::vector<std::int32_t> dofs;
  append_levels(forest, 0, forest.dofs, start, dofs);
  start.push_back(forest.dofs);
  device = {static_cast<int>(start.size()) - 1, call.table(start), call.table(dofs)};
}

}  // namespace truestep::gpu
