// The loops for M and the smooth forces. Each gathers over a chain of ancestors or over a subtree, so none recurses.
#pragma once

#include "gpu/dynamics/problem.hpp"

namespace truestep::gpu::dynamics {

struct Composites {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    if (p.m.body_dofnum[body] == 0) return;
    Inertia sum{};
    for (int k = p.m.body_end[body] - 1; k >= body; --k) sum = sum + load_inertia(p.cinert[w].row(k));
    store(p.crb[w].row(body), sum);
  }
};

struct MassRows {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    const Spatial push = load_inertia(p.crb[w].row(p.m.dof_bodyid[dof])) * p.axis(w, dof);
    const int diagonal = p.forest.diagonal(dof);
    for (int slot = p.forest.row_start[dof]; slot < diagonal; ++slot)
      p.M[w][slot] = dot(p.axis(w, p.forest.column[slot]), push);
    const float armature = planted(Fault::lost_armature) ? 0 : p.m.dof_armature[dof];
    p.M[w][diagonal] = p.m.dof_simplenum[dof] > 0 ? p.m.dof_M0[dof] : dot(p.axis(w, dof), push) + armature;
  }
};

// Σ axes[dof]·qvel[dof], over a dof and its ancestors.
SIMT_DEVICE Spatial along_chain(const Problem& p, int w, const Matrices<float>& axes, int dof) {
  Spatial sum{};
  for (; dof >= 0; dof = p.m.dof_parentid[dof]) sum = sum.plus(load_spatial(axes[w].row(dof)), p.qvel[w][dof]);
  return sum;
}

struct AxisRates {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    // The three dofs of a ball, or of either half of a free joint, do not turn each other.
    const int first = planted(Fault::chained_ball) ? dof : dof - (dof - p.m.jnt_dofadr[p.m.dof_jntid[dof]]) % 3;
    store(p.cdof_dot[w].row(dof), along_chain(p, w, p.cdof, p.m.dof_parentid[first]).cross_motion(p.axis(w, dof)));
  }
};

struct BodyForces {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    const Spatial velocity = along_chain(p, w, p.cdof, p.m.body_last_dof[body]);
    const Spatial acceleration =
        along_chain(p, w, p.cdof_dot, p.m.body_last_dof[body]) + Spatial{{}, -load_vec3(p.m.opt_gravity)};
    const Inertia I = load_inertia(p.cinert[w].row(body));
    store(p.cvel[w].row(body), velocity);
    store(p.body_force[w].row(body), I * acceleration + velocity.cross_force(I * velocity));
  }
};

struct Actuators {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nu; }
  SIMT_DEVICE static void run(const Problem& p, int w, int id) {
    const DeviceModel& m = p.m;
    const int joint = m.actuator_trnid[2 * id];
    const float* gear = m.actuator_gear + 6 * id;
    const Vector<const float> q = p.qpos[w].from(m.jnt_qposadr[joint]);
    const bool ball = m.jnt_type[joint] == joint_type::ball;
    Vec3 state{1, m.turns_freely(joint) ? 0 : gear[0] * q[0], 0};
    if (ball) state.y = dot(load_vec3(gear), unit(load_quat(q)).logarithm());
    for (int k = 0; k < m.dofs_of(joint); ++k)
      state.z = multiply_add(gear[k], p.qvel[w][m.jnt_dofadr[joint] + k], state.z);

    const Vec3 G = load_vec3(m.actuator_gainprm, 10 * id);
    const Vec3 B = load_vec3(m.actuator_biasprm, 10 * id);
    const bool varying = m.actuator_gaintype[id] == affine;
    const bool biased = m.actuator_biastype[id] == affine;
    float x = p.ctrl[w][id];
    if (m.actuator_ctrllimited[id] != 0) x = clamped(x, m.actuator_ctrlrange[2 * id], m.actuator_ctrlrange[2 * id + 1]);
    if (const float period = 2 * pi * length(load_vec3(gear)); ball && !varying && biased && G.x == -B.y && period > 0)
      x = multiply_add(-period, static_cast<float>(nearest_integer((x - state.y) / period)), x);
    const float force = multiply_add(varying ? dot(G, state) : G.x, x, biased ? dot(B, state) : 0);
    const float* range = m.actuator_forcerange + 2 * id;
    p.actuator_force[w][id] = m.actuator_forcelimited[id] != 0 ? clamped(force, range[0], range[1]) : force;
  }
};

struct DofForces {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    const int body = p.m.dof_bodyid[dof];
    Spatial load{};
    for (int k = p.m.body_end[body] - 1; k >= body; --k) load = load + load_spatial(p.body_force[w].row(k));
    const float bias = p.qfrc_bias[w][dof] = dot(p.axis(w, dof), load);
    const float passive = p.qfrc_passive[w][dof] = passive_force(p, w, dof);
    const float driven = p.qfrc_actuator[w][dof] = actuation(p, w, dof);
    p.qfrc_smooth[w][dof] = passive - bias + driven + applied_force(p, w, dof);
  }

 private:
  SIMT_DEVICE static float passive_force(const Problem& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    const int k = dof - m.jnt_dofadr[joint];
    const int straight = m.straight_dofs(joint);
    const int q = m.jnt_qposadr[joint] + smaller(k, straight);
    float stretch = 0;
    if (k < straight) {
      stretch = p.qpos[w][q] - m.qpos_spring[q];
    } else if (m.jnt_stiffness[joint] != 0) {
      stretch = (load_quat(m.qpos_spring, q).conjugate() * unit(load_quat(p.qpos[w], q))).logarithm()[k - straight];
    }
    return -multiply_add(m.jnt_stiffness[joint], stretch, m.dof_damping[dof] * p.qvel[w][dof]);
  }

  SIMT_DEVICE static float actuation(const Problem& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    float sum = 0;
    for (int place = m.actuator_start[joint]; place < m.actuator_start[joint + 1]; ++place) {
      const int id = m.actuators[place];
      sum = multiply_add(m.actuator_gear[6 * id + dof - m.jnt_dofadr[joint]], p.actuator_force[w][id], sum);
    }
    if (m.jnt_actfrclimited[joint] == 0 || m.turns_freely(joint)) return sum;
    return clamped(sum, m.jnt_actfrcrange[2 * joint], m.jnt_actfrcrange[2 * joint + 1]);
  }

  SIMT_DEVICE static float applied_force(const Problem& p, int w, int dof) {
    float sum = p.applied.on_dofs.data != nullptr ? p.applied.on_dofs[w][dof] : 0;
    if (p.applied.on_bodies.data == nullptr) return sum;
    const Spatial S = p.axis(w, dof);
    for (int body = p.m.dof_bodyid[dof]; body < p.m.body_end[p.m.dof_bodyid[dof]]; ++body) {
      const Vector<const float> wrench = p.applied.on_bodies[w].row(body);
      sum += dot(S.at(load_vec3(p.xipos[w].row(body)) - p.centre(w, body)), load_vec3(wrench)) +
             dot(S.angular, load_vec3(wrench, 3));
    }
    return sum;
  }
};

}  // namespace truestep::gpu::dynamics
