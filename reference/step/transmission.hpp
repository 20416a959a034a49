// The length of each actuator, and its moment arms.
#pragma once

#include "reference/step/tendons.hpp"

namespace truestep::reference {

inline SparseLayout actuator_layout(const StepModel& m) {
  return {m.actuator_J_rowadr, m.actuator_J_rownnz, m.actuator_J_colind};
}

inline std::int32_t transmission_of(const StepModel& m, int id) {
  return m.ntrn > 0 ? m.actuator_trntype[id] : transmission::joint;
}

template <class Real>
SparseRow<Real> gears_of_joint(const StepModel& m, int id) {
  const int joint = m.actuator_trnid[2 * id];
  SparseRow<Real> row;
  for (int k = 0; k < joint_type::dofs[m.jnt_type[joint]]; ++k)
    row[m.jnt_dofadr[joint] + k] = m.actuator_gear[6 * id + k];
  return row;
}

template <class Real>
class Transmission {
  using V = Vec3<Real>;
  using Q = Quat<Real>;

 public:
  Transmission(const StepModel& model, StepData<Real>& data, int id)
      : m(model),
        data_(data),
        id_(id),
        target_(m.actuator_trnid[2 * id]),
        second_(m.actuator_trnid[2 * id + 1]),
        gear_(m.actuator_gear + 6 * id) {}

  [[nodiscard]] Stretch<Real> stretch() const {
    switch (transmission_of(m, id_)) {
      case transmission::slider_crank:
        return geared(of_slider_crank());
      case transmission::tendon:
        return geared({data_.input("ten_length")[target_], tendon_row(m, data_, target_)});
      case transmission::site:
        return second_ < 0 ? of_site() : between_sites();
      case transmission::body:
        return of_contacts();
      default:
        return of_joint();
    }
  }

 private:
  [[nodiscard]] Stretch<Real> geared(Stretch<Real> stretch) const {
    stretch.length = stretch.length * Real(gear_[0]);
    for (auto& [dof, entry] : stretch.row) entry = entry * Real(gear_[0]);
    return stretch;
  }

  // A free joint has no length.
  [[nodiscard]] Stretch<Real> of_joint() const {
    const int type = m.jnt_type[target_];
    const int q = m.jnt_qposadr[target_];
    Stretch<Real> stretch{0, gears_of_joint<Real>(m, id_)};
    if (type >= joint_type::slide) return {Real(gear_[0]) * data_.input("qpos")[q], stretch.row};
    const int straight = joint_type::dofs[type] - 3;
    const Q turn = unit(data_.input("qpos").template tuple<4>(0, q + straight));
    V axis = V::load(gear_ + straight);
    if (transmission_of(m, id_) == transmission::joint_in_parent) axis = rotated(conjugate(turn), axis);
    for (int k = 0; k < 3; ++k) stretch.row[m.jnt_dofadr[target_] + straight + k] = axis[k];
    if (type == joint_type::ball) stretch.length = dot(axis, logarithm(turn));
    return stretch;
  }

  // The gear is a force and a torque in this frame.
  [[nodiscard]] SparseRow<Real> projected(const std::map<int, Spatial<Real>>& columns, const Q& frame) const {
    const Spatial<Real> wrench{rotated(frame, V::load(gear_, 1)), rotated(frame, V::load(gear_))};
    SparseRow<Real> row;
    for (const auto& [dof, column] : columns) row[dof] = dot(column, wrench);
    return row;
  }

  [[nodiscard]] Stretch<Real> of_site() const {
    const Pose<Real> site = site_frame(m, data_, target_);
    return {0, projected(relative_jacobian(m, data_, {m.site_bodyid[target_], 0}, {site.p, site.p}), site.r)};
  }

  // The layout leaves out the dofs that move both sites.
  [[nodiscard]] Stretch<Real> between_sites() const {
    const Pose<Real> site = site_frame(m, data_, target_);
    const Pose<Real> base = site_frame(m, data_, second_);
    const auto turn_of = [&](int id, const Pose<Real>& pose) {
      if (follows(m, rule::site_orientation)) return pose.r;
      return product(Q::load(m.site_quat, id), orientation(data_, m.site_bodyid[id]));
    };
    Real length = dot(V::load(gear_), rotated(conjugate(base.r), site.p - base.p));
    if (std::count(gear_ + 3, gear_ + 6, 0) < 3)
      length += dot(V::load(gear_, 1),
                    logarithm(isotropic(product(conjugate(turn_of(second_, base)), turn_of(target_, site)))));
    const std::array bodies{m.site_bodyid[target_], m.site_bodyid[second_]};
    return {length, projected(relative_jacobian(m, data_, bodies, {site.p, base.p}), base.r)};
  }

  // A rod of length r joins the crank, at v from the slider's site, to the slider on that site's axis a. The slider is
  // then at a·v − √((a·v)² + r² − v·v), or at a·v if the rod does not reach.
  [[nodiscard]] Stretch<Real> of_slider_crank() const {
    const V crank = site_frame(m, data_, target_).p;
    const Pose<Real> slider = site_frame(m, data_, second_);
    const V a = axis_of(matrix_of(slider.r), 2);
    const V v = crank - slider.p;
    const Real rod = m.actuator_cranklength[id_];
    const Real along = dot(a, v);
    const Real square = along * along + rod * rod - dot(v, v);
    Stretch<Real> stretch{along};
    V by_v = a;
    V by_a = v;
    if (is_less(Real(0), square, "whether a crank's rod reaches its slider")) {
      const Real back = root(larger(square, Real(0)));
      stretch.length -= back;
      by_v = a * Real(Real(1) - along / back) + v * Real(Real(1) / back);
      by_a = v * Real(Real(1) - along / back);
    }
    for (const auto& [dof, column] :
         relative_jacobian(m, data_, {m.site_bodyid[target_], m.site_bodyid[second_]}, {crank, slider.p}))
      stretch.row[dof] = dot(by_v, column.linear);
    for (int dof = last_dof(m, m.site_bodyid[second_]); dof >= 0; dof = m.dof_parentid[dof])
      stretch.row[dof] += dot(by_a, cross(data_.input("cdof").spatial(dof).angular, a));
    return stretch;
  }

  // Adhesion pulls against the mean of the normals of the body's contacts, also of those in their gap.
  [[nodiscard]] Stretch<Real> of_contacts() const {
    const std::vector<std::int32_t>& geoms = data_.integers["contact_geom"];
    const int contacts = geoms.empty() ? 0 : std::min<int>(data_.integers["ncon"][0], geoms.size() / 2);
    Stretch<Real> stretch;
    int count = 0;
    for (int contact = 0; contact < contacts; ++contact) {
      const std::array bodies{m.geom_bodyid[geoms[2 * contact]], m.geom_bodyid[geoms[2 * contact + 1]]};
      if (bodies[0] != target_ && bodies[1] != target_) continue;
      if (follows(m, rule::no_rigid_contact) && last_dof(m, bodies[0]) == last_dof(m, bodies[1])) continue;
      ++count;
      const V point = data_.input("contact_pos").vector(contact);
      for (const auto& [dof, column] : relative_jacobian(m, data_, bodies, {point, point}))
        stretch.row[dof] += dot(data_.input("contact_frame").vector(3 * contact), column.linear);
    }
    for (auto& [dof, entry] : stretch.row) entry = entry / Real(count);
    return stretch;
  }

  const StepModel& m;
  StepData<Real>& data_;
  int id_, target_, second_;
  const double* gear_;
};

}  // namespace truestep::reference
