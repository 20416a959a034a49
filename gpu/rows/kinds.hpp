// Each kind of row. These store the entries of J that are not 0.
#pragma once

#include "gpu/rows/problem.hpp"

namespace truestep::gpu::rows {

struct Softness {
  float d1, impedance, stiffness, damping;

  // `From` is a pointer or a Vector.
  template <class From>
  SIMT_DEVICE Softness(const DeviceModel& m, const From& solref, const From& solimp, float violation)
      : d1(in_range(solimp[1])) {
    const float d0 = in_range(solimp[0]);
    const float middle = in_range(solimp[3]);
    const float x = clamped(magnitude(violation) / solimp[2], 0, 1);
    const float end = x <= middle ? middle : 1 - middle;
    const float rise = end * power((x <= middle ? x : 1 - x) / end, at_least(solimp[4], 1));
    impedance = solimp[2] <= guard ? (d0 + d1) / 2 : multiply_add(x <= middle ? rise : 1 - rise, d1 - d0, d0);
    set_spring(m, solref[0], solref[1]);
  }

  SIMT_DEVICE void set_spring(const DeviceModel& m, float first, float second) {
    if (first <= 0 && second <= 0) {
      stiffness = -first / (d1 * d1);
      damping = -second / d1;
      return;
    }
    const bool mixed = first <= 0 || second <= 0;
    const float time = d1 * at_least(mixed ? 0.02F : first, *m.opt_refsafe != 0 ? 2 * *m.opt_timestep : 0);
    const float period = mixed ? time : time * second;
    stiffness = 1 / (period * period);
    damping = 2 / time;
  }

  [[nodiscard]] SIMT_DEVICE float regulariser(float weight) const {
    return at_least(weight * (1 - impedance) / impedance, guard);
  }
  [[nodiscard]] SIMT_DEVICE float reference(float velocity, float violation) const {
    return -multiply_add(damping, velocity, stiffness * impedance * violation);
  }

 private:
  SIMT_DEVICE static float in_range(float d) {
    return clamped(d, static_cast<float>(least_impedance), static_cast<float>(most_impedance));
  }
};

SIMT_DEVICE Row friction_row(const Problem& p, int w, const Entries& row, int dof) {
  const Softness soft(p.m, p.m.dof_solref + 2 * dof, p.m.dof_solimp + 5 * dof, 0);
  row[dof] = 1;
  return {row_type::dof_friction, dof, 0, soft.regulariser(p.m.dof_invweight0[dof]), soft.reference(p.qvel[w][dof], 0)};
}

// How far a joint is inside one side of its limit, and the direction in which that grows. A ball has only side 0.
struct Clearance {
  float pos;
  Vec3 direction;

  SIMT_DEVICE Clearance(const Problem& p, int w, int joint, int side) : direction{side == 0 ? 1.0F : -1.0F, 0, 0} {
    const Vector<const float> q = p.qpos[w].from(p.m.jnt_qposadr[joint]);
    const float* range = p.m.jnt_range + 2 * joint;
    pos = direction.x * (q[0] - range[side]);
    if (p.m.jnt_type[joint] != joint_type::ball) return;
    const Vec3 turn = unit(load_quat(q)).logarithm();
    pos = at_least(range[0], range[1]) - length(turn);
    direction = -unit(turn);
  }
};

SIMT_DEVICE Row limit_row(const Problem& p, int w, const Entries& row, int joint, int side) {
  const DeviceModel& m = p.m;
  const Clearance clearance(p, w, joint, side);
  const int dof = m.jnt_dofadr[joint];
  float velocity = 0;
  for (int k = 0; k < m.dofs_of(joint); ++k)
    velocity = multiply_add(row[dof + k] = clearance.direction[k], p.qvel[w][dof + k], velocity);
  const float violation = clearance.pos - m.jnt_margin[joint];
  const Softness soft(m, m.jnt_solref + 2 * joint, m.jnt_solimp + 5 * joint, violation);
  return {row_type::joint_limit, joint, clearance.pos, soft.regulariser(m.dof_invweight0[dof]),
          soft.reference(velocity, violation)};
}

SIMT_DEVICE Row joint_equality_row(const Problem& p, int w, const Entries& row, int id) {
  const DeviceModel& m = p.m;
  const auto shift = [&](int joint) { return p.qpos[w][m.jnt_qposadr[joint]] - m.qpos0[m.jnt_qposadr[joint]]; };
  const float* c = m.eq_data + 11 * id;
  const int second = m.eq_obj2id[id];
  const float y = second >= 0 ? shift(second) : 0;
  const float pos = shift(m.eq_obj1id[id]) - polynomial(y, c[0], c[1], c[2], c[3], c[4]);
  const int dof = m.jnt_dofadr[m.eq_obj1id[id]];
  row[dof] = 1;
  float velocity = p.qvel[w][dof];
  float weight = m.dof_invweight0[dof];
  if (second >= 0) {
    const int other = m.jnt_dofadr[second];
    const float slope = polynomial(y, c[1], 2 * c[2], 3 * c[3], 4 * c[4]);
    row[other] -= slope;
    velocity = multiply_add(-slope, p.qvel[w][other], velocity);
    weight += m.dof_invweight0[other];
  }
  const Softness soft(m, m.eq_solref + 2 * id, m.eq_solimp + 5 * id, pos);
  return {row_type::equality, id, pos, soft.regulariser(weight), soft.reference(velocity, pos)};
}

// One side of a connect or a weld.
struct Attachment {
  int body;
  Pose pose;
  Vec3 spin;
  Spatial drift;  // its angular acceleration and that of its point, when every qacc is 0

  SIMT_DEVICE Attachment(const Problem& p, int w, int id, int side)
      : body(p.m.operand(id, side)),
        pose(operand_pose(p, w, id, side)),
        spin(load_vec3(p.cvel[w].row(body))),
        drift(drift_at(p, w, body, pose.p)) {}
};

// Rows 0 to 2 hold two points together, and rows 3 to 5 two orientations.
SIMT_DEVICE Row body_equality_row(const Problem& p, int w, const Entries& row, int id, int k) {
  const DeviceModel& m = p.m;
  const Attachment a(p, w, id, 0);
  const Attachment b(p, w, id, 1);
  const float scale = m.eq_type[id] == equality_type::weld ? m.eq_data[11 * id + 10] : 0;
  const auto between = [&](const Quat& q) { return (b.pose.r.conjugate() * q * a.pose.r).v * scale; };
  const Spatial error{between({1, {}}), a.pose.p - b.pose.p};
  const float pos = k < 3 ? error.linear[k] : error.angular[k - 3];
  const float velocity = p.walk_chains(w, row, a.body, a.pose.p, b.body, b.pose.p, false, [&](const Spatial& column) {
    return k < 3 ? column.linear[k] : between({0, column.angular})[k - 3] / 2;
  });
  // δ⊗ω₁ − ω₂⊗δ, where δ = ω₁ − ω₂, is (−δ·δ; 2ω₁×ω₂).
  const Vec3 slip = a.spin - b.spin;
  const Quat turning{-dot(slip, slip) / 2, a.drift.angular - b.drift.angular + cross(a.spin, b.spin)};
  const float drift = k < 3 ? (a.drift.linear - b.drift.linear)[k] : between(turning)[k - 3] / 2;
  const Softness soft(m, m.eq_solref + 2 * id, m.eq_solimp + 5 * id, simt::sqrt(dot(error, error)));
  return {row_type::equality, id, pos, soft.regulariser(p.weight(a.body, b.body, k / 3)),
          soft.reference(velocity, pos) - (planted(Fault::lost_drift) ? 0 : drift)};
}

SIMT_DEVICE float cone_friction(const Problem& p, int w, int contact) {
  return p.friction[w](contact, 0) /
         (planted(Fault::rootless_impratio) ? *p.m.opt_impratio : simt::sqrt(*p.m.opt_impratio));
}

SIMT_DEVICE Row contact_row(const Problem& p, int w, const Entries& row, int contact, int k) {
  const Vector<const float> frame = p.frame[w].row(contact);
  const Vector<const float> friction = p.friction[w].row(contact);
  const bool has_friction = p.dim[w][contact] > 1;
  const bool pyramid = has_friction && *p.m.opt_cone != elliptic_cones;
  // The row is the normal, if it has a part in it, plus `share` of one of the six directions.
  const int direction = pyramid ? 1 + k / 2 : k;
  const float share = pyramid ? friction[k / 2] * static_cast<float>(1 - 2 * (k % 2)) : 1;
  const Vec3 axis = load_vec3(frame, 3 * (direction % 3));
  Spatial along{{}, pyramid ? load_vec3(frame) : Vec3{}};
  along = along.plus(direction < 3 ? Spatial{{}, axis} : Spatial{axis, {}}, share);

  const int a = p.body_of(w, contact, 1);
  const int b = p.body_of(w, contact, 0);
  const Vec3 point = load_vec3(p.contact_pos[w].row(contact));
  const float velocity =
      p.walk_chains(w, row, a, point, b, point, true, [&](const Spatial& column) { return dot(along, column); });
  const float dist = p.dist[w][contact];
  const float violation = dist - p.includemargin[w][contact];
  Softness soft(p.m, p.solref[w].row(contact), p.solimp[w].row(contact), violation);
  const float mu = cone_friction(p, w, contact);
  const float R = soft.regulariser(p.weight(a, b, 0) * (pyramid ? multiply_add(friction[0], friction[0], 1.0F) : 1));
  if (pyramid) return {row_type::pyramidal, contact, dist, 2 * mu * mu * R, soft.reference(velocity, violation)};
  if (k == 0)
    return {has_friction ? row_type::elliptic : row_type::frictionless, contact, dist, R,
            soft.reference(velocity, violation)};
  const Vector<const float> own = p.solreffriction[w].row(contact);
  if (own[0] != 0 || own[1] != 0) soft.set_spring(p.m, own[0], own[1]);
  return {row_type::elliptic, contact, 0, R * mu * mu / (friction[k - 1] * friction[k - 1]),
          soft.reference(velocity, 0)};
}

}  // namespace truestep::gpu::rows
