// The loops for the forces of a model that has any of truestep/forces.hpp.
#pragma once

#include "gpu/common/fluid.hpp"
#include "gpu/common/springs.hpp"
#include "gpu/dynamics/forces.hpp"
#include "gpu/dynamics/transmissions.hpp"

namespace truestep::gpu::dynamics {

// Each wrench is moved to its body's centre of mass.
struct FluidForces {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.fluid_elements; }
  SIMT_DEVICE static void run(const Extended& p, int w, int element) {
    with_fluid_element(p, w, element, [&](const Vec3& point, const Axes& X, const auto& model) {
      const Spatial own = model.wrench();
      const Vec3 force = X.to_world(own.linear);
      const Vec3 arm = point - load_vec3(p.xipos[w].row(p.m.fluid_body[element]));
      store(p.fluid_force[w].row(element), Spatial{X.to_world(own.angular) + cross(arm, force), force});
    });
  }
};

// The forces before their limits.
struct Transmissions {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntrn; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    Vec3 state{1, Transmission(p, w, id).transmit(), 0};
    if (m.actuator_disabled[id] != disabled_by_flag) state.z = m.actuator_rows.times(id, p.actuator_J[w], p.qvel[w]);
    p.actuator_length[w][id] = state.y;
    p.actuator_velocity[w][id] = state.z;
    float x = within(p.ctrl[w][id], m.actuator_ctrllimited, m.actuator_ctrlrange, id);
    if (const int slot = m.actuator_actadr[id]; slot >= 0) {
      const float rate = p.act_dot[w][slot] = activation_rate(m, id, x, p.act[w][slot]);
      x = acting_activation(m, id, p.act[w][slot], rate);
    }
    p.unlimited[w][id] = m.actuator_disabled[id] != 0 ? 0 : force(m, id, state, x);
  }

 private:
  SIMT_DEVICE static float force(const DeviceModel& m, int id, const Vec3& state, float x) {
    float gain = m.actuator_gainprm[10 * id];
    if (m.actuator_gaintype[id] == affine) gain = dot(load_vec3(m.actuator_gainprm, 10 * id), state);
    if (m.actuator_gaintype[id] == muscle_curve) gain = Muscle(m, m.actuator_gainprm, id, state.y).gain(state.z);
    float bias = 0;
    if (m.actuator_biastype[id] == affine) bias = dot(load_vec3(m.actuator_biasprm, 10 * id), state);
    if (m.actuator_biastype[id] == muscle_curve) bias = Muscle(m, m.actuator_biasprm, id, state.y).bias();
    return multiply_add(gain, wrapped(x, state.y, period_of_servo(m, id)), bias);
  }
};

// The forces on a tendon are scaled alike to fit its limit, and then each is held to its own.
struct ActuatorLimits {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.nu; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    if (m.ntrn == 0) return Actuators::run(p, w, id);
    float force = p.unlimited[w][id];
    if (const int tendon = limiting_tendon(m, id); tendon >= 0) {
      const float total = total_on_tendon(m, tendon, p.unlimited[w]);
      const float allowed = within(total, m.tendon_actfrclimited, m.tendon_actfrcrange, tendon);
      if (total != 0 && allowed != total) force *= allowed / total;
    }
    p.actuator_force[w][id] = within(force, m.actuator_forcelimited, m.actuator_forcerange, id);
  }
};

struct ExtendedDofForces {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    float bias = bias_force(p, w, dof);
    float passive = joint_force(p, w, dof) + fluid_force(p, w, dof);
    m.tendon_rows.for_column(dof, [&](int id, int slot) {
      bias = multiply_add(p.ten_J[w][slot], p.tendon_bias[w][id], bias);
      passive = multiply_add(-p.ten_J[w][slot], p.tension[w][id], passive);
    });
    float driven = joint_actuation(p, w, dof);
    m.actuator_rows.for_column(
        dof, [&](int id, int slot) { driven = multiply_add(p.actuator_J[w][slot], p.actuator_force[w][id], driven); });
    if (m.ngravjnt > 0 && m.jnt_actgravcomp[joint] == compensated_passively) passive += compensation(p, w, dof);
    if (m.ngravjnt > 0 && m.jnt_actgravcomp[joint] == compensated_by_actuator) driven += compensation(p, w, dof);
    store_forces(p, w, dof, bias, passive, driven);
  }

 private:
  // The stiffness of a spring in space depends on the length of its stretch.
  SIMT_DEVICE static float joint_force(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    const int k = dof - m.jnt_dofadr[joint];
    const int q = m.jnt_qposadr[joint];
    Vec3 stretch{p.qpos[w][q] - m.qpos_spring[q], 0, 0};
    if (m.turns_freely(joint))
      stretch = k < m.straight_dofs(joint) ? load_vec3(p.qpos[w], q) - load_vec3(m.qpos_spring, q) : twist(p, w, joint);
    const float stiffness =
        secant(m.jnt_stiffness[joint], m.jnt_stiffnesspoly, joint, m.turns_freely(joint) ? length(stretch) : stretch.x);
    const float velocity = p.qvel[w][dof];
    return -multiply_add(stiffness, stretch[k % 3],
                         secant(m.dof_damping[dof], m.dof_dampingpoly, dof, magnitude(velocity)) * velocity);
  }

  SIMT_DEVICE static float fluid_force(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    if (m.fluid_elements == 0) return 0;
    const int body = m.dof_bodyid[dof];
    float sum = 0;
    for (int element = m.fluid_start[body]; element < m.fluid_start[m.body_end[body]]; ++element)
      sum += of_wrench(p, w, dof, m.fluid_body[element], load_spatial(p.fluid_force[w].row(element)));
    return sum;
  }

  SIMT_DEVICE static float compensation(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    float sum = 0;
    for (int body = m.dof_bodyid[dof]; body < m.body_end[m.dof_bodyid[dof]]; ++body) {
      if (m.body_gravcomp[body] == 0) continue;
      const float mass = m.body_mass[body] * (planted(Fault::full_compensation) ? 1 : m.body_gravcomp[body]);
      sum += of_wrench(p, w, dof, body, {{}, -load_vec3(m.opt_gravity) * mass});
    }
    return sum;
  }
};

}  // namespace truestep::gpu::dynamics
