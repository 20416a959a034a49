#include "reference/forest.hpp"

namespace truestep::reference {

Forest::Forest(std::span<const std::int32_t> parentid, std::span<const std::int32_t> simplenum)
    : descendants(parentid.size()) {
  for (Index i = 0; i < std::ssize(parentid); ++i) {
    if (parentid[i] < 0) trees.push_back({.first = i, .size = 0, .diagonal = true});
    parent.push_back(!simplenum.empty() && simplenum[i] > 0 ? -1 : parentid[i]);
    row_start.push_back(row_start[i] + (parent[i] < 0 ? 1 : depth(parent[i]) + 2));
    for (Index j = parent[i]; j >= 0; j = parent[j]) ++descendants[j];
    ++trees.back().size;
    trees.back().diagonal = trees.back().diagonal && parent[i] < 0;
  }
  for (Tree& tree : trees) {
    if (tree.diagonal || tree.size > dense_tree_limit) continue;
    tree.block = block_entries;
    block_entries += tree.size * tree.size;
  }
}

}  // namespace truestep::reference
