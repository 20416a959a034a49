// What one sensor reads.
#pragma once

#include "gpu/sensors/contact_sensors.hpp"
#include "gpu/sensors/wrenches.hpp"

namespace truestep::gpu::sensors {

class Reading {
 public:
  SIMT_DEVICE Reading(const Problem& problem, int world, int id)
      : p(problem), m(p.m), w(world), id_(id), type_(m.sensor_type[id]), object_(m.sensor_objid[id]) {}

  // Before the cutoff.
  SIMT_DEVICE void write(const Vector<float>& values) const {
    if (type_ == sensor::contact) {
      ContactSensor(p, w, id_, values).read();
    } else if (type_ == sensor::ball_quat) {
      store(values, unit(load_quat(p.qpos[w], m.jnt_qposadr[object_])));
    } else if (type_ == sensor::frame_quat) {
      store(values, is_relative() ? reference_frame().r.conjugate() * own_frame().r : own_frame().r);
    } else if (m.sensor_dim[id_] == 1) {
      values[0] = scalar();
    } else {
      store(values, vector());
    }
  }

 private:
  struct Frame {
    int body;
    Vec3 p;
    Quat r;
    Axes X;
  };

  [[nodiscard]] SIMT_DEVICE Frame frame_of(int type, int id) const {
    if (type == object::site || type == object::xbody) {
      const Pose pose = type == object::site ? site_pose(p, w, id) : body_pose(p, w, id);
      return {type == object::site ? m.site_bodyid[id] : id, pose.p, pose.r, pose.r.axes()};
    }
    const bool geom = type == object::geom;
    const int body = geom ? m.geom_bodyid[id] : id;
    return {body, load_vec3((geom ? p.geom_xpos : p.xipos)[w].row(id)),
            body_pose(p, w, body).r * load_quat(geom ? m.geom_quat : m.body_iquat, 4 * id),
            load_axes((geom ? p.geom_xmat : p.ximat)[w].row(id))};
  }

  [[nodiscard]] SIMT_DEVICE Frame own_frame() const { return frame_of(m.sensor_objtype[id_], object_); }
  [[nodiscard]] SIMT_DEVICE bool is_relative() const { return m.sensor_refid[id_] >= 0; }
  [[nodiscard]] SIMT_DEVICE Frame reference_frame() const {
    return frame_of(m.sensor_reftype[id_], m.sensor_refid[id_]);
  }
  [[nodiscard]] SIMT_DEVICE Spatial velocity_of(const Frame& frame) const {
    return p.velocity_at(w, frame.body, frame.p);
  }

  [[nodiscard]] SIMT_DEVICE Spatial acceleration_of(const Frame& frame) const {
    if (m.body_last_dof[frame.body] < 0 && !m.follows(rule::static_gravity)) return {};
    const Spatial A = p.acceleration_of(w, frame.body);
    const Spatial v = velocity_of(frame);
    const Vec3 turning = planted(Fault::spatial_acceleration) ? Vec3{} : cross(v.angular, v.linear);
    return {A.angular, A.at(arm_to(p, w, frame.body, frame.p)) + turning};
  }

  [[nodiscard]] SIMT_DEVICE float scalar() const {
    switch (type_) {
      case sensor::touch:
        return touch(p, w, object_);
      case sensor::joint_pos:
        return p.qpos[w][m.jnt_qposadr[object_]];
      case sensor::joint_vel:
        return p.qvel[w][m.jnt_dofadr[object_]];
      case sensor::tendon_pos:
        return p.ten_length[w][object_];
      case sensor::tendon_vel:
        return p.ten_velocity[w][object_];
      case sensor::actuator_pos:
        return p.actuator_length[w][object_];
      case sensor::actuator_vel:
        return p.actuator_velocity[w][object_];
      case sensor::actuator_force:
        return p.actuator_force[w][object_];
      case sensor::joint_actuator_force:
        return p.qfrc_actuator[w][m.jnt_dofadr[object_]];
      case sensor::tendon_actuator_force:
        return actuation_of_tendon();
      case sensor::inside_site:
        return is_inside_site() ? 1 : 0;
      default:
        return of_limit();
    }
  }

  [[nodiscard]] SIMT_DEVICE float actuation_of_tendon() const {
    float sum = 0;
    for (int id = 0; id < m.ntrn; ++id) {
      if (m.actuator_trntype[id] == transmission::tendon && m.actuator_trnid[2 * id] == object_)
        sum += p.actuator_force[w][id];
    }
    return sum;
  }

  // A body without a mass of its own is where its subtree's is.
  [[nodiscard]] SIMT_DEVICE bool is_inside_site() const {
    const bool hollow = m.sensor_objtype[id_] == object::body && object_ > 0 && m.body_mass[object_] < guard &&
                        m.body_subtreemass[object_] >= guard;
    return meets_site(p, w, m.sensor_refid[id_], hollow ? load_vec3(p.subtree_com[w].row(object_)) : own_frame().p);
  }

  // Of the limit's first row, and 0 without one.
  [[nodiscard]] SIMT_DEVICE float of_limit() const {
    const bool tendon = type_ >= sensor::tendon_limit_pos;
    const int kind = tendon ? row_type::tendon_limit : row_type::joint_limit;
    int row = 0;
    while (row < p.rows(w) && (p.type[w][row] != kind || p.id[w][row] != object_)) ++row;
    if (row >= p.rows(w)) return 0;
    if (type_ == sensor::joint_limit_force || type_ == sensor::tendon_limit_force) return p.efc_force[w][row];
    const bool of_rate = type_ == sensor::joint_limit_vel || type_ == sensor::tendon_limit_vel;
    const float* range = (tendon ? m.tendon_range : m.jnt_range) + 2 * object_;
    const float margin = (tendon ? m.tendon_margin : m.jnt_margin)[object_];
    if (!tendon && m.jnt_type[object_] == joint_type::ball) {
      const Vec3 turn = unit(load_quat(p.qpos[w], m.jnt_qposadr[object_])).logarithm();
      if (of_rate) return -dot(unit(turn), load_vec3(p.qvel[w], m.jnt_dofadr[object_]));
      return at_least(range[0], range[1]) - length(turn) - margin;
    }
    const float value = tendon ? p.ten_length[w][object_] : p.qpos[w][m.jnt_qposadr[object_]];
    const float sign = sign_of_limit(p.rows_from(w, row), value, range);
    if (!of_rate) return sign * (value - range[sign > 0 ? 0 : 1]) - margin;
    return sign * (tendon ? m.tendon_rows.times(object_, p.ten_J[w], p.qvel[w]) : p.qvel[w][m.jnt_dofadr[object_]]);
  }

  [[nodiscard]] SIMT_DEVICE Vec3 vector() const {
    if (type_ == sensor::ball_angvel) return load_vec3(p.qvel[w], m.jnt_dofadr[object_]);
    if (type_ >= sensor::subtree_com) return of_subtree();
    const Frame own = own_frame();
    return type_ <= sensor::magnetometer ? own.X.to_local(at_site(own)) : of_frame(own);
  }

  // In the world's frame.
  [[nodiscard]] SIMT_DEVICE Vec3 at_site(const Frame& site) const {
    if (type_ == sensor::magnetometer) return load_vec3(m.opt_magnetic);
    if (type_ == sensor::accelerometer) return acceleration_of(site).linear;
    if (type_ == sensor::velocimeter) return velocity_of(site).linear;
    if (type_ == sensor::gyro) return velocity_of(site).angular;
    const Spatial wrench = JointWrench(p, w, site.body).sum;
    if (type_ == sensor::force) return wrench.linear;
    return wrench.angular - cross(arm_to(p, w, site.body, site.p), wrench.linear);
  }

  // An acceleration has no reference frame.
  [[nodiscard]] SIMT_DEVICE Vec3 of_frame(const Frame& own) const {
    if (type_ == sensor::frame_linacc) return acceleration_of(own).linear;
    if (type_ == sensor::frame_angacc) return acceleration_of(own).angular;
    Vec3 value = in_world(own);
    if (!is_relative()) return value;
    const Frame base = reference_frame();
    if (type_ == sensor::frame_pos || type_ >= sensor::frame_linvel) value = value - in_world(base);
    if (type_ == sensor::frame_linvel && !planted(Fault::still_reference))
      value = value - cross(velocity_of(base).angular, own.p - base.p);
    return base.X.to_local(value);
  }

  [[nodiscard]] SIMT_DEVICE Vec3 in_world(const Frame& frame) const {
    if (type_ == sensor::frame_pos) return frame.p;
    if (type_ == sensor::frame_linvel) return velocity_of(frame).linear;
    return type_ == sensor::frame_angvel ? velocity_of(frame).angular : frame.X[type_ - sensor::frame_x_axis];
  }

  [[nodiscard]] SIMT_DEVICE Vec3 of_subtree() const {
    const int about =
        type_ == sensor::subtree_angmom && planted(Fault::momentum_about_root) ? m.body_rootid[object_] : object_;
    const Vec3 centre = load_vec3(p.subtree_com[w].row(about));
    if (type_ == sensor::subtree_com) return centre;
    Spatial sum{};
    for (int body = object_; body < m.body_end[object_]; ++body) {
      const Spatial h = load_inertia(p.cinert[w].row(body)) * load_spatial(p.cvel[w].row(body));
      sum = sum + Spatial{h.angular - cross(arm_to(p, w, body, centre), h.linear), h.linear};
    }
    if (type_ == sensor::subtree_angmom) return sum.angular;
    return sum.linear * (1 / at_least(m.body_subtreemass[object_], guard));
  }

  const Problem& p;
  const DeviceModel& m;
  int w, id_, type_, object_;
};

}  // namespace truestep::gpu::sensors
