// The loops for tendons: their lengths and Jacobians, their inertia, and their pull.
#pragma once

#include "gpu/common/springs.hpp"
#include "gpu/common/tendon_path.hpp"
#include "gpu/dynamics/problem.hpp"

namespace truestep::gpu::dynamics {

struct Tendons {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntendon; }
  SIMT_DEVICE static void run(const Extended& p, int w, int place) {
    const DeviceModel& m = p.m;
    const int id = p.tendon_order[place];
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
  // Returns the length. A dof that moves both ends of a straight part does not change that.
  SIMT_DEVICE static float add_span(const Extended& p, int w, int from, int around, int to, float share,
                                    const RowSum& row) {
    return follow_span(p, w, from, around, to, [&](int body, const Vec3& point, int next_body, const Vec3& next) {
      if (p.m.body_last_dof[body] == p.m.body_last_dof[next_body]) return;
      const Vec3 direction = unit(next - point);
      for_relative_jacobian(p, w, next_body, next, body, point, true, [&](int dof, const Spatial& column) {
        row.add(dof, dot(direction, column.linear) * share);
      });
    });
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
    const bool drifts = m.tendon_armature[id] != 0 && m.is_spatial(id) && !planted(Fault::lost_tendon_bias);
    p.tendon_bias[w][id] = m.tendon_armature[id] * (drifts ? tendon_drift(p, w, id) : 0);
  }
};

}  // namespace truestep::gpu::dynamics
