// The inertia matrix and the smooth forces.
#include "reference/step/kinematics.hpp"
#include "reference/step/pose_bound.hpp"
#include "reference/step/stages.hpp"

namespace truestep::reference {
namespace {

template <class Real>
void kinematics(const StepModel& m, StepData<Real>& data) {
  if constexpr (is_bounded<Real>) {
    if (!data.sharp) {
      bound_bodies(m, data);
      return;
    }
  }
  place_bodies(m, data);
}

template <class Real>
void inertia_matrix(const StepModel& m, StepData<Real>& data) {
  const auto cinert = data.input("cinert");
  const auto cdof = data.input("cdof");
  const auto M = data.output("M");
  std::vector<Inertia<Real>> crb(m.nbody);
  for (int body = 0; body < m.nbody; ++body) crb[body] = cinert.template tuple<10>(body);
  crb = over_subtrees(m, crb);
  for (int i = 0, slot = 0; i < m.nv; ++i) {
    const Spatial<Real> push = momentum(crb[m.dof_bodyid[i]], cdof.spatial(i));
    for (const int j : mass_columns(m, i)) {
      const Real entry = dot(cdof.spatial(j), push) + Real(i == j ? m.dof_armature[i] : 0);
      M.put(slot++, m.dof_simplenum[i] > 0 && !data.foreign ? Real(m.dof_M0[i]) : entry);
    }
  }
}

template <class Real>
void bias_force(const StepModel& m, StepData<Real>& data) {
  const auto qvel = data.input("qvel");
  const auto cinert = data.input("cinert");
  const auto cdof = data.input("cdof");
  const auto cvel = data.output("cvel");
  const auto cdof_dot = data.output("cdof_dot");
  const auto bias = data.output("qfrc_bias");
  std::vector<Spatial<Real>> V(m.nbody);
  std::vector<Spatial<Real>> A(m.nbody, {{}, -Vec3<Real>::load(m.opt_gravity)});
  std::vector<Spatial<Real>> F(m.nbody);
  for (int body = 0; body < m.nbody; ++body) {
    V[body] = V[m.body_parentid[body]];
    A[body] = A[m.body_parentid[body]];
    for (int first = m.body_dofadr[body], end = first + m.body_dofnum[body]; first < end;) {
      const int group = m.jnt_type[m.dof_jntid[first]] < joint_type::slide ? 3 : 1;
      const Spatial<Real> before = V[body];
      for (const int last = first + group; first < last; ++first) {
        V[body] = V[body] + cdof.spatial(first) * qvel[first];
        // S × S = 0, so a kernel may count the joint's own velocity, as Featherstone does. That only adds roundings.
        const Spatial<Real>& velocity = is_bounded<Real> && !data.sharp && group == 1 ? V[body] : before;
        A[body] = A[body] + cdof_dot.put(first, velocity.cross_motion(cdof.spatial(first))) * qvel[first];
      }
    }
    const Spatial<Real> v = cvel.put(body, V[body]);
    const Inertia<Real> I = cinert.template tuple<10>(body);
    F[body] = momentum(I, A[body]) + v.cross_force(momentum(I, v));
  }
  F = over_subtrees(m, F);
  for (int dof = 0; dof < m.nv; ++dof) bias.put(dof, dot(cdof.spatial(dof), F[m.dof_bodyid[dof]]));
}

template <class Real>
void passive_force(const StepModel& m, StepData<Real>& data) {
  const auto qpos = data.input("qpos");
  const auto qvel = data.input("qvel");
  const auto passive = data.output("qfrc_passive");
  for (int joint = 0; joint < m.njnt; ++joint) {
    const int type = m.jnt_type[joint];
    const int q = m.jnt_qposadr[joint];
    const int straight = type < joint_type::slide ? joint_type::dofs[type] - 3 : 1;
    Vec3<Real> twist;
    if (type < joint_type::slide && m.jnt_stiffness[joint] != 0) {
      twist = logarithm(product(conjugate(Quat<Real>::load(m.qpos_spring + q + straight)),
                                unit(qpos.template tuple<4>(0, q + straight))));
    }
    for (int k = 0, dof = m.jnt_dofadr[joint]; k < joint_type::dofs[type]; ++k, ++dof) {
      const Real stretch = k < straight ? Real(qpos[q + k] - Real(m.qpos_spring[q + k])) : twist[k - straight];
      passive.put(dof, -(Real(m.jnt_stiffness[joint]) * stretch + Real(m.dof_damping[dof]) * qvel[dof]));
    }
  }
}

// A position servo on a ball joint takes the shorter way round.
template <class Real>
Real wrapped(const Real& target, const Real& now, const Real& period) {
  const Real turns = (target - now) / period;
  const double whole = std::floor(static_cast<double>(turns));
  return target - period * Real(is_less(turns, Real(whole + 0.5), "a servo's way round") ? whole : whole + 1);
}

template <class Real>
Real actuator_force(const StepModel& m, StepData<Real>& data, int id) {
  const int joint = m.actuator_trnid[2 * id];
  const int type = m.jnt_type[joint];
  const double* gear = m.actuator_gear + 6 * id;
  const auto qpos = data.input("qpos");
  const auto qvel = data.input("qvel");
  Vec3<Real> state{{Real(1), type < joint_type::slide ? Real(0) : Real(gear[0]) * qpos[m.jnt_qposadr[joint]]}};
  if (type == joint_type::ball)
    state[1] = dot(Vec3<Real>::load(gear), logarithm(unit(qpos.template tuple<4>(0, m.jnt_qposadr[joint]))));
  for (int k = 0; k < joint_type::dofs[type]; ++k) state[2] += Real(gear[k]) * qvel[m.jnt_dofadr[joint] + k];

  const double* G = m.actuator_gainprm + 10 * id;
  const double* B = m.actuator_biasprm + 10 * id;
  const bool varying = m.actuator_gaintype[id] == affine;
  const bool biased = m.actuator_biastype[id] == affine;
  Real x = data.input("ctrl")[id];
  if (m.actuator_ctrllimited[id] != 0)
    x = clamped(x, Real(m.actuator_ctrlrange[2 * id]), Real(m.actuator_ctrlrange[2 * id + 1]));
  if (const Real arm = length(Vec3<Real>::load(gear));
      type == joint_type::ball && !varying && biased && G[0] == -B[1] && static_cast<double>(arm) > 0)
    x = wrapped<Real>(x, state[1], Real(2) * rounded_pi<Real>() * arm);
  Real force = (varying ? dot(Vec3<Real>::load(G), state) : Real(G[0])) * x +
               (biased ? dot(Vec3<Real>::load(B), state) : Real(0));
  if (m.actuator_forcelimited[id] == 0) return force;
  return clamped(force, Real(m.actuator_forcerange[2 * id]), Real(m.actuator_forcerange[2 * id + 1]));
}

template <class Real>
void actuation(const StepModel& m, StepData<Real>& data) {
  const auto forces = data.output("actuator_force");
  const auto on_dofs = data.output("qfrc_actuator");
  std::vector<Real> sums(m.nv);
  for (int id = 0; id < m.nu; ++id) {
    const Real force = forces.put(id, actuator_force(m, data, id));
    const int joint = m.actuator_trnid[2 * id];
    for (int k = 0; k < joint_type::dofs[m.jnt_type[joint]]; ++k)
      sums[m.jnt_dofadr[joint] + k] += Real(m.actuator_gear[6 * id + k]) * force;
  }
  for (int dof = 0; dof < m.nv; ++dof) {
    const int joint = m.dof_jntid[dof];
    const double* range = m.jnt_actfrcrange + 2 * joint;
    const bool limited = m.jnt_actfrclimited[joint] != 0 && m.jnt_type[joint] >= joint_type::slide;
    on_dofs.put(dof, limited ? clamped(sums[dof], Real(range[0]), Real(range[1])) : sums[dof]);
  }
}

template <class Real>
void smooth_force(const StepModel& m, StepData<Real>& data) {
  const auto on_dofs = data.input("qfrc_applied");
  const auto on_bodies = data.input("xfrc_applied");
  std::vector<Real> applied(m.nv);
  for (int dof = 0; dof < m.nv && !on_dofs.empty(); ++dof) applied[dof] = on_dofs[dof];
  for (int body = 1; body < m.nbody && !on_bodies.empty(); ++body) {
    const Vec3<Real> arm = data.input("xipos").vector(body) - data.input("subtree_com").vector(m.body_rootid[body]);
    for (int dof = last_dof(m, body); dof >= 0; dof = m.dof_parentid[dof]) {
      const Spatial<Real> S = data.input("cdof").spatial(dof);
      applied[dof] += dot(S.at(arm), on_bodies.vector(2 * body)) + dot(S.angular, on_bodies.vector(2 * body + 1));
    }
  }
  const auto passive = data.input("qfrc_passive");
  const auto bias = data.input("qfrc_bias");
  const auto actuator = data.input("qfrc_actuator");
  const auto smooth = data.output("qfrc_smooth");
  for (int dof = 0; dof < m.nv; ++dof) smooth.put(dof, passive[dof] - bias[dof] + actuator[dof] + applied[dof]);
}

}  // namespace

template <class Real>
void dynamics(const StepModel& m, StepData<Real>& data) {
  kinematics(m, data);
  place_frames(m, data);
  weigh_bodies(m, data);
  place_dofs(m, data);
  inertia_matrix(m, data);
  bias_force(m, data);
  passive_force(m, data);
  actuation(m, data);
  smooth_force(m, data);
}

TRUESTEP_BUILD_STAGE(dynamics);

}  // namespace truestep::reference
