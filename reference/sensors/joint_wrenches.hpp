// Recursive Newton-Euler after the solve: the bodies' accelerations, and what each parent exerts on its child.
#pragma once

#include "reference/sensors/row_forces.hpp"
#include "reference/step/equalities.hpp"
#include "reference/step/tendons.hpp"

namespace truestep::reference {

// The world accelerates against gravity.
template <class Real>
std::vector<Spatial<Real>> body_accelerations(const StepModel& m, StepData<Real>& data) {
  std::vector<Spatial<Real>> A(m.nbody, {{}, -Vec3<Real>::load(m.opt_gravity)});
  for (int body = 1; body < m.nbody; ++body) {
    A[body] = A[m.body_parentid[body]];
    for (int k = 0, dof = m.body_dofadr[body]; k < m.body_dofnum[body]; ++k, ++dof) {
      A[body] = A[body] + data.input("cdof_dot").spatial(dof) * data.input("qvel")[dof] +
                data.input("cdof").spatial(dof) * data.input("qacc")[dof];
    }
  }
  return A;
}

// Each is about the centre of mass of its body's tree. Applied wrenches, contacts, connects, welds and spatial tendons
// act on the bodies. MuJoCo takes every other force to act through the joints, even that of a fluid.
template <class Real>
class JointWrenches {
  using V = Vec3<Real>;

 public:
  JointWrenches(const StepModel& model, StepData<Real>& data, const RowForces<Real>& rows)
      : m(model), data_(data), rows_(rows), unbalanced_(m.nbody) {}

  [[nodiscard]] std::vector<Spatial<Real>> find() && {
    const std::vector<Spatial<Real>> A = body_accelerations(m, data_);
    const auto applied = data_.input("xfrc_applied");
    for (int body = 1; body < m.nbody; ++body) {
      const Inertia<Real> I = data_.input("cinert").template tuple<10>(body);
      const Spatial<Real> v = data_.input("cvel").spatial(body);
      unbalanced_[body] = momentum(I, A[body]) + v.cross_force(momentum(I, v));
      if (!applied.empty())
        exert(body, data_.input("xipos").vector(body), {applied.vector(2 * body + 1), applied.vector(2 * body)});
    }
    for (int contact = 0; contact < rows_.contacts(); ++contact) {
      const V point = data_.input("contact_pos").vector(contact);
      exert_between(rows_.bodies_of(contact), {point, point}, rows_.of_contact_in_world(contact));
    }
    for (int id = 0; id < m.neq; ++id) {
      if (m.eq_type[id] <= equality_type::weld) exert_equality(id);
    }
    for (int id = 0; id < m.ntendon && follows(m, rule::tendon_reaction); ++id) {
      if (is_spatial(m, id)) exert_tendon(id);
    }
    return over_subtrees(m, unbalanced_);
  }

 private:
  void exert(int body, const V& point, const Spatial<Real>& wrench) {
    if (body == 0) return;
    const V torque = wrench.angular + cross(arm_to(m, data_, body, point), wrench.linear);
    unbalanced_[body] = unbalanced_[body] + Spatial<Real>{-torque, -wrench.linear};
  }

  // The second body gets the wrench, and the first its reaction.
  void exert_between(const std::array<int, 2>& bodies, const std::array<V, 2>& points, const Spatial<Real>& wrench) {
    exert(bodies[0], points[0], {-wrench.angular, -wrench.linear});
    exert(bodies[1], points[1], wrench);
  }

  // A weld's rows are s·vec(b* ω a)/2 for the relative spin ω, so their forces f are the torque s·vec(b f a*)/2.
  void exert_equality(int id) {
    std::vector<Real> forces = rows_.of(row_type::equality, id);
    if (forces.size() < (m.eq_type[id] == equality_type::weld ? 6 : 3)) return;
    forces.resize(6);
    const Pose<Real> a = operand_frame(m, data_, id, 0);
    const Pose<Real> b = operand_frame(m, data_, id, 1);
    V torque = V::load(forces.data(), 1);
    if (follows(m, rule::weld_torque)) {
      const Quat<Real> turned = product(product(b.r, quaternion(Real(0), torque)), conjugate(a.r));
      torque = isotropic(vector_part(turned) * Real(m.eq_data[11 * id + 10] / 2));
    }
    const std::array<int, 2> bodies = operands_of(m, id);
    exert_between({bodies[1], bodies[0]}, {b.p, a.p}, {torque, V::load(forces.data())});
  }

  // All that acts along a tendon, positive where it would lengthen it.
  [[nodiscard]] Real push_of_tendon(int id) const {
    const auto length = data_.input("ten_length");
    Real push = -Tension<Real>(m, data_, id).force();
    for (int actuator = 0; actuator < m.ntrn; ++actuator) {
      if (m.actuator_trntype[actuator] == transmission::tendon && m.actuator_trnid[2 * actuator] == id)
        push += data_.input("actuator_force")[actuator] * Real(m.actuator_gear[6 * actuator]);
    }
    for (const Real& force : rows_.of(row_type::tendon_friction, id)) push += force;
    const std::vector<Real> limits = rows_.of(row_type::tendon_limit, id);
    for (int row = 0; row < std::ssize(limits); ++row) {
      const int side = side_of_limit_row(row, limits.size(), static_cast<double>(length[id]), m.tendon_range + 2 * id);
      push += side == 0 ? limits[row] : Real(-limits[row]);
    }
    for (int equality = 0; equality < m.neq; ++equality) {
      if (m.eq_type[equality] != equality_type::tendon) continue;
      for (const Real& force : rows_.of(row_type::equality, equality)) {
        if (m.eq_obj1id[equality] == id) push += force;
        if (m.eq_obj2id[equality] == id) push -= force * slope_of_coupling(equality, length[id]);
      }
    }
    if (m.tendon_armature[id] == 0) return push;
    const Real acceleration = times(tendon_row(m, data_, id), data_.input("qacc")) + tendon_drift(m, data_, id);
    return push - Real(m.tendon_armature[id]) * acceleration;
  }

  [[nodiscard]] Real slope_of_coupling(int equality, const Real& length) const {
    const Real shift = length - Real(m.tendon_length0[m.eq_obj2id[equality]]);
    Real slope = 0;
    Real power = 1;
    for (int k = 1; k <= 4; ++k, power = power * shift) slope += Real(k * m.eq_data[11 * equality + k]) * power;
    return slope;
  }

  void exert_tendon(int id) {
    const Real push = push_of_tendon(id);
    for (const Span& span : spans_of(m, id)) {
      const auto straight = [&](int body, const V& point, int next_body, const V& next) {
        if (body == next_body) return;
        exert_between({body, next_body}, {point, next}, {{}, unit(next - point) * Real(push / Real(span.divisor))});
      };
      follow_span(m, data_, span, straight, [](const Real& /*arc*/) {});
    }
  }

  const StepModel& m;
  StepData<Real>& data_;
  const RowForces<Real>& rows_;
  std::vector<Spatial<Real>> unbalanced_;  // what each body's motion takes, less what acts on it
};

}  // namespace truestep::reference
