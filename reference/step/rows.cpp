// The constraint rows: equalities, friction loss, limits and contacts, in that order. Joints come before tendons.
#include "reference/step/equalities.hpp"
#include "reference/step/impedance.hpp"
#include "reference/step/sleep.hpp"
#include "reference/step/stages.hpp"
#include "reference/step/tendons.hpp"

namespace truestep::reference {
namespace {

template <class Real>
class RowWriter {
  using V = Vec3<Real>;
  using Q = Quat<Real>;
  using Row = SparseRow<Real>;

 public:
  RowWriter(const StepModel& model, StepData<Real>& data) : m(model), data_(data) {}

  void write() {
    const std::vector<std::int32_t>& order = data_.integers["contact_order"];
    const int contacts = std::min<int>(data_.integers["ncon"][0], order.size());
    island_ = wake_islands(m, data_, contacts);
    for (int id = 0; id < m.neq; ++id) {
      if (m.eq_active0[id] != 0) add_equality(id);
    }
    for (int dof = 0; dof < m.nv; ++dof) {
      if (m.dof_frictionloss[dof] != 0 && is_awake(m.dof_treeid[dof])) add_friction_loss(dof);
    }
    for (int id = 0; id < m.ntendon; ++id) {
      if (m.tendon_frictionloss[id] > 0) add_tendon_friction(id);
    }
    for (int joint = 0; joint < m.njnt; ++joint) {
      if (m.jnt_limited[joint] != 0 && is_awake(m.dof_treeid[m.jnt_dofadr[joint]])) limit(joint);
    }
    for (int id = 0; id < m.ntendon; ++id) {
      if (m.tendon_limited[id] != 0) limit_tendon(id);
    }
    for (int place = 0; place < contacts; ++place) {
      const std::int32_t* geoms = &data_.integers["contact_geom"][2 * order[place]];
      const std::array bodies{m.geom_bodyid[geoms[0]], m.geom_bodyid[geoms[1]]};
      touch(order[place], bodies, is_awake(m.body_treeid[bodies[0]]) || is_awake(m.body_treeid[bodies[1]]));
    }
    data_.integer_output("nefc") = {static_cast<std::int32_t>(types_.size())};
  }

 private:
  [[nodiscard]] bool is_awake(int tree) const { return tree >= 0 && island_[tree] >= 0; }

  void add_equality(int id) {
    if (m.eq_type[id] == equality_type::tendon) return couple_tendons(id);
    const std::array<int, 2> trees = trees_of_equality(m, id);
    if (!is_awake(trees[0]) && !is_awake(trees[1])) return;
    if (m.eq_type[id] == equality_type::joint) return couple_joints(id);
    if (m.eq_active0[id] != idle_equality || keeps_zero_rows(false)) couple_bodies(id);
  }

  // Whether the bounds must hold for other formulas than the ones here.
  [[nodiscard]] bool allows_other_routes() const { return is_bounded<Real> && !data_.sharp; }

  // Rows that are all 0 change no acceleration. MuJoCo drops them or not by its layout of J and by rounding, so for a
  // judge this is a tie.
  [[nodiscard]] static bool keeps_zero_rows(bool usually) {
    if constexpr (is_bounded<Real>)
      return is_less(Bounded::rounded(usually ? -1 : 1, 2), Real(0), "whether rows of zeros are kept");
    return usually;
  }

  // The next row's pos, as later formulas see it. A kernel may keep pos − margin, and add the margin again to show it.
  Real position(int ahead, Real pos, const Real& margin = 0) {
    if constexpr (is_bounded<Real>) {
      if (allows_other_routes() && margin.value() != 0)
        pos = Bounded::rounded(pos.value(), pos.error() + step_roundoff * std::abs(pos.value() - margin.value()));
    }
    return pos_.put(static_cast<int>(types_.size()) + ahead, pos);
  }

  // `rest` is the part of aref that does not depend on the row's velocity.
  void add(std::int32_t type, int id, const Row& row, const Real& R, const Real& damping, const Real& rest) {
    const auto index = static_cast<int>(types_.size());
    types_.push_back(type);
    ids_.push_back(id);
    for (int dof = m.nv - 1; dof >= 0; --dof) J_.put(index * m.nv + dof, Real(0));
    Real velocity = 0;
    for (const auto& [dof, entry] : row) {
      const Real shown = J_.put(index * m.nv + dof, entry);
      // A kernel may take the velocity from cvel. It then makes the roundings of J anew, and not those that it shows.
      velocity += (allows_other_routes() ? entry : shown) * qvel_[dof];
    }
    D_.put(index, Real(1) / R);
    aref_.put(index, rest - damping * velocity);
    const double* losses = type == row_type::dof_friction ? m.dof_frictionloss : m.tendon_frictionloss;
    loss_.put(index, Real(type == row_type::dof_friction || type == row_type::tendon_friction ? losses[id] : 0));
  }

  void add_single(std::int32_t type, int id, const Row& row, const Real& pos, double margin, const Real& weight,
                  const double* solref, const double* solimp) {
    const Real violation = position(0, pos, margin) - Real(margin);
    const Softness<Real> soft(m, Tuple<Real, 2>::load(solref, id), Tuple<Real, 5>::load(solimp, id), violation);
    add(type, id, row, soft.regulariser(weight), soft.damping, -(soft.stiffness * soft.impedance * violation));
  }

  void add_friction_loss(int dof) {
    add_single(row_type::dof_friction, dof, {{dof, 1}}, 0, 0, m.dof_invweight0[dof], m.dof_solref, m.dof_solimp);
  }

  void limit(int joint) {
    const int dof = m.jnt_dofadr[joint];
    const int q = m.jnt_qposadr[joint];
    const double* range = m.jnt_range + 2 * joint;
    const auto press = [&](const Real& pos, const Row& row) {
      if (!is_less(pos, Real(m.jnt_margin[joint]), "a joint against its limit")) return;
      add_single(row_type::joint_limit, joint, row, pos, m.jnt_margin[joint], m.dof_invweight0[dof], m.jnt_solref,
                 m.jnt_solimp);
    };
    if (m.jnt_type[joint] == joint_type::ball) {
      const V turn = logarithm(unit(qpos_.template tuple<4>(0, q)));
      const V back = -unit(turn);
      press(Real(std::max(range[0], range[1])) - length(turn),
            {{dof, back[0]}, {dof + 1, back[1]}, {dof + 2, back[2]}});
    } else if (m.jnt_type[joint] != joint_type::free) {
      press(qpos_[q] - Real(range[0]), {{dof, 1}});
      press(Real(range[1]) - qpos_[q], {{dof, -1}});
    }
  }

  // By Horner's rule. A sum of powers loses more where its terms cancel, so its bound holds for both.
  [[nodiscard]] std::pair<Real, Real> polynomial_and_slope(const double* coefficients, const Real& y) const {
    Real value = 0;
    Real slope = 0;
    if (allows_other_routes()) {
      value = coefficients[0];
      Real power = 1;
      for (int k = 1; k <= 4; ++k) {
        slope += Real(k * coefficients[k]) * power;
        power = power * y;
        value += Real(coefficients[k]) * power;
      }
      return {value, slope};
    }
    for (int k = 4; k >= 0; --k) {
      slope = slope * y + value;
      value = value * y + Real(coefficients[k]);
    }
    return {value, slope};
  }

  void couple_joints(int id) {
    const auto [first, second] = operands_of(m, id);
    const auto shift = [&](int joint) { return qpos_[m.jnt_qposadr[joint]] - Real(m.qpos0[m.jnt_qposadr[joint]]); };
    const Real y = second >= 0 ? shift(second) : Real(0);
    const auto [value, slope] = polynomial_and_slope(m.eq_data + 11 * id, y);
    Row row{{m.jnt_dofadr[first], 1}};
    Real weight = m.dof_invweight0[m.jnt_dofadr[first]];
    if (second >= 0) {
      row[m.jnt_dofadr[second]] -= slope;
      weight += Real(m.dof_invweight0[m.jnt_dofadr[second]]);
    }
    add_single(row_type::equality, id, row, shift(first) - value, 0, weight, m.eq_solref, m.eq_solimp);
  }

  Row row_of_tendon(int id) { return with_cancelled_entries(m, data_, id, tendon_row(m, data_, id)); }

  // A tendon that no dof moves has no rows.
  [[nodiscard]] static bool acts(const Row& row) {
    const auto is_zero = [](const auto& entry) { return static_cast<double>(entry.second) == 0; };
    return !std::ranges::all_of(row, is_zero) || keeps_zero_rows(false);
  }

  void add_tendon_friction(int id) {
    const Row row = row_of_tendon(id);
    if (!acts(row)) return;
    add_single(row_type::tendon_friction, id, row, 0, 0, m.tendon_invweight0[id], m.tendon_solref_fri,
               m.tendon_solimp_fri);
  }

  void limit_tendon(int id) {
    for (const int side : {0, 1}) {
      const Real inside = data_.input("ten_length")[id] - Real(m.tendon_range[2 * id + side]);
      const Real pos = side == 0 ? inside : Real(-inside);
      if (!is_less(pos, Real(m.tendon_margin[id]), "a tendon against its limit")) continue;
      Row row = row_of_tendon(id);
      for (auto& [dof, entry] : row) entry = side == 0 ? entry : Real(-entry);
      if (!acts(row)) continue;
      add_single(row_type::tendon_limit, id, row, pos, m.tendon_margin[id], m.tendon_invweight0[id],
                 m.tendon_solref_lim, m.tendon_solimp_lim);
    }
  }

  void couple_tendons(int id) {
    const auto [first, second] = operands_of(m, id);
    const auto shift = [&](int tendon) { return data_.input("ten_length")[tendon] - Real(m.tendon_length0[tendon]); };
    const auto [value, slope] = polynomial_and_slope(m.eq_data + 11 * id, second >= 0 ? shift(second) : Real(0));
    Row row = row_of_tendon(first);
    const Row other = second >= 0 ? row_of_tendon(second) : Row{};
    if (!acts(row) && !acts(other)) return;
    for (const auto& [dof, entry] : other) row[dof] -= slope * entry;
    const Real weight = Real(m.tendon_invweight0[first]) + Real(second >= 0 ? m.tendon_invweight0[second] : 0);
    add_single(row_type::equality, id, row, shift(first) - value, 0, weight, m.eq_solref, m.eq_solimp);
  }

  void couple_bodies(int id) {
    const std::array<int, 2> bodies = operands_of(m, id);
    const Pose<Real> a = operand_frame(m, data_, id, 0);
    const Pose<Real> b = operand_frame(m, data_, id, 1);
    const Real scale = m.eq_data[11 * id + 10];
    const auto between = [&](const Q& q) {
      return isotropic(vector_part(product(product(conjugate(b.r), q), a.r)) * scale);
    };
    const auto pure = [](const V& v) { return quaternion(Real(0), v * Real(0.5)); };
    const V spin_a = cvel_.spatial(bodies[0]).angular;
    const V spin_b = cvel_.spatial(bodies[1]).angular;
    const Spatial<Real> Jdot_v = drift(m, data_, bodies[0], a.p) + drift(m, data_, bodies[1], b.p) * Real(-1);
    const std::array<V, 2> errors{isotropic(a.p - b.p), between({{Real(1)}})};
    const std::array<V, 2> drifts{isotropic(Jdot_v.linear),
                                  between(pure(Jdot_v.angular) + product(pure(spin_a - spin_b), pure(spin_a)) -
                                          product(pure(spin_b), pure(spin_a - spin_b)))};
    const int count = m.eq_type[id] == equality_type::weld ? 6 : 3;
    Tuple<Real, 6> pos;
    for (int k = 0; k < count; ++k) pos[k] = position(k, errors[k / 3][k % 3]);
    const Softness<Real> soft(m, Tuple<Real, 2>::load(m.eq_solref, id), Tuple<Real, 5>::load(m.eq_solimp, id),
                              length(pos));
    const auto columns = relative_jacobian(m, data_, bodies, {a.p, b.p});
    for (int k = 0; k < count; ++k) {
      Row row;
      for (const auto& [dof, column] : columns)
        row[dof] = k < 3 ? column.linear[k] : between(pure(column.angular))[k - 3];
      add(row_type::equality, id, row, soft.regulariser(weight_of(bodies, k / 3)), soft.damping,
          -(soft.stiffness * soft.impedance * pos[k]) - drifts[k / 3][k % 3]);
    }
  }

  [[nodiscard]] Real weight_of(const std::array<int, 2>& bodies, int turning) const {
    return Real(m.body_invweight0[2 * bodies[0] + turning]) + Real(m.body_invweight0[2 * bodies[1] + turning]);
  }

  void touch(int id, const std::array<int, 2>& bodies, bool awake) {
    const auto in = [&](const char* name) { return data_.input(name); };
    const auto friction = in("contact_friction").template tuple<5>(id);
    const Real mu = mu_.put(id, friction[0] / root(Real(*m.opt_impratio)));
    const Real dist = in("contact_dist")[id];
    const Real margin = in("contact_includemargin")[id];
    const bool fixed = last_dof(m, bodies[0]) < 0 && last_dof(m, bodies[1]) < 0;
    if ((!awake && !fixed) || !is_less(dist, margin, "a distance against the margin")) return;
    if (last_dof(m, bodies[0]) == last_dof(m, bodies[1]) &&
        !keeps_zero_rows(awake && !follows(m, rule::no_rigid_contact)))
      return;

    const Real violation = dist - margin;
    const Softness<Real> soft(m, in("contact_solref").template tuple<2>(id), in("contact_solimp").template tuple<5>(id),
                              violation);
    const Real rest = -(soft.stiffness * soft.impedance * violation);
    const V point = in("contact_pos").vector(id);
    const auto columns = relative_jacobian(m, data_, {bodies[1], bodies[0]}, {point, point});
    const auto frame = in("contact_frame");
    const auto along = [&](int k, const Real& scale, Row row) {
      for (const auto& [dof, column] : columns)
        row[dof] += scale * dot(frame.vector(3 * id + k % 3), k < 3 ? column.linear : column.angular);
      return row;
    };
    const Row normal = along(0, 1, {});
    const int dim = data_.integers["contact_dim"][id];
    if (dim > 1 && *m.opt_cone != elliptic_cones) {
      const Real R = Real(2) * mu * mu * soft.regulariser(weight_of(bodies, 0) * (Real(1) + friction[0] * friction[0]));
      for (int edge = 0; edge < 2 * (dim - 1); ++edge) {
        position(0, dist, margin);
        const Real& slant = friction[edge / 2];
        add(row_type::pyramidal, id, along(1 + edge / 2, edge % 2 == 0 ? slant : -slant, normal), R, soft.damping,
            rest);
      }
      return;
    }
    const Real R = soft.regulariser(weight_of(bodies, 0));
    position(0, dist, margin);
    add(dim > 1 ? row_type::elliptic : row_type::frictionless, id, normal, R, soft.damping, rest);
    const auto own = in("contact_solreffriction");
    const Real damping =
        any_is_not_zero(own, 2 * id, 2) ? soft.spring_of(own.template tuple<2>(id)).second : soft.damping;
    for (int k = 1; k < dim; ++k) {
      position(0, 0);
      add(row_type::elliptic, id, along(k, 1, {}), R * mu * mu / (friction[k - 1] * friction[k - 1]), damping, 0);
    }
  }

  const StepModel& m;
  StepData<Real>& data_;
  const Column<Real> qpos_ = data_.input("qpos"), qvel_ = data_.input("qvel"), cvel_ = data_.input("cvel");
  const Column<Real> J_ = data_.output("efc_J"), pos_ = data_.output("efc_pos"), D_ = data_.output("efc_D"),
                     aref_ = data_.output("efc_aref"), loss_ = data_.output("efc_frictionloss"),
                     mu_ = data_.output("contact_mu");
  std::vector<std::int32_t>&types_ = data_.integer_output("efc_type"), &ids_ = data_.integer_output("efc_id");
  std::vector<std::int32_t>& island_ = data_.integer_output("tree_island");
};

}  // namespace

template <class Real>
void rows(const StepModel& m, StepData<Real>& data) {
  RowWriter<Real>(m, data).write();
}

TRUESTEP_BUILD_STAGE(rows);

}  // namespace truestep::reference
