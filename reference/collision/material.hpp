// How the friction and the softness of two geoms make those of their contacts.
#pragma once

#include <optional>

#include "reference/step/collision.hpp"

namespace truestep::reference {

// What the contacts of a pair have in common.
template <class Real>
struct Material {
  int dim;
  Real margin, gap;
  Tuple<Real, 5> friction;
  Tuple<Real, 2> solref, solreffriction;
  Tuple<Real, 5> solimp;
};

template <class Real>
Real share_of_first(const StepModel& m, int a, int b) {
  if (follows(m, rule::equal_solmix)) return 0.5;
  if (m.geom_solmix[a] < model_guard) return m.geom_solmix[b] < model_guard ? 0.5 : 0;
  if (m.geom_solmix[b] < model_guard) return 1;
  return Real(m.geom_solmix[a]) / (Real(m.geom_solmix[a]) + Real(m.geom_solmix[b]));
}

template <class Real>
Real mixed_friction(const StepModel& m, double a, double b) {
  if (a != b && follows(m, rule::geometric_friction))
    return root(Real(Real(std::max(a, 0.0)) * Real(std::max(b, 0.0))));
  return follows(m, rule::lesser_friction) ? std::min(a, b) : std::max(a, b);
}

template <class Real>
Real harmonic_mean(double a, double b) {
  return a > 0 && b > 0 ? Real(Real(2 * a) * Real(b) / (Real(a) + Real(b))) : Real(0);
}

// A solref is a time and a damping ratio, or else minus a stiffness and minus a damping. Two springs in series add
// their compliances, which also weigh their damping ratios. It is empty if either solref has one entry of each form.
template <class Real>
std::optional<Tuple<Real, 2>> solref_in_series(const double* a, const double* b) {
  using Two = Tuple<Real, 2>;
  if ((a[0] > 0) != (a[1] > 0) || (b[0] > 0) != (b[1] > 0)) return std::nullopt;
  if (a[0] == 0 && b[0] == 0) return Two{{Real(0), -harmonic_mean<Real>(-a[1], -b[1])}};
  if (a[0] == 0 || b[0] == 0) return Two::load(a[0] == 0 ? a : b);
  Real compliance = 0;
  Real weighed_ratio = 0;
  for (const double* one : {a, b}) {
    const Real period = Real(one[0]) * Real(one[1]);
    const Real own = one[0] > 0 ? Real(period * period) : Real(Real(-1) / Real(one[0]));
    compliance += own;
    weighed_ratio += own * (one[0] > 0 ? Real(one[1]) : Real(Real(-one[1] / 2) / root(Real(-one[0]))));
  }
  const Real ratio = weighed_ratio / compliance;
  const Real period = root(Real(compliance / Real(2)));
  if (a[0] > 0 && b[0] > 0) return Two{{period / ratio, ratio}};
  return Two{{Real(-2) / compliance, Real(-2) * ratio / period}};
}

template <class Real>
Material<Real> material_of(const StepModel& m, const GeomPair& pair) {
  using Two = Tuple<Real, 2>;
  using Five = Tuple<Real, 5>;
  if (const int k = pair.listed; k >= 0) {
    return {m.pair_dim[k],
            m.pair_margin[k],
            m.pair_gap[k],
            Five::load(m.pair_friction, k),
            Two::load(m.pair_solref, k),
            Two::load(m.pair_solreffriction, k),
            Five::load(m.pair_solimp, k)};
  }
  Material<Real> mixed{.margin = Real(m.geom_margin[pair.first]) + Real(m.geom_margin[pair.second]),
                       .gap = Real(m.geom_gap[pair.first]) + Real(m.geom_gap[pair.second])};
  // The geom of higher priority is mixed with itself.
  const int a = m.geom_priority[pair.first] >= m.geom_priority[pair.second] ? pair.first : pair.second;
  const int b = m.geom_priority[pair.second] >= m.geom_priority[pair.first] ? pair.second : pair.first;
  const Real w = share_of_first<Real>(m, a, b);
  mixed.dim = std::max(m.geom_condim[a], m.geom_condim[b]);
  constexpr std::array kind_of_friction{0, 0, 1, 2, 2};
  for (int k = 0; k < 5; ++k)
    mixed.friction[k] = mixed_friction<Real>(m, m.geom_friction[3 * a + kind_of_friction[k]],
                                             m.geom_friction[3 * b + kind_of_friction[k]]);
  mixed.solimp = Five::load(m.geom_solimp, a) * w + Five::load(m.geom_solimp, b) * (Real(1) - w);
  mixed.solref = Two::load(m.geom_solref, a) * w + Two::load(m.geom_solref, b) * (Real(1) - w);
  for (int k = 0; k < 2 && std::min(m.geom_solref[2 * a], m.geom_solref[2 * b]) <= 0; ++k)
    mixed.solref[k] = std::min(m.geom_solref[2 * a + k], m.geom_solref[2 * b + k]);
  if (a == b || !follows(m, rule::series_solmix)) return mixed;
  for (int k = 0; k < 2; ++k) mixed.solimp[k] = harmonic_mean<Real>(m.geom_solimp[5 * a + k], m.geom_solimp[5 * b + k]);
  mixed.solref = solref_in_series<Real>(m.geom_solref + 2 * a, m.geom_solref + 2 * b).value_or(mixed.solref);
  return mixed;
}

}  // namespace truestep::reference
