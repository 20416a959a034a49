// What the forces of truestep/forces.hpp add to the matrix of an implicit step. A resistance is −∂force/∂v.
#pragma once

#include "gpu/common/actuators.hpp"
#include "gpu/common/fluid.hpp"
#include "gpu/common/springs.hpp"
#include "gpu/integrate/implicit.hpp"

namespace truestep::gpu::integrate {

// Whether the step takes the force along this row implicitly. Only entries for which `counts(slot)` holds are looked
// at.
template <class Counts>
SIMT_DEVICE bool is_taken(const DeviceModel& m, const SparseRows& rows, int id, const Counts& counts) {
  if (!m.follows(rule::single_chain_slope)) return true;
  int dof = m.nv;
  for (int slot = rows.end(id) - 1; slot >= rows.rowadr[id]; --slot) {
    if (!counts(slot)) continue;
    if (dof == m.nv) dof = rows.colind[slot];
    while (dof > rows.colind[slot]) dof = m.dof_parentid[dof];
    if (dof != rows.colind[slot]) return false;
  }
  return true;
}

struct TendonResistances {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntendon; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const bool taken = is_taken(p.m, p.m.tendon_rows, id, [](int /*slot*/) { return true; });
    p.tendon_resistance[w][id] = taken ? Tension(p.m, id, p.ten_length[w][id], p.ten_velocity[w][id]).slope : 0;
  }
};

struct ActuatorResistances {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.ntrn; }
  SIMT_DEVICE static void run(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    // Adhesion has room for every dof, and spans those that its contacts move.
    const auto counts = [&](int slot) {
      return m.actuator_trntype[id] != transmission::body || p.actuator_J[w][slot] != 0;
    };
    const bool taken =
        m.actuator_disabled[id] == 0 && !is_saturated(p, w, id) && is_taken(m, m.actuator_rows, id, counts);
    p.actuator_resistance[w][id] = taken ? -slope(p, w, id) : 0;
  }

 private:
  SIMT_DEVICE static bool is_saturated(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    if (is_at_own_limit(p, w, id)) return true;
    if (m.actuator_trntype[id] <= transmission::joint_in_parent)
      return is_joint_saturated(p, w, m.actuator_trnid[2 * id]);
    const int tendon = limiting_tendon(m, id);
    if (tendon < 0 || !m.follows(rule::clamped_joint_slope)) return false;
    constexpr auto slack = static_cast<float>(tendon_saturation_slack);
    const float total = total_on_tendon(m, tendon, p.actuator_force[w]);
    const float* range = m.tendon_actfrcrange + 2 * tendon;
    return total <= multiply_add(magnitude(range[0]), slack, range[0]) ||
           total >= multiply_add(magnitude(range[1]), -slack, range[1]);
  }

  SIMT_DEVICE static float slope(const Extended& p, int w, int id) {
    const DeviceModel& m = p.m;
    const float of_bias = m.actuator_biastype[id] == affine ? m.actuator_biasprm[10 * id + 2] : 0;
    if (m.actuator_gaintype[id] == 0) return of_bias;
    const int slot = m.actuator_actadr[id];
    const float x =
        slot >= 0 ? acting_activation(m, id, p.act[w][slot], p.act_dot[w][slot]) : control_of_slope(p, w, id);
    if (m.actuator_gaintype[id] == affine) return multiply_add(m.actuator_gainprm[10 * id + 2], x, of_bias);
    const Muscle muscle(m, m.actuator_gainprm, id, p.actuator_length[w][id]);
    return multiply_add(muscle.slope(p.actuator_velocity[w][id]), x, of_bias);
  }
};

// The entries between a dof and its ancestors, on both sides of the diagonal if its tree has a whole block.
class ChainEntries {
 public:
  SIMT_DEVICE ChainEntries(const Extended& problem, int world, int dof)
      : p(problem),
        w(world),
        dof_(dof),
        first_(p.m.tree_dofadr[p.m.dof_treeid[dof]]),
        whole_(has_whole_block(p.m, p.m.dof_treeid[dof])) {}

  SIMT_DEVICE void start() const {
    if (!whole_) return;
    for (int other = dof_, ancestor = dof_; other >= first_; --other) {
      float entry = 0;
      if (other == ancestor) {
        const int slot = p.forest.slot(dof_, other);
        entry = implicit_entry(p, w, dof_, other, slot >= 0 ? p.M[w][slot] : 0);
        ancestor = p.m.dof_parentid[ancestor];
      }
      p.blocks[w](dof_, other - first_) = p.blocks[w](other, dof_ - first_) = entry;
    }
  }

  // The resistance of this dof's force to the ancestor's velocity, and that of the ancestor's force to this velocity.
  SIMT_DEVICE void add(int ancestor, float lower, float upper) const {
    const auto increase = [&](float& entry, float by) { entry = multiply_add(*p.m.opt_timestep, by, entry); };
    if (whole_) {
      increase(p.blocks[w](dof_, ancestor - first_), lower);
      if (ancestor != dof_) increase(p.blocks[w](ancestor, dof_ - first_), upper);
    } else if (const int slot = p.forest.slot(dof_, ancestor); slot >= 0) {
      increase(p.A[w][slot], (lower + upper) / 2);
    }
  }

  SIMT_DEVICE void add_rows(const SparseRows& rows, const Vector<const float>& J,
                            const Vector<float>& resistances) const {
    rows.for_column(dof_, [&](int id, int own) {
      if (resistances[id] == 0) return;
      rows.for_ancestors(id, dof_, p.m.dof_parentid, [&](int ancestor, int slot) {
        const float entry = J[own] * resistances[id] * J[slot];
        add(ancestor, entry, entry);
      });
    });
  }

  SIMT_DEVICE void add_fluid(int element) const {
    with_fluid_element(p, w, element, [&](const Vec3& point, const Axes& X, const auto& model) {
      const Vec3 arm = arm_to(p, w, p.m.fluid_body[element], point);
      const auto column_of = [&](int dof) {
        const Spatial S = load_spatial(p.cdof[w].row(dof));
        return Spatial{X.to_local(S.angular), X.to_local(S.at(arm))};
      };
      const Spatial own = column_of(dof_);
      const Spatial by_own = model.change(own);
      for (int ancestor = dof_; ancestor >= 0; ancestor = p.m.dof_parentid[ancestor]) {
        const Spatial other = column_of(ancestor);
        add(ancestor, -dot(own, model.change(other)), -dot(other, by_own));
      }
    });
  }

 private:
  const Extended& p;
  int w, dof_, first_;
  bool whole_;
};

struct ExtendedRows {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Extended& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const ChainEntries entries(p, w, dof);
    entries.start();
    if (m.npolydof > 0) {
      const float slope = higher_slope(m.dof_dampingpoly, dof, p.qvel[w][dof]);
      entries.add(dof, slope, slope);
    }
    if (*m.opt_integrator == integrator::euler) return;
    entries.add_rows(m.tendon_rows, p.ten_J[w], p.tendon_resistance[w]);
    entries.add_rows(m.actuator_rows, p.actuator_J[w], p.actuator_resistance[w]);
    if (m.fluid_elements == 0 || planted(Fault::explicit_fluid)) return;
    const int body = m.dof_bodyid[dof];
    for (int element = m.fluid_start[body]; element < m.fluid_start[m.body_end[body]]; ++element)
      entries.add_fluid(element);
  }
};

}  // namespace truestep::gpu::integrate
