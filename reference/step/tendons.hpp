// The lengths and Jacobians of tendons, their inertia, and their springs and dampers.
#pragma once

#include <span>

#include "reference/step/points.hpp"
#include "reference/step/springs.hpp"
#include "reference/step/wrap.hpp"

namespace truestep::reference {

inline SparseLayout tendon_layout(const StepModel& m) { return {m.ten_J_rowadr, m.ten_J_rownnz, m.ten_J_colind}; }

template <class Real>
SparseRow<Real> tendon_row(const StepModel& m, StepData<Real>& data, int id) {
  return tendon_layout(m).read(data.input("ten_J"), id);
}

inline bool is_spatial(const StepModel& m, int id) { return m.wrap_type[m.tendon_adr[id]] != wrap_kind::joint; }

// A spatial tendon from one site to the next. `around` is the element of its path between them, or −1.
struct Span {
  int from, around, to;
  double divisor;  // of the last pulley
};

inline std::vector<Span> spans_of(const StepModel& m, int id) {
  std::vector<Span> spans;
  double divisor = 1;
  for (int at = m.tendon_adr[id]; at + 1 < m.tendon_adr[id] + m.tendon_num[id]; ++at) {
    if (m.wrap_type[at] == wrap_kind::pulley) divisor = m.wrap_prm[at];
    if (m.wrap_type[at] != wrap_kind::site || m.wrap_type[at + 1] == wrap_kind::pulley) continue;
    const bool wraps = m.wrap_type[at + 1] != wrap_kind::site;
    spans.push_back({m.wrap_objid[at], wraps ? at + 1 : -1, m.wrap_objid[at + (wraps ? 2 : 1)], divisor});
  }
  return spans;
}

// A dof that carries both ends of a span cannot change its length, and has no slot in ten_J. A kernel with a dense
// Jacobian has the rounding of a difference there: each end's velocity is at most |v| + |ω| times its arm, and the two
// with their difference and its projection take at most 16 roundings of that. Returns the row with those zeros.
template <class Real>
SparseRow<Real> with_cancelled_entries(const StepModel& m, StepData<Real>& data, int id, SparseRow<Real> row) {
  if constexpr (is_bounded<Real>) {
    if (data.sharp || !is_spatial(m, id)) return row;
    const std::span slots(m.ten_J_colind + m.ten_J_rowadr[id], m.ten_J_rownnz[id]);
    const double whole = std::abs(data.input("ten_length")[id].value());
    for (const Span& span : spans_of(m, id)) {
      const int body = m.site_bodyid[span.from];
      const double arm = length(arm_to(m, data, body, site_frame(m, data, span.from).p)).value() + whole * span.divisor;
      const double parts = span.around >= 0 ? 2 : 1;
      for (int dof = last_dof(m, body); dof >= 0; dof = m.dof_parentid[dof]) {
        if (std::ranges::count(slots, dof) > 0) continue;
        const Spatial<Real> S = data.input("cdof").spatial(dof);
        const double speed = length(S.linear).value() + length(S.angular).value() * arm;
        row[dof] += Bounded(0, 16 * step_roundoff * parts * speed / span.divisor);
      }
    }
  }
  return row;
}

// A length and its gradient.
template <class Real>
struct Stretch {
  Real length = 0;
  SparseRow<Real> row{};
};

// Calls straight(body, point, next body, next point) for each straight part, and arc(length) for one on a geom.
template <class Real, class Straight, class Arc>
void follow_span(const StepModel& m, StepData<Real>& data, const Span& span, const Straight& straight, const Arc& arc) {
  using V = Vec3<Real>;
  const V a = site_frame(m, data, span.from).p;
  const V b = site_frame(m, data, span.to).p;
  if (span.around >= 0) {
    const int geom = m.wrap_objid[span.around];
    const V centre = data.input("geom_xpos").vector(geom);
    const Mat3<Real> X = data.input("geom_xmat").template tuple<9>(geom);
    std::optional<V> side;
    if (const auto site = static_cast<int>(m.wrap_prm[span.around]); site >= 0)
      side = to_local(X, site_frame(m, data, site).p - centre);
    if (const auto wrap = wrap_around(m, m.wrap_type[span.around] == wrap_kind::sphere, Real(m.geom_size[3 * geom]),
                                      to_local(X, a - centre), to_local(X, b - centre), side)) {
      straight(m.site_bodyid[span.from], a, m.geom_bodyid[geom], centre + to_world(X, wrap->on));
      arc(wrap->length);
      straight(m.geom_bodyid[geom], centre + to_world(X, wrap->off), m.site_bodyid[span.to], b);
      return;
    }
  }
  straight(m.site_bodyid[span.from], a, m.site_bodyid[span.to], b);
}

template <class Real>
void add_span(const StepModel& m, StepData<Real>& data, const Span& span, Stretch<Real>& sum) {
  using V = Vec3<Real>;
  const auto share = [&](const Real& whole) { return span.divisor == 1 ? whole : Real(whole / Real(span.divisor)); };
  // The points on a geom slide along the tendon as it moves, which does not change the length.
  const auto add_straight = [&](int body, const V& point, int next_body, const V& next) {
    sum.length += share(length(next - point));
    if (body == next_body) return;
    const V direction = unit(next - point);
    for (const auto& [dof, column] : relative_jacobian(m, data, {next_body, body}, {next, point}))
      sum.row[dof] += share(dot(direction, column.linear));
  };
  follow_span(m, data, span, add_straight, [&](const Real& arc) { sum.length += share(arc); });
}

template <class Real>
Stretch<Real> tendon_stretch(const StepModel& m, StepData<Real>& data, int id) {
  Stretch<Real> sum;
  if (is_spatial(m, id)) {
    for (const Span& span : spans_of(m, id)) add_span(m, data, span, sum);
    return sum;
  }
  for (int at = m.tendon_adr[id]; at < m.tendon_adr[id] + m.tendon_num[id]; ++at) {
    sum.length += Real(m.wrap_prm[at]) * data.input("qpos")[m.jnt_qposadr[m.wrap_objid[at]]];
    sum.row[m.jnt_dofadr[m.wrap_objid[at]]] += Real(m.wrap_prm[at]);
  }
  return sum;
}

template <class Real>
void route_tendons(const StepModel& m, StepData<Real>& data) {
  const auto lengths = data.output("ten_length");
  const auto J = data.output("ten_J");
  const auto velocities = data.output("ten_velocity");
  for (int id = 0; id < m.ntendon; ++id) {
    const Stretch<Real> stretch = tendon_stretch(m, data, id);
    lengths.put(id, stretch.length);
    const SparseRow<Real> row = with_cancelled_entries(m, data, id, tendon_layout(m).put(J, id, stretch.row));
    velocities.put(id, times(row, data.input("qvel")));
  }
}

// The rows of Σ armature·JᵀJ. M takes only the entries that it has room for.
template <class Real>
std::vector<SparseRow<Real>> tendon_inertia(const StepModel& m, StepData<Real>& data) {
  std::vector<SparseRow<Real>> inertia(m.nv);
  for (int id = 0; id < m.ntendon; ++id) {
    if (m.tendon_armature[id] == 0) continue;
    const SparseRow<Real> row = tendon_row(m, data, id);
    for (const auto& [i, left] : row) {
      for (const auto& [j, right] : row) inertia[i][j] += Real(m.tendon_armature[id]) * left * right;
    }
  }
  return inertia;
}

// J̇v of a spatial tendon that wraps around nothing. A span of length l along n, whose ends part at the velocity w, has
// n·ẇ + |w − n(n·w)|²/l of it.
template <class Real>
Real tendon_drift(const StepModel& m, StepData<Real>& data, int id) {
  using V = Vec3<Real>;
  const auto velocity = [&](int body, const V& point) {
    return data.input("cvel").spatial(body).at(arm_to(m, data, body, point));
  };
  Real acceleration = 0;
  for (const Span& span : spans_of(m, id)) {
    const std::array bodies{m.site_bodyid[span.from], m.site_bodyid[span.to]};
    if (bodies[0] == bodies[1]) continue;
    const V a = site_frame(m, data, span.from).p;
    const V b = site_frame(m, data, span.to).p;
    const V n = unit(b - a);
    const V w = isotropic(velocity(bodies[1], b) - velocity(bodies[0], a));
    Real own = dot(n, isotropic(drift(m, data, bodies[1], b).linear - drift(m, data, bodies[0], a).linear));
    if (static_cast<double>(length(b - a)) > model_guard) own += dot(w, w - n * dot(n, w)) / length(b - a);
    acceleration += own / Real(span.divisor);
  }
  return acceleration;
}

// Adds Jᵀ·armature·J̇v.
template <class Real>
void add_tendon_bias(const StepModel& m, StepData<Real>& data, std::vector<Real>& bias) {
  for (int id = 0; id < m.ntendon; ++id) {
    if (m.tendon_armature[id] == 0 || !is_spatial(m, id)) continue;
    const Real acceleration = tendon_drift(m, data, id);
    for (const auto& [dof, entry] : tendon_row(m, data, id))
      bias[dof] += entry * (Real(m.tendon_armature[id]) * acceleration);
  }
}

// The pull of a tendon's spring and damper. A cable's is S·(1 + gD/√(g²S² + D²)) for a spring force S and a damper
// force D, with g = 2 while D pulls and 1 while it pushes. That lies between 0 and 3S.
template <class Real>
class Tension {
 public:
  Tension(const StepModel& model, StepData<Real>& data, int id)
      : m(model), id_(id), velocity_(data.input("ten_velocity")[id]) {
    const double* band = m.tendon_lengthspring + 2 * id;
    const Real length = data.input("ten_length")[id];
    cable_ = follows(m, rule::pulling_cable) && is_spatial(m, id) && band[0] == 0 && band[1] > 0;
    const Real x = larger(Real(length - Real(band[1])), Real(0)) + smaller(Real(length - Real(band[0])), Real(0));
    spring_ = secant(m.tendon_stiffness[id], m.tendon_stiffnesspoly, id, x) * x;
    damper_ = damper_force(m.tendon_damping[id], m.tendon_dampingpoly, id, velocity_);
    if (cable_) spring_ = larger(spring_, Real(0));
  }

  [[nodiscard]] Real force() const {
    if (!cable_) return spring_ + damper_;
    return spring_ + reach() * known_within(over_hypotenuse(damper_), Real(-1), Real(1));
  }

  // By the velocity.
  [[nodiscard]] Real slope() const {
    Real whole = damper_slope(m.tendon_damping[id_], m.tendon_dampingpoly, id_, velocity_);
    if (!cable_) return whole;
    if (!is_taut()) return 0;
    const Real share = known_within(over_hypotenuse(reach()), Real(0), Real(1));
    return whole * (share * share * share);
  }

 private:
  [[nodiscard]] Real reach() const { return static_cast<double>(damper_) > 0 ? Real(Real(2) * spring_) : spring_; }

  [[nodiscard]] bool is_taut() const { return is_less(Real(0), spring_, "whether a cable is taut"); }

  [[nodiscard]] Real over_hypotenuse(const Real& side) const {
    const Real hypotenuse = length(Vec2<Real>{{reach(), damper_}});
    return is_bounded<Real> || static_cast<double>(hypotenuse) > 0 ? Real(side / hypotenuse) : Real(0);
  }

  const StepModel& m;
  int id_;
  bool cable_;
  Real velocity_, spring_, damper_;
};

}  // namespace truestep::reference
