// The inertia matrix and the smooth forces.
#include "reference/step/actuation.hpp"
#include "reference/step/kinematics.hpp"
#include "reference/step/passive.hpp"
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
  const std::vector<SparseRow<Real>> of_tendons = tendon_inertia(m, data);
  for (int i = 0, slot = 0; i < m.nv; ++i) {
    const Spatial<Real> push = momentum(crb[m.dof_bodyid[i]], cdof.spatial(i));
    for (const int j : mass_columns(m, i)) {
      const Real entry = dot(cdof.spatial(j), push) + Real(i == j ? m.dof_armature[i] : 0);
      Real total = m.dof_simplenum[i] > 0 && !data.foreign ? Real(m.dof_M0[i]) : entry;
      if (of_tendons[i].contains(j)) total += of_tendons[i].at(j);
      M.put(slot++, total);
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
  std::vector<Real> sums(m.nv);
  for (int dof = 0; dof < m.nv; ++dof) sums[dof] = dot(cdof.spatial(dof), F[m.dof_bodyid[dof]]);
  add_tendon_bias(m, data, sums);
  for (int dof = 0; dof < m.nv; ++dof) bias.put(dof, sums[dof]);
}

template <class Real>
void smooth_force(const StepModel& m, StepData<Real>& data) {
  const auto on_dofs = data.input("qfrc_applied");
  const auto on_bodies = data.input("xfrc_applied");
  std::vector<Real> applied(m.nv);
  for (int dof = 0; dof < m.nv && !on_dofs.empty(); ++dof) applied[dof] = on_dofs[dof];
  for (int body = 1; body < m.nbody && !on_bodies.empty(); ++body)
    apply_wrench(m, data, body, {on_bodies.vector(2 * body + 1), on_bodies.vector(2 * body)}, applied);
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
  route_tendons(m, data);
  inertia_matrix(m, data);
  bias_force(m, data);
  const std::vector<Real> compensation = gravity_compensation(m, data);
  passive_force(m, data, compensation);
  actuation(m, data, compensation);
  smooth_force(m, data);
}

TRUESTEP_BUILD_STAGE(dynamics);

}  // namespace truestep::reference
