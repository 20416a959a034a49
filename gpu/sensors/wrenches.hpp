// The forces of contacts, and what a body's parent exerts on it.
#pragma once

#include "gpu/common/springs.hpp"
#include "gpu/common/tendon_path.hpp"
#include "gpu/sensors/problem.hpp"

namespace truestep::gpu::sensors {

// A contact without rows has no force.
struct IdleContacts {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.contact_wrench.rows; }
  SIMT_DEVICE static void run(const Problem& p, int w, int contact) {
    if (contact < p.contacts(w)) store(p.contact_wrench[w].row(contact), Spatial{});
  }
};

struct ContactWrenches {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.needs_contacts ? p.type.size : 0; }
  SIMT_DEVICE static void run(const Problem& p, int w, int row) {
    if (row >= p.rows(w) || p.type[w][row] < row_type::frictionless) return;
    const int contact = p.id[w][row];
    const int dim = p.dim[w][contact];
    const bool pyramid = dim > 1 && *p.m.opt_cone != elliptic_cones;
    if (p.rows_from(w, row) < (pyramid ? 2 * (dim - 1) : dim)) return;
    const Vector<const float> force = p.efc_force[w].from(row);
    const Vector<float> wrench = p.contact_wrench[w].row(contact);
    float normal = pyramid ? 0 : force[0];
    for (int k = 1; k < dim; ++k) {
      wrench[(k + 3) % 6] = pyramid ? (force[2 * k - 2] - force[2 * k - 1]) * p.friction[w](contact, k - 1) : force[k];
      if (pyramid && (k < 3 || !planted(Fault::four_edges))) normal += force[2 * k - 2] + force[2 * k - 1];
    }
    wrench[3] = normal;
  }
};

// A torque and a force at a point, about the centre of mass of the body's tree.
SIMT_DEVICE Spatial about_centre(const Problem& p, int w, int body, const Vec3& point, const Spatial& wrench) {
  return {wrench.angular + cross(arm_to(p, w, body, point), wrench.linear), wrench.linear};
}

struct BodyWrenches {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.body_wrench.rows; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    const Inertia I = load_inertia(p.cinert[w].row(body));
    const Spatial v = load_spatial(p.cvel[w].row(body));
    Spatial wrench = I * p.acceleration_of(w, body) + v.cross_force(I * v);
    if (p.xfrc_applied.data != nullptr) {
      const Vector<const float> applied = p.xfrc_applied[w].row(body);
      const Vec3 centre = load_vec3(p.xipos[w].row(body));
      wrench = wrench.plus(about_centre(p, w, body, centre, {load_vec3(applied, 3), load_vec3(applied)}), -1);
    }
    store(p.body_wrench[w].row(body), wrench);
  }
};

// All that acts along a spatial tendon, positive where it would lengthen it.
struct TendonPushes {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.tendon_push.size; }
  SIMT_DEVICE static void run(const Problem& p, int w, int id) {
    const DeviceModel& m = p.m;
    if (!m.is_spatial(id)) return;
    float push = of_rows(p, w, id) - Tension(m, id, p.ten_length[w][id], p.ten_velocity[w][id]).force;
    for (int actuator = 0; actuator < m.ntrn; ++actuator) {
      if (m.actuator_trntype[actuator] == transmission::tendon && m.actuator_trnid[2 * actuator] == id)
        push = multiply_add(p.actuator_force[w][actuator], m.actuator_gear[6 * actuator], push);
    }
    if (m.tendon_armature[id] != 0) {
      const float acceleration = m.tendon_rows.times(id, p.ten_J[w], p.qacc[w]) + tendon_drift(p, w, id);
      push = multiply_add(-m.tendon_armature[id], acceleration, push);
    }
    p.tendon_push[w][id] = push;
  }

 private:
  SIMT_DEVICE static float of_rows(const Problem& p, int w, int tendon) {
    float push = 0;
    for (int row = 0; row < p.rows(w); ++row) {
      if (const float share = share_of_row(p, w, tendon, row); share != 0)
        push = multiply_add(share, p.efc_force[w][row], push);
    }
    return push;
  }

  // The row's J is this many times the tendon's.
  SIMT_DEVICE static float share_of_row(const Problem& p, int w, int tendon, int row) {
    const DeviceModel& m = p.m;
    const int type = p.type[w][row];
    const int id = p.id[w][row];
    const float length = p.ten_length[w][tendon];
    if (type == row_type::equality && m.eq_type[id] == equality_type::tendon) {
      const float* c = m.eq_data + 11 * id;
      const float slope = polynomial(length - m.tendon_length0[tendon], c[1], 2 * c[2], 3 * c[3], 4 * c[4]);
      return (m.eq_obj1id[id] == tendon ? 1.0F : 0.0F) - (m.eq_obj2id[id] == tendon ? slope : 0);
    }
    if (id != tendon || (type != row_type::tendon_friction && type != row_type::tendon_limit)) return 0;
    if (type == row_type::tendon_friction) return 1;
    const int rows = p.rows_from(w, row);
    return rows == 0 ? -1 : sign_of_limit(rows, length, m.tendon_range + 2 * tendon);
  }
};

// What a subtree's motion takes, less all that acts on it from outside the joints.
class JointWrench {
 public:
  SIMT_DEVICE JointWrench(const Problem& problem, int world, int body)
      : p(problem), w(world), first_(body > 0 ? body : 1), end_(p.m.body_end[body]) {
    for (int member = first_; member < end_; ++member) sum = sum + load_spatial(p.body_wrench[w].row(member));
    for (int contact = 0; contact < p.contacts(w); ++contact) {
      const int a = p.body_of(w, contact, 0);
      const int b = p.body_of(w, contact, 1);
      const Vec3 point = p.point_of(w, contact);
      if (has(a) || has(b)) exert(a, point, b, point, p.wrench_in_world(w, contact));
    }
    for (int row = 0; row < p.rows(w) && p.m.neq > 0; ++row) {
      if (p.type[w][row] == row_type::equality) exert_equality(row);
    }
    const bool feels_tendons = p.m.follows(rule::tendon_reaction) && !planted(Fault::numb_to_tendons);
    for (int k = p.felt.start[body]; k < p.felt.start[body + 1] && feels_tendons; ++k) exert_tendon(p.felt.tendons[k]);
  }

  Spatial sum{};

 private:
  [[nodiscard]] SIMT_DEVICE bool has(int body) const { return body >= first_ && body < end_; }

  // Body b gets the wrench, and body a its reaction.
  SIMT_DEVICE void exert(int a, const Vec3& on_a, int b, const Vec3& on_b, const Spatial& wrench) {
    if (has(a)) sum = sum + about_centre(p, w, a, on_a, wrench);
    if (has(b)) sum = sum.plus(about_centre(p, w, b, on_b, wrench), -1);
  }

  SIMT_DEVICE void exert_equality(int row) {
    const DeviceModel& m = p.m;
    const int id = p.id[w][row];
    const bool weld = m.eq_type[id] == equality_type::weld;
    if (m.eq_type[id] > equality_type::weld || p.rows_from(w, row) < (weld ? 6 : 3)) return;
    const Pose a = operand_pose(p, w, id, 0);
    const Pose b = operand_pose(p, w, id, 1);
    Vec3 torque = weld ? load_vec3(p.efc_force[w], row + 3) : Vec3{};
    if (m.follows(rule::weld_torque) && !planted(Fault::raw_weld_torque))
      torque = (b.r * Quat{0, torque} * a.r.conjugate()).v * (m.eq_data[11 * id + 10] / 2);
    exert(m.operand(id, 1), b.p, m.operand(id, 0), a.p, {torque, load_vec3(p.efc_force[w], row)});
  }

  SIMT_DEVICE void exert_tendon(int id) {
    for_each_span(p.m, id, [&](int from, int around, int to, float share) {
      const bool on_geom = around >= 0 && has(p.m.geom_bodyid[p.m.wrap_objid[around]]);
      if (!on_geom && !has(p.m.site_bodyid[from]) && !has(p.m.site_bodyid[to])) return;
      const float push = p.tendon_push[w][id] * share;
      follow_span(p, w, from, around, to, [&](int body, const Vec3& point, int next_body, const Vec3& next) {
        if (body != next_body) exert(body, point, next_body, next, {{}, unit(next - point) * push});
      });
    });
  }

  const Problem& p;
  int w, first_, end_;
};

}  // namespace truestep::gpu::sensors
