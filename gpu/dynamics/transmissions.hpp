// The length of an actuator and its moment arms, for each kind of transmission.
#pragma once

#include "gpu/common/points.hpp"
#include "gpu/dynamics/problem.hpp"

namespace truestep::gpu::dynamics {

class Transmission {
 public:
  SIMT_DEVICE Transmission(const Extended& problem, int world, int id)
      : p(problem),
        w(world),
        id_(id),
        target_(p.m.actuator_trnid[2 * id]),
        second_(p.m.actuator_trnid[2 * id + 1]),
        gear_(p.m.actuator_gear + 6 * id),
        row_(p.m.actuator_rows, id, p.actuator_J[w]) {}

  // Stores the row of actuator_J, and returns the length.
  [[nodiscard]] SIMT_DEVICE float transmit() const {
    switch (p.m.actuator_trntype[id_]) {
      case transmission::slider_crank:
        return by_slider_crank();
      case transmission::tendon:
        return by_tendon();
      case transmission::site:
        return by_site();
      case transmission::body:
        return by_contacts();
      default:
        return by_joint();
    }
  }

 private:
  [[nodiscard]] SIMT_DEVICE float by_joint() const {
    const DeviceModel& m = p.m;
    const Vector<const float> q = p.qpos[w].from(m.jnt_qposadr[target_]);
    const int dof = m.jnt_dofadr[target_];
    const int straight = m.straight_dofs(target_);
    for (int k = 0; k < straight; ++k) row_.add(dof + k, gear_[k]);
    if (!m.turns_freely(target_)) return gear_[0] * q[0];
    const Quat turn = unit(load_quat(q, straight));
    Vec3 axis = load_vec3(gear_, straight);
    if (m.actuator_trntype[id_] == transmission::joint_in_parent) axis = turn.conjugate().rotate(axis);
    for (int k = 0; k < 3; ++k) row_.add(dof + straight + k, axis[k]);
    return straight == 0 ? dot(axis, turn.logarithm()) : 0;
  }

  [[nodiscard]] SIMT_DEVICE float by_tendon() const {
    const SparseRows& rows = p.m.tendon_rows;
    for (int slot = rows.rowadr[target_]; slot < rows.end(target_); ++slot)
      row_.add(rows.colind[slot], gear_[0] * p.ten_J[w][slot]);
    return gear_[0] * p.ten_length[w][target_];
  }

  // The gear is a force and a torque in the frame of the second site, if there is one.
  [[nodiscard]] SIMT_DEVICE float by_site() const {
    const DeviceModel& m = p.m;
    const Pose site = site_pose(p, w, target_);
    const Pose base = second_ < 0 ? site : site_pose(p, w, second_);
    const Spatial wrench{base.r.rotate(load_vec3(gear_, 3)), base.r.rotate(load_vec3(gear_))};
    for_relative_jacobian(p, w, m.site_bodyid[target_], site.p, second_ < 0 ? 0 : m.site_bodyid[second_], base.p, true,
                          [&](int dof, const Spatial& column) { row_.add(dof, dot(column, wrench)); });
    if (second_ < 0) return 0;
    const auto turn_of = [&](int id, const Pose& pose) {
      return m.follows(rule::site_orientation) ? pose.r
                                               : load_quat(m.site_quat, 4 * id) * p.pose(w, m.site_bodyid[id]).r;
    };
    const Vec3 turn = (turn_of(second_, base).conjugate() * turn_of(target_, site)).logarithm();
    return dot(load_vec3(gear_), base.r.conjugate().rotate(site.p - base.p)) + dot(load_vec3(gear_, 3), turn);
  }

  // The slider moves on the z axis of its site, at the rod's length from the crank.
  [[nodiscard]] SIMT_DEVICE float by_slider_crank() const {
    const DeviceModel& m = p.m;
    const Vec3 crank = site_pose(p, w, target_).p;
    const Pose slider = site_pose(p, w, second_);
    const Vec3 axis = slider.r.axes().z;
    const Vec3 v = crank - slider.p;
    const float along = dot(axis, v);
    const float rod = m.actuator_cranklength[id_];
    const float square = multiply_add(along, along, multiply_add(rod, rod, -dot(v, v)));
    const float back = simt::sqrt(at_least(square, 0));
    const float lever = square > 0 ? 1 - along / back : 1;
    const Vec3 by_v = square > 0 ? (axis * lever).plus(v, 1 / back) : axis;
    for_relative_jacobian(p, w, m.site_bodyid[target_], crank, m.site_bodyid[second_], slider.p, false,
                          [&](int dof, const Spatial& column) { row_.add(dof, dot(by_v, column.linear)); });
    for (int dof = m.body_last_dof[m.site_bodyid[second_]]; dof >= 0; dof = m.dof_parentid[dof])
      row_.add(dof, lever * dot(v, cross(p.axis(w, dof).angular, axis)));
    row_.scale(gear_[0]);
    return gear_[0] * (along - back);
  }

  // Adhesion pulls against the mean of the normals of the body's contacts.
  [[nodiscard]] SIMT_DEVICE float by_contacts() const {
    const DeviceModel& m = p.m;
    int count = 0;
    for (int contact = 0; contact < p.contacts(w); ++contact) {
      const int a = m.geom_bodyid[p.contact_geom[w](contact, 0)];
      const int b = m.geom_bodyid[p.contact_geom[w](contact, 1)];
      if (a != target_ && b != target_) continue;
      if (m.follows(rule::no_rigid_contact) && m.body_last_dof[a] == m.body_last_dof[b]) continue;
      ++count;
      const Vec3 point = load_vec3(p.contact_pos[w].row(contact));
      const Vec3 normal = load_vec3(p.contact_frame[w].row(contact));
      for_relative_jacobian(p, w, a, point, b, point, true,
                            [&](int dof, const Spatial& column) { row_.add(dof, dot(normal, column.linear)); });
    }
    if (count > 1 && !planted(Fault::summed_adhesion)) row_.scale(1 / static_cast<float>(count));
    return 0;
  }

  const Extended& p;
  int w, id_, target_, second_;
  const float* gear_;
  RowSum row_;
};

}  // namespace truestep::gpu::dynamics
