// Which trees sleep. tree_asleep counts up from −11 to −1 while a tree is at rest, and then holds its island's least
// tree.
#pragma once

#include "reference/islands.hpp"
#include "reference/step/equalities.hpp"

namespace truestep::reference {

// −1 for one that does not move. The trees of a tendon never sleep, so its equality joins none.
inline std::array<int, 2> trees_of_equality(const StepModel& m, int id) {
  if (m.eq_type[id] == equality_type::tendon) return {-1, -1};
  std::array<int, 2> trees = operands_of(m, id);
  for (int& one : trees) {
    if (one >= 0) one = m.eq_type[id] == equality_type::joint ? m.dof_treeid[m.jnt_dofadr[one]] : m.body_treeid[one];
  }
  return trees;
}

template <class Real>
bool any_is_not_zero(const Column<Real>& values, int first, int count) {
  for (int i = first; i < first + count && !values.empty(); ++i) {
    if (static_cast<double>(values[i]) != 0) return true;
  }
  return false;
}

template <class Real>
bool is_pushed(const StepModel& m, StepData<Real>& data, int tree) {
  return any_is_not_zero(data.input("qfrc_applied"), m.tree_dofadr[tree], m.tree_dofnum[tree]) ||
         any_is_not_zero(data.input("xfrc_applied"), 6 * m.tree_bodyadr[tree], 6 * m.tree_bodynum[tree]);
}

// tree_island: the least tree that contacts, equalities and a shared sleep join to each tree, or −1 if all of them
// sleep.
template <class Real>
std::vector<std::int32_t> wake_islands(const StepModel& m, StepData<Real>& data, int contacts) {
  const std::vector<std::int32_t>& asleep = data.integers["tree_asleep"];
  const std::vector<std::int32_t>& geoms = data.integers["contact_geom"];
  Islands islands(m.ntree);
  const auto join = [&](int a, int b) {
    if (a >= 0 && b >= 0) islands.join(a, b);
  };
  for (int tree = 0; tree < m.ntree; ++tree) join(tree, asleep[tree]);
  for (int id = 0; id < m.neq; ++id) {
    if (m.eq_active0[id] != 0) std::apply(join, trees_of_equality(m, id));
  }
  for (int id = 0; id < contacts; ++id)
    join(m.body_treeid[m.geom_bodyid[geoms[2 * id]]], m.body_treeid[m.geom_bodyid[geoms[2 * id + 1]]]);
  std::vector<bool> awake(m.ntree);
  // A mocap body may move at any time.
  const auto wake_by_mocap = [&](int a, int b) {
    for (const auto& [mover, body] : {std::pair(a, b), std::pair(b, a)}) {
      if (m.body_mocapid[m.body_rootid[mover]] >= 0 && m.body_treeid[body] >= 0)
        awake[islands.of(m.body_treeid[body])] = true;
    }
  };
  for (int id = 0; id < m.neq; ++id) {
    if (m.eq_active0[id] != 0 && m.eq_type[id] <= equality_type::weld) std::apply(wake_by_mocap, operands_of(m, id));
  }
  for (int id = 0; id < contacts; ++id) wake_by_mocap(m.geom_bodyid[geoms[2 * id]], m.geom_bodyid[geoms[2 * id + 1]]);
  for (int tree = 0; tree < m.ntree; ++tree) {
    if (asleep[tree] < 0 || is_pushed(m, data, tree) ||
        any_is_not_zero(data.input("qvel"), m.tree_dofadr[tree], m.tree_dofnum[tree]))
      awake[islands.of(tree)] = true;
  }
  std::vector<std::int32_t> island(m.ntree);
  for (int tree = 0; tree < m.ntree; ++tree) island[tree] = awake[islands.of(tree)] ? islands.of(tree) : -1;
  return island;
}

// tree_asleep after the step.
template <class Real>
std::vector<std::int32_t> count_rest(const StepModel& m, StepData<Real>& data) {
  const std::vector<std::int32_t>& island = data.integers["tree_island"];
  std::vector<std::int32_t> asleep = data.integers["tree_asleep"];
  std::vector<bool> restless(m.ntree);
  for (int tree = 0; tree < m.ntree; ++tree) {
    if (island[tree] < 0) continue;
    Real speed = 0;
    for (int k = 0, dof = m.tree_dofadr[tree]; k < m.tree_dofnum[tree]; ++k, ++dof)
      speed = larger(speed, Real(Real(m.dof_length[dof]) * magnitude(data.input("qvel")[dof])));
    // Under a tolerance of 0 a tree rests if it stands exactly still.
    const bool rests = m.tree_may_sleep[tree] != 0 && !is_pushed(m, data, tree) &&
                       (static_cast<double>(speed) == 0 ||
                        is_less(speed, Real(*m.opt_sleep_tolerance), "a speed against the tolerance of sleep"));
    asleep[tree] = rests ? std::min((asleep[tree] < 0 ? asleep[tree] : fully_awake) + 1, -1) : fully_awake;
    if (asleep[tree] < -1) restless[island[tree]] = true;
  }
  for (int tree = 0; tree < m.ntree; ++tree) {
    if (island[tree] >= 0 && !restless[island[tree]]) asleep[tree] = island[tree];
  }
  return asleep;
}

}  // namespace truestep::reference
