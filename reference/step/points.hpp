// Points that are fixed in bodies: their Jacobians and accelerations, and the forces on them.
#pragma once

#include "reference/step/kinematics.hpp"

namespace truestep::reference {

// A row of a Jacobian, by dof.
template <class Real>
using SparseRow = std::map<int, Real>;

// The layout of ten_J or of actuator_J.
struct SparseLayout {
  const std::int32_t *rowadr, *rownnz, *colind;

  template <class Real>
  [[nodiscard]] SparseRow<Real> read(const Column<Real>& values, int id) const {
    SparseRow<Real> row;
    for (int slot = rowadr[id]; slot < rowadr[id] + rownnz[id]; ++slot) row[colind[slot]] += values[slot];
    return row;
  }

  // The row's entries outside the layout are those that cancel. Returns the row as later formulas see it.
  template <class Real>
  // NOLINTNEXTLINE(modernize-use-nodiscard): as Column::put.
  SparseRow<Real> put(const Column<Real>& values, int id, SparseRow<Real> row) const {
    for (int slot = rowadr[id]; slot < rowadr[id] + rownnz[id]; ++slot)
      values.put(slot, std::exchange(row[colind[slot]], Real(0)));
    return read(values, id);
  }
};

template <class Real>
Real times(const SparseRow<Real>& row, const Column<Real>& values) {
  Real sum = 0;
  for (const auto& [dof, entry] : row) sum += entry * values[dof];
  return sum;
}

template <class Real>
Pose<Real> site_frame(const StepModel& m, StepData<Real>& data, int site) {
  const int body = m.site_bodyid[site];
  return Pose<Real>{data.input("xpos").vector(body), orientation(data, body)}.then(Vec3<Real>::load(m.site_pos, site),
                                                                                   Quat<Real>::load(m.site_quat, site));
}

// From the centre of mass of the body's tree, about which the spatial vectors are.
template <class Real>
Vec3<Real> arm_to(const StepModel& m, StepData<Real>& data, int body, const Vec3<Real>& point) {
  return point - data.input("subtree_com").vector(m.body_rootid[body]);
}

// The columns of the Jacobian of one body's point, less those of another's.
template <class Real>
std::map<int, Spatial<Real>> relative_jacobian(const StepModel& m, StepData<Real>& data,
                                               const std::array<int, 2>& bodies,
                                               const std::array<Vec3<Real>, 2>& points) {
  const auto cdof = data.input("cdof");
  std::map<int, Spatial<Real>> columns;
  for (const int side : {0, 1}) {
    const Vec3<Real> arm = arm_to(m, data, bodies[side], points[side]);
    for (int dof = last_dof(m, bodies[side]); dof >= 0; dof = m.dof_parentid[dof]) {
      const Spatial<Real> S = cdof.spatial(dof);
      columns[dof] = columns[dof] + Spatial<Real>{S.angular, isotropic(S.at(arm))} * Real(side == 0 ? 1 : -1);
    }
  }
  return columns;
}

// A body's angular acceleration and that of its point, when every qacc is 0.
template <class Real>
Spatial<Real> drift(const StepModel& m, StepData<Real>& data, int body, const Vec3<Real>& point) {
  const auto cvel = data.input("cvel");
  Spatial<Real> A;
  for (int dof = last_dof(m, body); dof >= 0; dof = m.dof_parentid[dof]) {
    const bool ball = m.jnt_type[m.dof_jntid[dof]] == joint_type::ball;
    const Spatial<Real> rate = ball ? cvel.spatial(m.dof_bodyid[dof]).cross_motion(data.input("cdof").spatial(dof))
                                    : data.input("cdof_dot").spatial(dof);
    A = A + rate * data.input("qvel")[dof];
  }
  const Spatial<Real> v = cvel.spatial(body);
  const Vec3<Real> arm = arm_to(m, data, body, point);
  return {A.angular, A.at(arm) + cross(v.angular, v.at(arm))};
}

// Adds what a torque and a force at a body's centre of mass do to each dof.
template <class Real>
void apply_wrench(const StepModel& m, StepData<Real>& data, int body, const Spatial<Real>& wrench,
                  std::vector<Real>& forces) {
  const auto cdof = data.input("cdof");
  const Vec3<Real> arm = arm_to(m, data, body, data.input("xipos").vector(body));
  for (int dof = last_dof(m, body); dof >= 0; dof = m.dof_parentid[dof]) {
    const Spatial<Real> S = cdof.spatial(dof);
    forces[dof] += dot(S.at(arm), wrench.linear) + dot(S.angular, wrench.angular);
  }
}

}  // namespace truestep::reference
