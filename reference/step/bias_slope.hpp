// How the bias force changes with the velocity. Each function adds h times that to the block of one tree.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

// One tree's block of the matrix that the step solves with, by rows.
template <class Real>
using Block = std::vector<std::vector<Real>>;

// Of a lone free body. The bias force is quadratic in the velocity, so a central difference gives its derivative
// exactly.
template <class Real>
void add_gyroscopic(const StepModel& m, StepData<Real>& data, int tree, Block<Real>& A) {
  const int first = m.tree_dofadr[tree];
  const auto S = [&](int k) { return data.input("cdof").spatial(first + k); };
  // The bodies of a tree have their inertias about one point, and here they have one velocity too.
  auto I = data.input("cinert").template tuple<10>(m.tree_bodyadr[tree]);
  for (int child = 1; child < m.tree_bodynum[tree] && follows(m, rule::gyroscopic_children); ++child)
    I = I + data.input("cinert").template tuple<10>(m.tree_bodyadr[tree] + child);
  const auto force_with = [&](int changed, int change) {
    std::array<Spatial<Real>, 2> parts;  // of translation and of rotation
    for (int k = 0; k < 6; ++k)
      parts[k / 3] = parts[k / 3] + S(k) * (data.input("qvel")[first + k] + Real(k == changed ? change : 0));
    const Spatial<Real> V = parts[0] + parts[1];
    return momentum(I, parts[0].cross_motion(parts[1])) + V.cross_force(momentum(I, V));
  };
  for (int j = 0; j < 6; ++j) {
    const Spatial<Real> change = force_with(j, 1) + force_with(j, -1) * Real(-1);
    for (int i = 0; i < 6; ++i) A[i][j] += Real(*m.opt_timestep / 2) * dot(S(i), change);
  }
}

// Of any tree. The velocity of dof j adds Sⱼ to the velocity V of each body that it moves. To the acceleration it adds
// Ṡⱼ + Sⱼ × W, where W is the part of V from the dofs after j. The three dofs of a ball do not turn each other.
template <class Real>
void add_bias_slope(const StepModel& m, StepData<Real>& data, int tree, Block<Real>& A) {
  const auto cdof = data.input("cdof");
  const int first = m.tree_dofadr[tree];
  const auto end_of_group = [&](int dof) {
    const int joint = m.dof_jntid[dof];
    return m.jnt_type[joint] >= joint_type::slide ? dof : dof + 2 - (dof - m.jnt_dofadr[joint]) % 3;
  };
  for (int body = m.tree_bodyadr[tree]; body < m.tree_bodyadr[tree] + m.tree_bodynum[tree]; ++body) {
    const Inertia<Real> I = data.input("cinert").template tuple<10>(body);
    const Spatial<Real> V = data.input("cvel").spatial(body);
    for (int j = last_dof(m, body); j >= 0; j = m.dof_parentid[j]) {
      const Spatial<Real> S = cdof.spatial(j);
      Spatial<Real> later;
      for (int k = last_dof(m, body); k > end_of_group(j); k = m.dof_parentid[k])
        later = later + cdof.spatial(k) * data.input("qvel")[k];
      const Spatial<Real> change = momentum(I, data.input("cdof_dot").spatial(j) + S.cross_motion(later)) +
                                   S.cross_force(momentum(I, V)) + V.cross_force(momentum(I, S));
      for (int i = last_dof(m, body); i >= 0; i = m.dof_parentid[i])
        A[i - first][j - first] += Real(*m.opt_timestep) * dot(cdof.spatial(i), change);
    }
  }
}

}  // namespace truestep::reference
