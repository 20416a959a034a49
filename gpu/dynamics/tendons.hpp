// The loops for tendons: their lengths and Jacobians, their inertia, and their pull.
#pragma once

#include "gpu/common/points.hpp"
#include "gpu/common/springs.hpp"
#include "gpu/dynamics/problem.hpp"
#include "gpu/dynamics/wrap.hpp"

namespace truestep::gpu::dynamics {

// Calls visit(site, the element of the path before the next site or −1, that next site, 1 over the last pulley's
// divisor).
template <class Visit>
SIMT_DEVICE void for_each_span(const DeviceModel& m, int id, const Visit& visit) {
  float share = 1;
  for (int at = m.tendon_adr[id]; at + 1 < m.tendon_adr[id] + m.tendon_num[id]; ++at) {
    if (m.wrap_type[at] == wrap_kind::pulley && !planted(Fault::lost_pulley)) share = 1 / m.wrap_prm[at];
    if (m.wrap_type[at] != wrap_kind::site || m.wrap_type[at + 1] == wrap_kind::pulley) continue;
    const bool wraps = m.wrap_type[at + 1] != wrap_kind::site;
    visit(m.wrap_objid[at], wraps ? at + 1 : -1, m.wrap_objid[at + (wraps ? 2 : 1)], share);
  }
}

struct Tendons {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntendon; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    const RowSum row(m.tendon_rows, id, p.ten_J[w]);
    float sum = 0;
    if (m.is_spatial(id)) {
      for_each_span(m, id, [&](int from, int around, int to, float share) {
        sum = multiply_add(add_span(p, w, from, around, to, share, row), share, sum);
      });
    } else {
      for (int at = m.tendon_adr[id]; at < m.tendon_adr[id] + m.tendon_num[id]; ++at) {
        sum = multiply_add(m.wrap_prm[at], p.qpos[w][m.jnt_qposadr[m.wrap_objid[at]]], sum);
        row.add(m.jnt_dofadr[m.wrap_objid[at]], m.wrap_prm[at]);
      }
    }
    p.ten_length[w][id] = sum;
    p.ten_velocity[w][id] = m.tendon_rows.times(id, p.ten_J[w], p.qvel[w]);
  }

 private:
  // These two return the length. A dof that moves both ends of a straight part does not change that.
  SIMT_DEVICE static float add_straight(const Extended& p, int w, int body, const Vec3& point, int next_body,
                                        const Vec3& next, float share, const RowSum& row) {
    const Vec3 direction = unit(next - point);
    for_relative_jacobian(p, w, next_body, next, body, point, true,
                          [&](int dof, const Spatial& column) { row.add(dof, dot(direction, column.linear) * share); });
    return length(next - point);
  }

  SIMT_DEVICE static float add_span(const Extended& p, int w, int from, int around, int to, float share,
                                    const RowSum& row) {
    const DeviceModel& m = p.m;
    const Vec3 a = p.site(w, from).p;
    const Vec3 b = p.site(w, to).p;
    if (around >= 0) {
      const int geom = m.wrap_objid[around];
      const auto side = static_cast<int>(m.wrap_prm[around]);
      const Vec3 centre = load_vec3(p.geom_xpos[w].row(geom));
      const Axes X = load_axes(p.geom_xmat[w].row(geom));
      const Wrap wrap =
          wrap_around(m, m.wrap_type[around] == wrap_kind::sphere, m.geom_size[3 * geom], X.to_local(a - centre),
                      X.to_local(b - centre), side >= 0, side >= 0 ? X.to_local(p.site(w, side).p - centre) : Vec3{});
      if (wrap.touches) {
        const int body = m.geom_bodyid[geom];
        const float before = add_straight(p, w, m.site_bodyid[from], a, body, centre + X.to_world(wrap.on), share, row);
        return before + wrap.length +
               add_straight(p, w, body, centre + X.to_world(wrap.off), m.site_bodyid[to], b, share, row);
      }
    }
    return add_straight(p, w, m.site_bodyid[from], a, m.site_bodyid[to], b, share, row);
  }
};

// Adds armature·JᵀJ to the entries that M has.
struct TendonInertia {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntendon > 0 ? p.m.nv : 0; }
  SIMT_DEVICE static void run(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    m.tendon_rows.for_column(dof, [&](int id, int own) {
      if (m.tendon_armature[id] == 0) return;
      m.tendon_rows.for_ancestors(id, dof, m.dof_parentid, [&](int other, int slot) {
        const int entry = p.forest.slot(dof, other);
        if (entry >= 0)
          p.M[w][entry] = multiply_add(m.tendon_armature[id] * p.ten_J[w][own], p.ten_J[w][slot], p.M[w][entry]);
      });
    });
  }
};

struct TendonForces {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntendon; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    p.tension[w][id] = Tension(m, id, p.ten_length[w][id], p.ten_velocity[w][id]).force;
    float acceleration = 0;
    if (m.tendon_armature[id] != 0 && m.is_spatial(id) && !planted(Fault::lost_tendon_bias)) {
      for_each_span(m, id, [&](int from, int /*around*/, int to, float share) {
        acceleration = multiply_add(acceleration_of_span(p, w, from, to), share, acceleration);
      });
    }
    p.tendon_bias[w][id] = m.tendon_armature[id] * acceleration;
  }

 private:
  // When every qacc is 0.
  SIMT_DEVICE static float acceleration_of_span(const Extended& p, int w, int from, int to) {
    const int first = p.m.site_bodyid[from];
    const int second = p.m.site_bodyid[to];
    if (first == second) return 0;
    const Vec3 a = p.site(w, from).p;
    const Vec3 b = p.site(w, to).p;
    const Vec3 n = unit(b - a);
    const Vec3 parting = load_spatial(p.cvel[w].row(second)).at(arm_to(p, w, second, b)) -
                         load_spatial(p.cvel[w].row(first)).at(arm_to(p, w, first, a));
    const float along = dot(n, drift_at(p, w, second, b).linear - drift_at(p, w, first, a).linear);
    const float distance = length(b - a);
    return distance > guard ? along + dot(parting, parting.plus(n, -dot(n, parting))) / distance : along;
  }
};

}  // namespace truestep::gpu::dynamics
