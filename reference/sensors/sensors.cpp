#include "reference/sensors/sensors.hpp"

#include "reference/sensors/contact_sensors.hpp"
#include "reference/sensors/joint_wrenches.hpp"

namespace truestep::reference {
namespace {

// A kernel need not read the frames and inertias that `dynamics` shows: it may make them again from the bodies' poses.
// So each keeps its value, and gets the error that `dynamics` allows it. Returns subtree_com with those errors, while
// the input stays exact as the point that the spatial vectors are about.
std::vector<Bounded> allow_remade_inputs(const StepModel& m, StepData<Bounded>& data) {
  const std::array names{"xipos", "ximat", "geom_xpos", "geom_xmat", "cinert", "subtree_com"};
  StepData<Bounded> remade{.reals = {{"xpos", data.reals["xpos"]}, {"xquat", data.reals["xquat"]}}};
  for (const char* name : names) {
    for (const Bounded& entry : data.reals[name]) remade.observed[name].push_back(entry.value());
  }
  place_frames(m, remade);
  weigh_bodies(m, remade);
  std::vector<Bounded> centres = data.reals["subtree_com"];
  for (const std::string name : names) {
    std::vector<Bounded>& values = name == "subtree_com" ? centres : data.reals[name];
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = {values[i].value(), remade.expected[name][i].error()};
  }
  return centres;
}

template <class Real>
class Reading {
  using V = Vec3<Real>;
  using Q = Quat<Real>;
  using Values = std::vector<Real>;

 public:
  Reading(const StepModel& model, StepData<Real>& data, const RowForces<Real>& rows, const Values& centres, int id)
      : m(model),
        data_(data),
        rows_(rows),
        centres_(centres),
        id_(id),
        type_(m.sensor_type[id]),
        object_(m.sensor_objid[id]) {}

  [[nodiscard]] Values values() const {
    if (type_ == sensor::touch) return {touch_reading(m, data_, rows_, id_)};
    if (type_ <= sensor::magnetometer) return listed(of_site());
    if (type_ <= sensor::ball_angvel) return of_coordinates();
    if (type_ <= sensor::tendon_limit_force) return {of_limit()};
    if (type_ == sensor::frame_quat) return listed(orientation_of_frame());
    if (type_ <= sensor::frame_angacc) return listed(of_frame());
    if (type_ <= sensor::subtree_angmom) return listed(of_subtree());
    if (type_ == sensor::inside_site) return {Real(is_inside_site() ? 1 : 0)};
    return ContactSensor<Real>(m, data_, rows_, id_).read();
  }

 private:
  struct Frame {
    int body;
    V p;
    Q r;
    Mat3<Real> X;
  };

  template <int N>
  static Values listed(const Tuple<Real, N>& values) {
    return {values.at.begin(), values.at.end()};
  }

  [[nodiscard]] Column<Real> in(const char* name) const { return data_.input(name); }

  [[nodiscard]] Frame frame_of(int type, int id) const {
    if (type == object::site) {
      const Pose<Real> pose = site_frame(m, data_, id);
      return {m.site_bodyid[id], pose.p, pose.r, matrix_of(pose.r)};
    }
    if (type == object::geom) {
      return {m.geom_bodyid[id], in("geom_xpos").vector(id),
              product(orientation(data_, m.geom_bodyid[id]), Q::load(m.geom_quat, id)),
              in("geom_xmat").template tuple<9>(id)};
    }
    const Q r = orientation(data_, id);
    if (type == object::xbody) return {id, in("xpos").vector(id), r, matrix_of(r)};
    return {id, in("xipos").vector(id), product(r, Q::load(m.body_iquat, id)), in("ximat").template tuple<9>(id)};
  }

  [[nodiscard]] Frame own_frame() const { return frame_of(m.sensor_objtype[id_], object_); }
  [[nodiscard]] bool is_relative() const { return m.sensor_refid[id_] >= 0; }
  [[nodiscard]] Frame reference_frame() const { return frame_of(m.sensor_reftype[id_], m.sensor_refid[id_]); }

  [[nodiscard]] Spatial<Real> velocity_of(const Frame& frame) const {
    const Spatial<Real> v = in("cvel").spatial(frame.body);
    return {v.angular, isotropic(v.at(arm_to(m, data_, frame.body, frame.p)))};
  }

  // That of the frame's origin, with gravity's opposite added.
  [[nodiscard]] Spatial<Real> acceleration_of(const Frame& frame) const {
    if (last_dof(m, frame.body) < 0 && !follows(m, rule::static_gravity)) return {};
    const Spatial<Real> A = body_accelerations(m, data_)[frame.body];
    const Spatial<Real> v = velocity_of(frame);
    // A kernel may take the cross product in the frame's own axes.
    const V spin = isotropic(to_world(frame.X, to_local(frame.X, v.angular)));
    const V turning =
        cross(is_bounded<Real> && !data_.sharp ? V(with_errors_of(v.angular, spin)) : v.angular, v.linear);
    return {A.angular, isotropic(A.at(arm_to(m, data_, frame.body, frame.p)) + turning)};
  }

  static V with_errors_of(V values, const V& other) {
    if constexpr (is_bounded<Real>) {
      for (int k = 0; k < 3; ++k) values[k] = {values[k].value(), other[k].error()};
    }
    return values;
  }

  [[nodiscard]] V of_site() const {
    const Frame site = own_frame();
    if (type_ == sensor::magnetometer) return to_local(site.X, V::load(m.opt_magnetic));
    if (type_ == sensor::accelerometer) return to_local(site.X, acceleration_of(site).linear);
    if (type_ == sensor::velocimeter) return to_local(site.X, velocity_of(site).linear);
    if (type_ == sensor::gyro) return to_local(site.X, velocity_of(site).angular);
    const Spatial<Real> wrench = JointWrenches<Real>(m, data_, rows_).find()[site.body];
    if (type_ == sensor::force) return to_local(site.X, wrench.linear);
    return to_local(site.X, wrench.angular - cross(arm_to(m, data_, site.body, site.p), wrench.linear));
  }

  [[nodiscard]] Values of_coordinates() const {
    switch (type_) {
      case sensor::joint_pos:
        return {in("qpos")[m.jnt_qposadr[object_]]};
      case sensor::joint_vel:
        return {in("qvel")[m.jnt_dofadr[object_]]};
      case sensor::tendon_pos:
        return {in("ten_length")[object_]};
      case sensor::tendon_vel:
        return {in("ten_velocity")[object_]};
      case sensor::actuator_pos:
        return {in("actuator_length")[object_]};
      case sensor::actuator_vel:
        return {in("actuator_velocity")[object_]};
      case sensor::actuator_force:
        return {in("actuator_force")[object_]};
      case sensor::joint_actuator_force:
        return {in("qfrc_actuator")[m.jnt_dofadr[object_]]};
      case sensor::ball_quat:
        return listed(unit(in("qpos").template tuple<4>(0, m.jnt_qposadr[object_])));
      case sensor::ball_angvel:
        return listed(in("qvel").template tuple<3>(0, m.jnt_dofadr[object_]));
      default:
        return {actuation_of_tendon()};
    }
  }

  [[nodiscard]] Real actuation_of_tendon() const {
    Real sum = 0;
    for (int id = 0; id < m.ntrn; ++id) {
      if (m.actuator_trntype[id] == transmission::tendon && m.actuator_trnid[2 * id] == object_)
        sum += in("actuator_force")[id];
    }
    return sum;
  }

  // Of the limit's first row, and 0 without one.
  [[nodiscard]] Real of_limit() const {
    const bool tendon = type_ >= sensor::tendon_limit_pos;
    const Values forces = rows_.of(tendon ? row_type::tendon_limit : row_type::joint_limit, object_);
    if (forces.empty()) return 0;
    if (type_ == sensor::joint_limit_force || type_ == sensor::tendon_limit_force) return forces.front();
    const auto [room, rate] = tendon ? room_of_tendon(forces.size()) : room_of_joint(forces.size());
    if (type_ == sensor::joint_limit_vel || type_ == sensor::tendon_limit_vel) return rate;
    // A kernel may add the margin to show a row's position, and take it off again.
    const Real margin = (tendon ? m.tendon_margin : m.jnt_margin)[object_];
    return data_.sharp || !is_bounded<Real> ? Real(room - margin) : Real(room - margin + margin - margin);
  }

  // How far a coordinate is inside its limit, and the rate of that.
  static std::pair<Real, Real> room_within(const double* range, int rows, const Real& value, const Real& rate) {
    if (side_of_limit_row(0, rows, static_cast<double>(value), range) == 0) return {value - Real(range[0]), rate};
    return {Real(range[1]) - value, -rate};
  }

  [[nodiscard]] std::pair<Real, Real> room_of_tendon(int rows) const {
    const Real rate = times(tendon_row(m, data_, object_), in("qvel"));
    return room_within(m.tendon_range + 2 * object_, rows, in("ten_length")[object_], rate);
  }

  [[nodiscard]] std::pair<Real, Real> room_of_joint(int rows) const {
    const double* range = m.jnt_range + 2 * object_;
    const int q = m.jnt_qposadr[object_];
    const int dof = m.jnt_dofadr[object_];
    if (m.jnt_type[object_] != joint_type::ball) return room_within(range, rows, in("qpos")[q], in("qvel")[dof]);
    const V turn = logarithm(unit(in("qpos").template tuple<4>(0, q)));
    return {Real(std::max(range[0], range[1])) - length(turn), -dot(unit(turn), in("qvel").template tuple<3>(0, dof))};
  }

  [[nodiscard]] Q orientation_of_frame() const {
    return isotropic(is_relative() ? product(conjugate(reference_frame().r), own_frame().r) : own_frame().r);
  }

  // An acceleration has no reference frame.
  [[nodiscard]] V of_frame() const {
    const Frame own = own_frame();
    if (type_ == sensor::frame_linacc) return acceleration_of(own).linear;
    if (type_ == sensor::frame_angacc) return acceleration_of(own).angular;
    V in_world = in_world_of(own);
    if (!is_relative()) return in_world;
    const Frame base = reference_frame();
    if (type_ >= sensor::frame_x_axis && type_ <= sensor::frame_z_axis) return to_local(base.X, in_world);
    V of_base = in_world_of(base);
    if (type_ == sensor::frame_linvel) of_base += cross(velocity_of(base).angular, own.p - base.p);
    // A kernel may turn the two before it subtracts them, which loses more.
    if (is_bounded<Real> && !data_.sharp) return to_local(base.X, in_world) - to_local(base.X, of_base);
    return to_local(base.X, in_world - of_base);
  }

  [[nodiscard]] V in_world_of(const Frame& frame) const {
    if (type_ == sensor::frame_pos) return isotropic(frame.p);
    if (type_ == sensor::frame_linvel) return velocity_of(frame).linear;
    if (type_ == sensor::frame_angvel) return velocity_of(frame).angular;
    return axis_of(frame.X, type_ - sensor::frame_x_axis);
  }

  // Each body's momentum is about its tree's centre of mass, and is moved to the subtree's. The bound of that also
  // holds for a sum of momenta about the bodies' own centres, whose terms are no larger.
  [[nodiscard]] V of_subtree() const {
    V centre = V::load(centres_.data(), object_);
    if (type_ == sensor::subtree_com) return centre;
    Spatial<Real> sum;
    for (int body = object_; body == object_ || (body < m.nbody && m.body_parentid[body] >= object_); ++body) {
      const Spatial<Real> h = momentum(in("cinert").template tuple<10>(body), in("cvel").spatial(body));
      sum = sum + Spatial<Real>{h.angular - cross(arm_to(m, data_, body, centre), h.linear), h.linear};
    }
    if (type_ == sensor::subtree_angmom) return isotropic(sum.angular);
    return isotropic(sum.linear * (Real(1) / Real(std::max(m.body_subtreemass[object_], model_guard))));
  }

  // A body without a mass of its own is where its subtree's is.
  [[nodiscard]] bool is_inside_site() const {
    const bool hollow = m.sensor_objtype[id_] == object::body && object_ > 0 && m.body_mass[object_] < model_guard &&
                        m.body_subtreemass[object_] >= model_guard;
    const V point = hollow ? V::load(centres_.data(), object_) : own_frame().p;
    return meet_site(m, data_, m.sensor_refid[id_], point).settled();
  }

  const StepModel& m;
  StepData<Real>& data_;
  const RowForces<Real>& rows_;
  const Values& centres_;
  int id_, type_, object_;
};

}  // namespace

template <class Real>
SensorReadings<Real>::SensorReadings(const StepModel& model, StepData<Real>& data)
    : m(model), data_(data), rows_(model, data), centres_(data.reals["subtree_com"]) {
  if constexpr (is_bounded<Real>) {
    if (!data.sharp) centres_ = allow_remade_inputs(m, data);
  }
}

template <class Real>
std::vector<Real> SensorReadings<Real>::read(int id) const {
  std::vector<Real> values = Reading<Real>(m, data_, rows_, centres_, id).values();
  const Real cutoff = m.sensor_cutoff[id];
  if (m.sensor_cutoff[id] <= 0 || m.sensor_type[id] == sensor::contact) return values;
  for (Real& value : values) {
    if (m.sensor_datatype[id] == datatype::real) value = clamped(value, Real(-cutoff), cutoff);
    if (m.sensor_datatype[id] == datatype::positive) value = smaller(value, cutoff);
  }
  return values;
}

template class SensorReadings<Exact>;
template class SensorReadings<Bounded>;

}  // namespace truestep::reference
