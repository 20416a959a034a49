// The loops for M and the smooth forces. Each gathers over a chain of ancestors or over a subtree, so none recurses.
#pragma once

#include "gpu/common/actuators.hpp"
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

// Of a model without transmissions.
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
    float x = within(p.ctrl[w][id], m.actuator_ctrllimited, m.actuator_ctrlrange, id);
    if (ball && !varying && biased && G.x == -B.y) x = wrapped(x, state.y, 2 * pi * length(load_vec3(gear)));
    const float force = multiply_add(varying ? dot(G, state) : G.x, x, biased ? dot(B, state) : 0);
    p.actuator_force[w][id] = within(force, m.actuator_forcelimited, m.actuator_forcerange, id);
  }
};

SIMT_DEVICE float bias_force(const Problem& p, int w, int dof) {
  const int body = p.m.dof_bodyid[dof];
  Spatial load{};
  for (int k = p.m.body_end[body] - 1; k >= body; --k) load = load + load_spatial(p.body_force[w].row(k));
  return dot(p.axis(w, dof), load);
}

// The rotation of a ball or a free joint from where its spring is at rest.
SIMT_DEVICE Vec3 twist(const Problem& p, int w, int joint) {
  const int q = p.m.jnt_qposadr[joint] + p.m.straight_dofs(joint);
  return (load_quat(p.m.qpos_spring, q).conjugate() * unit(load_quat(p.qpos[w], q))).logarithm();
}

// Before the joint's limit.
SIMT_DEVICE float joint_actuation(const Problem& p, int w, int dof) {
  const DeviceModel& m = p.m;
  const int joint = m.dof_jntid[dof];
  float sum = 0;
  for (int place = m.actuator_start[joint]; place < m.actuator_start[joint + 1]; ++place) {
    const int id = m.actuators[place];
    sum = multiply_add(m.actuator_gear[6 * id + dof - m.jnt_dofadr[joint]], p.actuator_force[w][id], sum);
  }
  return sum;
}

// What a torque and a force at a body's centre of mass do to a dof that moves it.
SIMT_DEVICE float of_wrench(const Problem& p, int w, int dof, int body, const Spatial& wrench) {
  const Spatial S = p.axis(w, dof);
  return dot(S.at(load_vec3(p.xipos[w].row(body)) - p.centre(w, body)), wrench.linear) + dot(S.angular, wrench.angular);
}

SIMT_DEVICE float applied_force(const Problem& p, int w, int dof) {
  float sum = p.applied.on_dofs.data != nullptr ? p.applied.on_dofs[w][dof] : 0;
  if (p.applied.on_bodies.data == nullptr) return sum;
  for (int body = p.m.dof_bodyid[dof]; body < p.m.body_end[p.m.dof_bodyid[dof]]; ++body) {
    const Vector<const float> wrench = p.applied.on_bodies[w].row(body);
    sum += of_wrench(p, w, dof, body, {load_vec3(wrench, 3), load_vec3(wrench)});
  }
  return sum;
}

// It holds the actuators' force to the joint's limit.
SIMT_DEVICE void store_forces(const Problem& p, int w, int dof, float bias, float passive, float driven) {
  const int joint = p.m.dof_jntid[dof];
  if (!p.m.turns_freely(joint)) driven = within(driven, p.m.jnt_actfrclimited, p.m.jnt_actfrcrange, joint);
  p.qfrc_bias[w][dof] = bias;
  p.qfrc_passive[w][dof] = passive;
  p.qfrc_actuator[w][dof] = driven;
  p.qfrc_smooth[w][dof] = passive - bias + driven + applied_force(p, w, dof);
}

struct DofForces {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    store_forces(p, w, dof, bias_force(p, w, dof), passive_force(p, w, dof), joint_actuation(p, w, dof));
  }

 private:
  SIMT_DEVICE static float passive_force(const Problem& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    const int k = dof - m.jnt_dofadr[joint];
    const int straight = m.straight_dofs(joint);
    float stretch = 0;
    if (k < straight) {
      stretch = p.qpos[w][m.jnt_qposadr[joint] + k] - m.qpos_spring[m.jnt_qposadr[joint] + k];
    } else if (m.jnt_stiffness[joint] != 0) {
      stretch = twist(p, w, joint)[k - straight];
    }
    return -multiply_add(m.jnt_stiffness[joint], stretch, m.dof_damping[dof] * p.qvel[w][dof]);
  }
};

}  // namespace truestep::gpu::dynamics
