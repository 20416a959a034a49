// The full implicit integrator: the slope of the bias force, and the solve with each tree's unsymmetric block.
#pragma once

#include "gpu/integrate/problem.hpp"

namespace truestep::gpu::integrate {

// A column for each dof. Its velocity adds S to that of each body that it moves, and Ṡ + S × W to the acceleration,
// where W is the velocity from the later dofs. The three dofs of a ball do not turn each other.
struct BiasSlopes {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    if (planted(Fault::explicit_bias)) return;
    const auto axis = [&](int k) { return load_spatial(p.cdof[w].row(k)); };
    const int joint = m.dof_jntid[dof];
    const int last_of_group = m.turns_freely(joint) ? dof + 2 - (dof - m.jnt_dofadr[joint]) % 3 : dof;
    const int column = dof - m.tree_dofadr[m.dof_treeid[dof]];
    const Spatial S = axis(dof);
    for (int body = m.dof_bodyid[dof]; body < m.body_end[m.dof_bodyid[dof]]; ++body) {
      Spatial later{};
      for (int k = m.body_last_dof[body]; k > last_of_group; k = m.dof_parentid[k])
        later = later.plus(axis(k), p.qvel[w][k]);
      const Inertia I = load_inertia(p.cinert[w].row(body));
      const Spatial V = load_spatial(p.cvel[w].row(body));
      const Spatial change = I * (load_spatial(p.cdof_dot[w].row(dof)) + S.cross_motion(later)) + S.cross_force(I * V) +
                             V.cross_force(I * S);
      for (int row = m.body_last_dof[body]; row >= 0; row = m.dof_parentid[row])
        p.blocks[w](row, column) = multiply_add(*m.opt_timestep, dot(axis(row), change), p.blocks[w](row, column));
    }
  }
};

// From the last dof to the first, which fills nothing in, so only the entries of ancestors are visited.
struct BlockSolves {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntree; }
  SIMT_DEVICE static void run(const Extended& p, int w, int tree) {
    const std::int32_t* parent = p.m.dof_parentid;
    const int first = p.m.tree_dofadr[tree];
    const int end = first + p.m.tree_dofnum[tree];
    const auto A = [&](int i, int j) -> float& { return p.blocks[w](i, j - first); };
    const Vector<float> y = p.force[w];
    for (int k = end - 1; k > first; --k) {
      for (int i = parent[k]; i >= 0; i = parent[i]) {
        const float multiplier = A(i, k) / A(k, k);
        for (int j = parent[k]; j >= 0; j = parent[j]) A(i, j) = multiply_add(-multiplier, A(k, j), A(i, j));
        y[i] = multiply_add(-multiplier, y[k], y[i]);
      }
    }
    for (int i = first; i < end; ++i) {
      float rest = y[i];
      for (int j = parent[i]; j >= 0; j = parent[j]) rest = multiply_add(-A(i, j), p.qacc_step[w][j], rest);
      p.qacc_step[w][i] = rest / A(i, i);
    }
  }
};

}  // namespace truestep::gpu::integrate
