// The passive forces: the springs and dampers of joints and tendons, the fluid, and the compensation of gravity.
#pragma once

#include "reference/step/fluid.hpp"
#include "reference/step/tendons.hpp"

namespace truestep::reference {

// On each dof. It is empty for a model without any.
template <class Real>
std::vector<Real> gravity_compensation(const StepModel& m, StepData<Real>& data) {
  std::vector<Real> forces(m.ngravbody > 0 ? m.nv : 0);
  for (int body = 1; body < m.ngravbody; ++body) {
    if (m.body_gravcomp[body] == 0) continue;
    const Real mass = Real(m.body_mass[body]) * Real(m.body_gravcomp[body]);
    apply_wrench(m, data, body, {{}, -Vec3<Real>::load(m.opt_gravity) * mass}, forces);
  }
  return forces;
}

// The stiffness of a spring in space depends on the length of its stretch.
template <class Real>
void add_joint_spring(const StepModel& m, StepData<Real>& data, int joint, std::vector<Real>& forces) {
  const auto qpos = data.input("qpos");
  const int q = m.jnt_qposadr[joint];
  const int dof = m.jnt_dofadr[joint];
  const auto stiffness = [&](const Real& x) { return secant(m.jnt_stiffness[joint], m.jnt_stiffnesspoly, joint, x); };
  if (m.jnt_type[joint] >= joint_type::slide) {
    const Real x = qpos[q] - Real(m.qpos_spring[q]);
    forces[dof] -= stiffness(x) * x;
    return;
  }
  const double* higher = m.npolyjnt > 0 ? m.jnt_stiffnesspoly + 2 * joint : nullptr;
  if (m.jnt_stiffness[joint] == 0 && (higher == nullptr || (higher[0] == 0 && higher[1] == 0))) return;
  const auto pull = [&](int first, const Vec3<Real>& x) {
    for (int k = 0; k < 3; ++k) forces[first + k] -= stiffness(length(x)) * x[k];
  };
  const int straight = joint_type::dofs[m.jnt_type[joint]] - 3;
  if (straight > 0) pull(dof, qpos.template tuple<3>(0, q) - Vec3<Real>::load(m.qpos_spring + q));
  pull(dof + straight, logarithm(product(conjugate(Quat<Real>::load(m.qpos_spring + q + straight)),
                                         unit(qpos.template tuple<4>(0, q + straight)))));
}

template <class Real>
void passive_force(const StepModel& m, StepData<Real>& data, const std::vector<Real>& compensation) {
  const auto qvel = data.input("qvel");
  std::vector<Real> forces(m.nv);
  for (int joint = 0; joint < m.njnt; ++joint) add_joint_spring(m, data, joint, forces);
  for (int dof = 0; dof < m.nv; ++dof)
    forces[dof] -= damper_force(m.dof_damping[dof], m.dof_dampingpoly, dof, qvel[dof]);
  for (int id = 0; id < m.ntendon; ++id) {
    const Real tension = Tension<Real>(m, data, id).force();
    for (const auto& [dof, arm] : tendon_row(m, data, id)) forces[dof] -= arm * tension;
  }
  // The bound of a wrench that is moved to the body's centre of mass also holds where it is applied at its own point.
  for_each_in_fluid(m, data, [&](int body, const Vec3<Real>& point, const Mat3<Real>& X, const auto& model) {
    const Spatial<Real> own = model.wrench();
    const Vec3<Real> force = to_world(X, own.linear);
    const Vec3<Real> torque = to_world(X, own.angular) + cross(point - data.input("xipos").vector(body), force);
    apply_wrench(m, data, body, {torque, force}, forces);
  });
  const auto passive = data.output("qfrc_passive");
  for (int dof = 0; dof < m.nv; ++dof) {
    if (m.ngravjnt > 0 && m.jnt_actgravcomp[m.dof_jntid[dof]] == compensated_passively)
      forces[dof] += compensation[dof];
    passive.put(dof, forces[dof]);
  }
}

}  // namespace truestep::reference
