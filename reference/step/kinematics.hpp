// From the positions: the frames of bodies and geoms, the bodies' inertias, and the axes of the dofs.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
struct Pose {
  Vec3<Real> p;
  Quat<Real> r;

  [[nodiscard]] Pose then(const Vec3<Real>& offset, const Quat<Real>& turn) const {
    return {p + rotated(r, offset), product(r, turn)};
  }
};

// A body's quaternion, to turn vectors with. The formulas q v q*, those that take |q| for 1 and those that normalise
// first differ by |q|² − 1, which is what a relative error of |q| − 1 in each entry gives.
template <class Real>
Quat<Real> orientation(StepData<Real>& data, int body) {
  Quat<Real> q = data.input("xquat").template tuple<4>(body);
  if constexpr (is_bounded<Real>) {
    const double stretch = data.sharp ? 0 : std::abs(length(q).value() - 1);
    for (Bounded& entry : q.at) entry = {entry.value(), entry.error() + stretch * std::abs(entry.value())};
  }
  return q;
}

// On bounded numbers this holds each pose to its parent's, which is the claim `sharp`. Otherwise see bound_bodies.
template <class Real>
void place_bodies(const StepModel& m, StepData<Real>& data) {
  using V = Vec3<Real>;
  using Q = Quat<Real>;
  const auto qpos = data.input("qpos");
  const auto xpos = data.output("xpos");
  const auto xquat = data.output("xquat");
  const auto xanchor = data.output("xanchor");
  const auto xaxis = data.output("xaxis");
  const auto move = [&](Pose<Real>& pose, int joint) {
    const int q = m.jnt_qposadr[joint];
    const V axis = V::load(m.jnt_axis, joint);
    const V pivot = V::load(m.jnt_pos, joint);
    const bool free = m.jnt_type[joint] == joint_type::free;
    if (free) pose = {qpos.template tuple<3>(0, q), unit(qpos.template tuple<4>(0, q + 3))};
    const V along = xaxis.put(joint, free ? axis : rotated(pose.r, axis));
    const V anchor = xanchor.put(joint, free ? pose.p : pose.p + rotated(pose.r, pivot));
    const Real shift = qpos[q] - Real(m.qpos0[q]);
    if (m.jnt_type[joint] == joint_type::slide) pose.p += along * shift;
    if (free || m.jnt_type[joint] == joint_type::slide) return;
    pose.r = product(
        pose.r, m.jnt_type[joint] == joint_type::ball ? unit(qpos.template tuple<4>(0, q)) : rotation(axis, shift));
    pose.p = anchor - rotated(pose.r, pivot);
  };
  xpos.put(0, V{});
  xquat.put(0, Q{{Real(1)}});
  for (int body = 1; body < m.nbody; ++body) {
    const int mocap = m.body_mocapid[body];
    const Pose<Real> parent{xpos.vector(m.body_parentid[body]), xquat.template tuple<4>(m.body_parentid[body])};
    Pose<Real> pose = mocap < 0 ? parent.then(V::load(m.body_pos, body), Q::load(m.body_quat, body))
                                : parent.then(data.input("mocap_pos").vector(mocap),
                                              unit(data.input("mocap_quat").template tuple<4>(mocap)));
    for (int k = 0; k < m.body_jntnum[body]; ++k) move(pose, m.body_jntadr[body] + k);
    xpos.put(body, pose.p);
    xquat.put(body, unit(pose.r));
  }
}

template <class Real>
void place_frames(const StepModel& m, StepData<Real>& data) {
  const auto xpos = data.input("xpos");
  const auto place = [&](const char* positions, const char* matrices, int count, const std::int32_t* bodies,
                         const double* offsets, const double* turns) {
    const auto p = data.output(positions);
    const auto X = data.output(matrices);
    for (int i = 0; i < count; ++i) {
      const int body = bodies != nullptr ? bodies[i] : i;
      const Pose<Real> pose = Pose<Real>{xpos.vector(body), orientation(data, body)}.then(Vec3<Real>::load(offsets, i),
                                                                                          Quat<Real>::load(turns, i));
      p.put(i, pose.p);
      X.put(i, matrix_of(pose.r));
    }
  };
  place("xipos", "ximat", m.nbody, nullptr, m.body_ipos, m.body_iquat);
  place("geom_xpos", "geom_xmat", m.ngeom, m.geom_bodyid, m.geom_pos, m.geom_quat);
}

// Adds each body's value to those of its ancestors.
template <class Value>
std::vector<Value> over_subtrees(const StepModel& m, std::vector<Value> values) {
  for (int body = m.nbody - 1; body > 0; --body)
    values[m.body_parentid[body]] = values[m.body_parentid[body]] + values[body];
  return values;
}

template <class Real>
void weigh_bodies(const StepModel& m, StepData<Real>& data) {
  const auto xipos = data.input("xipos");
  const auto ximat = data.input("ximat");
  const auto com = data.output("subtree_com");
  const auto cinert = data.output("cinert");
  std::vector<Vec3<Real>> moments(m.nbody);
  for (int body = 0; body < m.nbody; ++body) moments[body] = xipos.vector(body) * Real(m.body_mass[body]);
  moments = over_subtrees(m, moments);
  for (int body = 0; body < m.nbody; ++body) {
    const double total = m.body_subtreemass[body];
    com.put(body, total < model_guard ? xipos.vector(body) : moments[body] * (Real(1) / Real(total)));
  }
  constexpr std::array<std::array<int, 2>, 6> places{{{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
  for (int body = 0; body < m.nbody; ++body) {
    const Mat3<Real> X = ximat.template tuple<9>(body);
    const Vec3<Real> d = xipos.vector(body) - com.vector(m.body_rootid[body]);
    const Real mass = m.body_mass[body];
    Tuple<Real, 6> I;
    for (int entry = 0; entry < 6; ++entry) {
      const auto [i, j] = places[entry];
      I[entry] = mass * (Real(i == j ? dot(d, d) : Real(0)) - d[i] * d[j]);
      for (int k = 0; k < 3; ++k) I[entry] += X[3 * i + k] * Real(m.body_inertia[3 * body + k]) * X[3 * j + k];
    }
    cinert.put(0, I, 10 * body);
    cinert.put(0, d * mass, 10 * body + 6);
    cinert.put(10 * body + 9, mass);
  }
}

template <class Real>
void place_dofs(const StepModel& m, StepData<Real>& data) {
  const auto xaxis = data.input("xaxis");
  const auto xanchor = data.input("xanchor");
  const auto com = data.input("subtree_com");
  const auto cdof = data.output("cdof");
  for (int dof = 0; dof < m.nv; ++dof) {
    const int joint = m.dof_jntid[dof];
    const int body = m.dof_bodyid[dof];
    const int type = m.jnt_type[joint];
    const int k = dof - m.jnt_dofadr[joint];
    Vec3<Real> e = type < joint_type::slide ? axis_of(matrix_of(orientation(data, body)), k % 3) : xaxis.vector(joint);
    const bool shifts = type == joint_type::free && k < 3;
    if (shifts) (e = {})[k] = 1;
    cdof.put(dof, shifts || type == joint_type::slide
                      ? Spatial<Real>{{}, e}
                      : Spatial<Real>{e, cross(e, com.vector(m.body_rootid[body]) - xanchor.vector(joint))});
  }
}

}  // namespace truestep::reference
