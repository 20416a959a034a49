// The arrays of the `sensors` stage.
#pragma once

#include <algorithm>

#include "gpu/common/points.hpp"
#include "gpu/sensors/felt_tendons.hpp"

namespace truestep::gpu::sensors {

struct Problem {
  Worlds worlds;
  DeviceModel m;
  FeltTendons felt;
  // Whether any sensor reads the forces between bodies, or those of contacts. Most models skip the loops for them.
  bool needs_wrenches, needs_contacts;
  Vectors<const float> qpos, qvel, qacc, ten_length, ten_J, ten_velocity, actuator_length, actuator_velocity,
      actuator_force, qfrc_actuator, dist, efc_force;
  Matrices<const float> xfrc_applied, xpos, xquat, xipos, ximat, geom_xpos, geom_xmat, subtree_com, cinert, cdof,
      cdof_dot, cvel, contact_pos, frame, friction;
  Scalars<const std::int32_t> ncon, nefc;
  Vectors<const std::int32_t> dim, type, id;
  Matrices<const std::int32_t> geom;
  Vectors<float> sensordata;
  // The torque and the force of each contact in its own frame, what each body's motion takes less what is applied to
  // it, and the push along each spatial tendon.
  Matrices<float> contact_wrench, body_wrench;
  Vectors<float> tendon_push;

  // The harness has checked that the call has those of the optional inputs that its model needs.
  explicit Problem(Call& call)
      : worlds(call.worlds()),
        m(call.prepared<ModelTables>().device),
        felt(call.prepared<FeltTendons>()),
        needs_wrenches(has_any(call, {sensor::force, sensor::torque})),
        needs_contacts(needs_wrenches || has_any(call, {sensor::touch, sensor::contact})),
        qpos(call.vectors<const float>("qpos")),
        qvel(call.vectors<const float>("qvel")),
        qacc(call.vectors<const float>("qacc")),
        ten_length(call.vectors<const float>("ten_length", Call::optional)),
        ten_J(call.vectors<const float>("ten_J", Call::optional)),
        ten_velocity(call.vectors<const float>("ten_velocity", Call::optional)),
        actuator_length(call.vectors<const float>("actuator_length", Call::optional)),
        actuator_velocity(call.vectors<const float>("actuator_velocity", Call::optional)),
        actuator_force(call.vectors<const float>("actuator_force", m.nu == 0)),
        qfrc_actuator(call.vectors<const float>("qfrc_actuator")),
        dist(call.vectors<const float>("contact_dist")),
        efc_force(call.vectors<const float>("efc_force")),
        xfrc_applied(call.matrices<const float>("xfrc_applied", Call::optional)),
        xpos(call.matrices<const float>("xpos")),
        xquat(call.matrices<const float>("xquat")),
        xipos(call.matrices<const float>("xipos")),
        ximat(call.matrices<const float>("ximat")),
        geom_xpos(call.matrices<const float>("geom_xpos")),
        geom_xmat(call.matrices<const float>("geom_xmat")),
        subtree_com(call.matrices<const float>("subtree_com")),
        cinert(call.matrices<const float>("cinert")),
        cdof(call.matrices<const float>("cdof")),
        cdof_dot(call.matrices<const float>("cdof_dot")),
        cvel(call.matrices<const float>("cvel")),
        contact_pos(call.matrices<const float>("contact_pos")),
        frame(call.matrices<const float>("contact_frame")),
        friction(call.matrices<const float>("contact_friction")),
        ncon(call.scalars<const std::int32_t>("ncon")),
        nefc(call.scalars<const std::int32_t>("nefc")),
        dim(call.vectors<const std::int32_t>("contact_dim")),
        type(call.vectors<const std::int32_t>("efc_type")),
        id(call.vectors<const std::int32_t>("efc_id")),
        geom(call.matrices<const std::int32_t>("contact_geom")),
        sensordata(call.vectors<float>("sensordata")),
        contact_wrench(call.workspace<float>(needs_contacts ? dim.size : 0, 6)),
        body_wrench(call.workspace<float>(needs_wrenches ? m.nbody : 0, 6)),
        tendon_push(call.workspace<float>(needs_wrenches ? m.ntendon : 0)) {}

  [[nodiscard]] SIMT_DEVICE int contacts(int w) const { return smaller(ncon[w], dim.size); }
  [[nodiscard]] SIMT_DEVICE int rows(int w) const { return smaller(nefc[w], type.size); }

  // How many rows of one constraint start at this row. It is 0 for any but its first.
  [[nodiscard]] SIMT_DEVICE int rows_from(int w, int row) const {
    const auto is_alike = [&](int other) { return type[w][other] == type[w][row] && id[w][other] == id[w][row]; };
    if (row > 0 && is_alike(row - 1)) return 0;
    int end = row + 1;
    while (end < rows(w) && is_alike(end)) ++end;
    return end - row;
  }

  [[nodiscard]] SIMT_DEVICE int body_of(int w, int contact, int side) const {
    return m.geom_bodyid[geom[w](contact, side)];
  }
  [[nodiscard]] SIMT_DEVICE Vec3 point_of(int w, int contact) const { return load_vec3(contact_pos[w].row(contact)); }
  [[nodiscard]] SIMT_DEVICE Axes axes_of(int w, int contact) const {
    const Vector<const float> axes = frame[w].row(contact);
    return {load_vec3(axes), load_vec3(axes, 3), load_vec3(axes, 6)};
  }
  [[nodiscard]] SIMT_DEVICE Spatial wrench_of(int w, int contact) const {
    return load_spatial(contact_wrench[w].row(contact));
  }
  [[nodiscard]] SIMT_DEVICE Spatial wrench_in_world(int w, int contact) const {
    const Spatial own = wrench_of(w, contact);
    const Axes X = axes_of(w, contact);
    return {X.to_world(own.angular), X.to_world(own.linear)};
  }

  // A body's spin, and the velocity of its point.
  [[nodiscard]] SIMT_DEVICE Spatial velocity_at(int w, int body, const Vec3& point) const {
    const Spatial v = load_spatial(cvel[w].row(body));
    return {v.angular, v.at(arm_to(*this, w, body, point))};
  }

  // The world accelerates against gravity.
  [[nodiscard]] SIMT_DEVICE Spatial acceleration_of(int w, int body) const {
    Spatial A{{}, -load_vec3(m.opt_gravity)};
    for (int dof = m.body_last_dof[body]; dof >= 0; dof = m.dof_parentid[dof])
      A = A.plus(load_spatial(cdof_dot[w].row(dof)), qvel[w][dof]).plus(load_spatial(cdof[w].row(dof)), qacc[w][dof]);
    return A;
  }

 private:
  static bool has_any(Call& call, std::initializer_list<std::int32_t> types) {
    const Model<float>& host = call.prepared<ModelTables>().host;
    const std::int32_t* end = host.sensor_type + host.nsensor;
    return std::find_first_of(host.sensor_type, end, types.begin(), types.end()) != end;
  }
};

// 1 if a limit's first row is at the lower end of its range, and −1 at the upper. One row alone is at the nearer.
SIMT_DEVICE float sign_of_limit(int rows, float value, const float* range) {
  return rows > 1 || value - range[0] <= range[1] - value ? 1 : -1;
}

}  // namespace truestep::gpu::sensors
