// The matrix M − h·∂force/∂v that an implicit step solves with.
#pragma once

#include "gpu/common/actuators.hpp"
#include "gpu/integrate/problem.hpp"

namespace truestep::gpu::integrate {

// A force that is clamped does not change with the velocity.
SIMT_DEVICE bool is_at_own_limit(const Problem& p, int w, int id) {
  const float force = p.actuator_force[w][id];
  const float* range = p.m.actuator_forcerange + 2 * id;
  return p.m.actuator_forcelimited[id] != 0 && (force <= range[0] || force >= range[1]);
}

SIMT_DEVICE bool is_joint_saturated(const Problem& p, int w, int joint) {
  const DeviceModel& m = p.m;
  if (!m.follows(rule::clamped_joint_slope) || m.jnt_actfrclimited[joint] == 0) return false;
  const float total = p.qfrc_actuator[w][m.jnt_dofadr[joint]];
  return !(total > m.jnt_actfrcrange[2 * joint] && total < m.jnt_actfrcrange[2 * joint + 1]);
}

// The control at which an actuator is differentiated.
SIMT_DEVICE float control_of_slope(const Problem& p, int w, int id) {
  const DeviceModel& m = p.m;
  const float control = p.ctrl[w][id];
  return m.follows(rule::clamped_control_slope) ? within(control, m.actuator_ctrllimited, m.actuator_ctrlrange, id)
                                                : control;
}

// Entry (i, j) of the matrix, given M's, with the linear damping and the actuators of a model without transmissions.
SIMT_DEVICE float implicit_entry(const Problem& p, int w, int i, int j, float inertia) {
  const DeviceModel& m = p.m;
  const int joint = m.dof_jntid[i];
  float resistance = i == j && !planted(Fault::lost_damping) ? m.dof_damping[i] : 0;
  const bool driven =
      *m.opt_integrator != integrator::euler && m.dof_jntid[j] == joint && m.nu > 0 && !is_joint_saturated(p, w, joint);
  SIMT_NO_UNROLL
  for (int place = m.actuator_start[joint]; driven && place < m.actuator_start[joint + 1]; ++place) {
    const int id = m.actuators[place];
    if (is_at_own_limit(p, w, id)) continue;
    float slope = m.actuator_biastype[id] == affine ? m.actuator_biasprm[10 * id + 2] : 0;
    if (m.actuator_gaintype[id] == affine)
      slope = multiply_add(m.actuator_gainprm[10 * id + 2], control_of_slope(p, w, id), slope);
    const int first = 6 * id - m.jnt_dofadr[joint];
    resistance = multiply_add(-slope * m.actuator_gear[first + i], m.actuator_gear[first + j], resistance);
  }
  return multiply_add(*m.opt_timestep, resistance, inertia);
}

SIMT_DEVICE float total_force(const Problem& p, int w, int dof) {
  return p.qfrc_smooth[w][dof] + p.qfrc_constraint[w][dof];
}

struct ImplicitRows {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    for (int slot = p.forest.row_start[dof]; slot <= p.forest.diagonal(dof); ++slot)
      p.A[w][slot] = implicit_entry(p, w, dof, p.forest.column[slot], p.M[w][slot]);
    p.force[w][dof] = total_force(p, w, dof);
  }
};

inline bool has_lone_bodies(const Model<float>& host) {
  for (int tree = 0; tree < host.ntree; ++tree) {
    if (is_lone_body(host, tree)) return true;
  }
  return false;
}

struct LoneBodies {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.ntree; }
  SIMT_DEVICE static void run(const Problem& p, int w, int tree) {
    const DeviceModel& m = p.m;
    if (!is_lone_body(m, tree)) return;
    const int first = m.tree_dofadr[tree];
    float A[6][7];
    fill(p, w, first, A);
    SIMT_UNROLL
    for (int k = 0; k < 5; ++k) {
      SIMT_UNROLL
      for (int i = k + 1; i < 6; ++i) {
        const float multiplier = A[i][k] / A[k][k];
        for (int j = k + 1; j < 7; ++j) A[i][j] = multiply_add(-multiplier, A[k][j], A[i][j]);
      }
    }
    SIMT_UNROLL
    for (int i = 5; i >= 0; --i) {
      for (int j = i + 1; j < 6; ++j) A[i][6] = multiply_add(-A[i][j], A[j][6], A[i][6]);
      p.qacc_step[w][first + i] = A[i][6] /= A[i][i];
    }
  }

 private:
  // The last column is the force. The bias force does not depend on the linear velocity.
  SIMT_DEVICE static void fill(const Problem& p, int w, int first, float (&A)[6][7]) {
    const auto S = [&](int k) { return load_spatial(p.cdof[w].row(first + k)); };
    const int root = p.m.dof_bodyid[first];
    Inertia I = load_inertia(p.cinert[w].row(root));
    for (int body = root + 1; body < p.m.body_end[root] && p.m.follows(rule::gyroscopic_children); ++body)
      I = I + load_inertia(p.cinert[w].row(body));
    Spatial spin{};
    for (int k = 3; k < 6; ++k) spin = spin.plus(S(k), p.qvel[w][first + k]);
    // Only the entries of a joint without actuators are so plain, but that is nearly every free joint.
    const int joint = p.m.dof_jntid[first];
    const bool plain = p.blocks.columns == 0 && p.m.actuator_start[joint] == p.m.actuator_start[joint + 1];
    SIMT_UNROLL
    for (int j = 0; j < 6; ++j) {
      const Spatial change = j < 3 ? Spatial{} : S(j).cross_force(I * spin) + spin.cross_force(I * S(j));
      SIMT_UNROLL
      for (int i = 0; i < 6; ++i) {
        const int row = first + (i > j ? i : j);
        const int back = i > j ? i - j : j - i;
        const float inertia = back <= p.forest.depth(row) ? p.M[w][p.forest.diagonal(row) - back] : 0;
        const float damping = i == j && !planted(Fault::lost_damping) ? p.m.dof_damping[row] : 0;
        const float entry = plain ? multiply_add(*p.m.opt_timestep, damping, inertia)
                                  : any_entry(p, w, first + i, first + j, j, inertia);
        A[i][j] = multiply_add(*p.m.opt_timestep, dot(S(i), change), entry);
      }
      A[j][6] = total_force(p, w, first + j);
    }
  }

  SIMT_DEVICE static float any_entry(const Problem& p, int w, int row, int dof, int column, float inertia) {
    return p.blocks.columns > 0 ? p.blocks[w](row, column) : implicit_entry(p, w, row, dof, inertia);
  }
};

}  // namespace truestep::gpu::integrate
