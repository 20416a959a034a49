// The matrix M − h·∂force/∂v that an implicit step solves with. It has entries only between a dof and its ancestors.
#pragma once

#include "reference/step/actuation.hpp"
#include "reference/step/bias_slope.hpp"
#include "reference/step/fluid.hpp"

namespace truestep::reference {

inline bool is_lone_free_body(const StepModel& m, int tree) {
  const int body = m.tree_bodyadr[tree];
  return *m.opt_integrator == integrator::implicitfast && m.tree_dofnum[tree] == 6 &&
         m.jnt_type[m.body_jntadr[body]] == joint_type::free &&
         (follows(m, rule::gyroscopic_children) || m.body_subtreemass[body] == m.body_mass[body]);
}

// Whether the two are one dof, or one is an ancestor of the other.
inline bool share_a_chain(const StepModel& m, int a, int b) {
  int later = std::max(a, b);
  while (later > std::min(a, b)) later = m.dof_parentid[later];
  return later == std::min(a, b);
}

template <class Real>
class ImplicitMatrix {
 public:
  ImplicitMatrix(const StepModel& model, StepData<Real>& data) : m(model), data_(data) {
    for (int tree = 0; tree < m.ntree; ++tree)
      blocks_.emplace_back(m.tree_dofnum[tree], std::vector<Real>(m.tree_dofnum[tree]));
    const auto M = data.input("M");
    for (int i = 0, slot = 0; i < m.nv; ++i) {
      for (const int j : mass_columns(m, i)) entry(i, j) = entry(j, i) = M[slot++];
      entry(i, i) += h_ * damper_slope(m.dof_damping[i], m.dof_dampingpoly, i, data.input("qvel")[i]);
    }
    if (*m.opt_integrator == integrator::euler) return;
    add_actuators();
    for (int id = 0; id < m.ntendon; ++id) {
      const SparseRow<Real> row = tendon_row(m, data, id);
      if (is_taken_implicitly(row)) add_outer(row, -Tension<Real>(m, data, id).slope());
    }
    for_each_in_fluid(m, data, [&](auto&&... element) { add_fluid(element...); });
    for (int tree = 0; tree < m.ntree; ++tree) {
      if (is_lone_free_body(m, tree)) add_gyroscopic(m, data, tree, blocks_[tree]);
      if (*m.opt_integrator == integrator::implicit) add_bias_slope(m, data, tree, blocks_[tree]);
    }
  }

  [[nodiscard]] const Block<Real>& block(int tree) const { return blocks_[tree]; }

 private:
  Real& entry(int i, int j) {
    const int tree = m.dof_treeid[i];
    return blocks_[tree][i - m.tree_dofadr[tree]][j - m.tree_dofadr[tree]];
  }

  // Any other tree is solved in the layout of M, which is symmetric, and diagonal for a simple body.
  [[nodiscard]] bool is_whole(int dof) const {
    return *m.opt_integrator == integrator::implicit || is_lone_free_body(m, m.dof_treeid[dof]);
  }

  [[nodiscard]] bool has_entry(int i, int j) const {
    return i == j || (share_a_chain(m, i, j) && (is_whole(i) || m.dof_simplenum[std::max(i, j)] == 0));
  }

  [[nodiscard]] bool is_taken_implicitly(const SparseRow<Real>& row) const {
    if (!follows(m, rule::single_chain_slope)) return true;
    return std::ranges::all_of(row, [&](const auto& one) { return share_a_chain(m, one.first, row.rbegin()->first); });
  }

  // Of a force along this row, whose change with the row's velocity is `slope`.
  void add_outer(const SparseRow<Real>& row, const Real& slope) {
    for (const auto& [i, left] : row) {
      for (const auto& [j, right] : row) {
        if (has_entry(i, j)) entry(i, j) -= h_ * left * slope * right;
      }
    }
  }

  // A force that is clamped does not change with the velocity.
  [[nodiscard]] bool is_saturated(int id, const std::vector<Real>& totals) const {
    const auto is_at_an_end = [](const Real& force, const double* range) {
      return static_cast<double>(force) <= range[0] || static_cast<double>(force) >= range[1];
    };
    if (m.actuator_forcelimited[id] != 0 &&
        is_at_an_end(data_.input("actuator_force")[id], m.actuator_forcerange + 2 * id))
      return true;
    if (!follows(m, rule::clamped_joint_slope)) return false;
    if (const int tendon = limiting_tendon(m, id); tendon >= 0) {
      const auto end = [&](int side) {
        const Real limit = m.tendon_actfrcrange[2 * tendon + side];
        return Real(limit + magnitude(limit) * inexact<Real>((1 - 2 * side) * tendon_saturation_slack));
      };
      const char* subject = "a tendon's force against its limit";
      return !is_less(end(0), totals[tendon], subject) || !is_less(totals[tendon], end(1), subject);
    }
    const int joint = m.actuator_trnid[2 * id];
    return transmission_of(m, id) <= transmission::joint_in_parent && m.jnt_actfrclimited[joint] != 0 &&
           is_at_an_end(data_.input("qfrc_actuator")[m.jnt_dofadr[joint]], m.jnt_actfrcrange + 2 * joint);
  }

  [[nodiscard]] Real actuator_slope(int id) const {
    Real slope = m.actuator_biastype[id] == affine ? m.actuator_biasprm[10 * id + 2] : 0;
    if (m.actuator_gaintype[id] == 0) return slope;
    Real x = follows(m, rule::clamped_control_slope) ? clamped_control(m, data_, id) : data_.input("ctrl")[id];
    if (has_activation(m, id)) x = acting_activation(m, data_, id);
    if (m.actuator_gaintype[id] == affine) return slope + Real(m.actuator_gainprm[10 * id + 2]) * x;
    const Muscle<Real> muscle(m, m.actuator_gainprm, id, data_.input("actuator_length")[id]);
    return slope + muscle.slope(data_.input("actuator_velocity")[id]) * x;
  }

  void add_actuators() {
    const std::vector<Real> totals = totals_of_tendons<Real>(m, data_.input("actuator_force"));
    for (int id = 0; id < m.nu; ++id) {
      if (is_disabled(m, id) || is_saturated(id, totals)) continue;
      SparseRow<Real> row =
          m.ntrn > 0 ? actuator_layout(m).read(data_.input("actuator_J"), id) : gears_of_joint<Real>(m, id);
      // Adhesion has room for every dof, and spans those that its contacts move.
      if (transmission_of(m, id) == transmission::body)
        std::erase_if(row, [](const auto& one) { return static_cast<double>(one.second) == 0; });
      if (is_taken_implicitly(row)) add_outer(row, actuator_slope(id));
    }
  }

  template <class InFluid>
  void add_fluid(int body, const Vec3<Real>& point, const Mat3<Real>& X, const InFluid& model) {
    std::map<int, Spatial<Real>> columns = relative_jacobian(m, data_, {body, 0}, {point, point});
    std::map<int, Spatial<Real>> changes;
    for (auto& [dof, column] : columns) {
      column = {to_local(X, column.angular), to_local(X, column.linear)};
      changes[dof] = model.change(column);
    }
    for (const auto& [i, left] : columns) {
      for (const auto& [j, right] : columns) {
        if (!has_entry(i, j)) continue;
        const Real own = dot(left, changes.at(j));
        entry(i, j) -= h_ * (is_whole(i) ? own : Real((own + dot(right, changes.at(i))) / Real(2)));
      }
    }
  }

  const StepModel& m;
  StepData<Real>& data_;
  const Real h_ = *m.opt_timestep;
  std::vector<Block<Real>> blocks_;
};

}  // namespace truestep::reference
