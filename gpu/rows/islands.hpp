// Joins the trees that touch, are tied by an equality or fell asleep together, and wakes all of an island or none.
#pragma once

#include "gpu/common/teams.hpp"
#include "gpu/rows/problem.hpp"

namespace truestep::gpu::rows {

// A mocap body may move at any time, so it wakes the islands that it touches or is tied to.
SIMT_DEVICE void wake_by_mocap(const Problem& p, int w) {
  const DeviceModel& m = p.m;
  const Vector<std::int32_t> island = p.tree_island[w];
  const auto wake = [&](int a, int b) {
    if (m.body_mocapid[m.body_rootid[a]] >= 0 && m.body_treeid[b] >= 0) p.awake[w][island[m.body_treeid[b]]] = 1;
    if (m.body_mocapid[m.body_rootid[b]] >= 0 && m.body_treeid[a] >= 0) p.awake[w][island[m.body_treeid[a]]] = 1;
  };
  for (int id = 0; id < m.neq; ++id) {
    if (m.eq_active0[id] != 0 && m.eq_type[id] <= equality_type::weld) wake(m.operand(id, 0), m.operand(id, 1));
  }
  for (int id = 0; id < p.contacts(w); ++id) wake(p.body_of(w, id, 0), p.body_of(w, id, 1));
}

// By one thread. A tree's entry leads to a lower tree of its island, and at last to the least. `first_row` has the two
// trees of each contact.
SIMT_DEVICE void join_trees(const Problem& p, int w) {
  const DeviceModel& m = p.m;
  const Vector<std::int32_t> island = p.tree_island[w];
  const auto least = [&](int tree) {
    while (island[tree] != tree) tree = island[tree];
    return tree;
  };
  const auto join = [&](int a, int b) {
    if (a < 0 || b < 0 || a == b) return;
    const int first = least(a);
    const int second = least(b);
    island[first] = island[second] = smaller(first, second);
  };
  for (int tree = 0; tree < m.ntree; ++tree) {
    island[tree] = tree;
    p.awake[w][tree] = 0;
  }
  for (int tree = 0; tree < m.ntree; ++tree) join(tree, p.tree_asleep[w][tree]);
  for (int id = 0; id < m.neq; ++id) {
    if (m.eq_active0[id] != 0) join(p.operand_tree(id, 0), p.operand_tree(id, 1));
  }
  const int contacts = m.ntree > 1 && !planted(Fault::heavy_sleeper) ? p.contacts(w) : 0;
  SIMT_UNROLL_4
  for (int id = 0, last = 0; id < contacts; ++id) {
    const int trees = p.first_row[w][id];
    if (trees != last) join(trees >> 16, trees & 0xFFFF);
    last = trees;
  }
  for (int tree = 0; tree < m.ntree; ++tree) {
    island[tree] = least(tree);
    bool stirs = p.tree_asleep[w][tree] < 0 || p.applied.push(m, w, tree);
    for (int k = 0; k < m.tree_dofnum[tree] && !stirs; ++k) stirs = p.qvel[w][m.tree_dofadr[tree] + k] != 0;
    if (stirs) p.awake[w][island[tree]] = 1;
  }
  bool any_asleep = false;
  for (int tree = 0; tree < m.ntree; ++tree) any_asleep = any_asleep || p.awake[w][island[tree]] == 0;
  if (!any_asleep) return;
  wake_by_mocap(p, w);
  for (int tree = 0; tree < m.ntree; ++tree) {
    if (p.awake[w][island[tree]] == 0) island[tree] = -1;
  }
}

template <class Team>
SIMT_DEVICE void find_islands(const Problem& p, int w) {
  for_own<Team>(p.m.ntree > 1 ? p.contacts(w) : 0, [&](int id) {
    const int a = p.m.body_treeid[p.body_of(w, id, 0)];
    const int b = p.m.body_treeid[p.body_of(w, id, 1)];
    p.first_row[w][id] = a < 0 || b < 0 ? 0 : a << 16 | b;
  });
  Team::sync();
  if (Team::lane() == 0) join_trees(p, w);
  Team::sync();
}

}  // namespace truestep::gpu::rows
