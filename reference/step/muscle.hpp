// MuJoCo's muscle. Its curves are made of parabolas that join smoothly, so their pieces make no tie.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
Real guarded(const Real& divisor) {
  return larger(divisor, inexact<Real>(model_guard));
}

template <class Real>
class Muscle {
 public:
  // `parameters` is actuator_gainprm or actuator_biasprm.
  Muscle(const StepModel& m, const double* parameters, int id, const Real& length) : p_(parameters + 10 * id) {
    const double* range = m.actuator_lengthrange + 2 * id;
    optimum_ = (Real(range[1]) - Real(range[0])) / guarded(Real(Real(p_[longest]) - Real(p_[shortest])));
    L_ = Real(p_[shortest]) + (length - Real(range[0])) / guarded(optimum_);
    peak_ = p_[force] < 0 ? Real(Real(p_[scale]) / guarded(Real(m.actuator_acc0[id]))) : Real(p_[force]);
  }

  [[nodiscard]] Real gain(const Real& velocity) const {
    const Real V = velocity / fastest();
    const Real x = is_lengthening(V) ? below_plateau(V) : larger(Real(V + Real(1)), Real(0));
    const Real FV = static_cast<double>(V) > 0 ? Real(Real(p_[fvmax]) - x * x / guarded(rise())) : Real(x * x);
    return -(peak_ * force_at_length() * FV);
  }

  // Of the gain, by the velocity.
  [[nodiscard]] Real slope(const Real& velocity) const {
    const Real V = velocity / fastest();
    const Real half = is_lengthening(V) ? Real(below_plateau(V) / guarded(rise())) : larger(Real(V + Real(1)), Real(0));
    return -(peak_ * force_at_length() * (Real(2) * half) / fastest());
  }

  // The passive force is a parabola from the optimum on, and then its tangent.
  [[nodiscard]] Real bias() const {
    const Real width = guarded(Real(middle(lmax) - Real(1)));
    const Real FP =
        is_at_most(L_, middle(lmax)) ? half_square(L_ - Real(1), width) : Real(Real(0.5) + (L_ - middle(lmax)) / width);
    return -(peak_ * Real(p_[fpmax]) * FP);
  }

 private:
  enum { shortest, longest, force, scale, lmin, lmax, vmax, fpmax, fvmax };

  static bool is_at_most(const Real& a, const Real& b) { return static_cast<double>(a) <= static_cast<double>(b); }
  static bool is_lengthening(const Real& V) { return static_cast<double>(V) > 0; }

  // It is 0 for a distance below 0.
  static Real half_square(const Real& distance, const Real& width) {
    const Real x = larger(distance, Real(0)) / guarded(width);
    return Real(0.5) * x * x;
  }

  [[nodiscard]] Real middle(int end) const { return Real(0.5) * (Real(1) + Real(p_[end])); }
  [[nodiscard]] Real fastest() const { return guarded(Real(optimum_ * Real(p_[vmax]))); }
  [[nodiscard]] Real rise() const { return Real(p_[fvmax]) - Real(1); }
  [[nodiscard]] Real below_plateau(const Real& V) const { return larger(Real(rise() - V), Real(0)); }

  [[nodiscard]] Real force_at_length() const {
    const Real a = middle(lmin);
    const Real b = middle(lmax);
    if (is_at_most(L_, a)) return half_square(L_ - Real(p_[lmin]), a - Real(p_[lmin]));
    if (is_at_most(L_, Real(1))) return Real(1) - half_square(Real(1) - L_, Real(1) - a);
    if (is_at_most(L_, b)) return Real(1) - half_square(L_ - Real(1), b - Real(1));
    return half_square(Real(p_[lmax]) - L_, Real(p_[lmax]) - b);
  }

  const double* p_;
  Real optimum_, L_, peak_;
};

// `times` has the time constants of activation and of deactivation, and the width over which one turns into the other.
template <class Real>
Real muscle_activation_rate(const double* times, const Real& control, const Real& act) {
  const Real slowing = Real(0.5) + Real(1.5) * clamped(act, Real(0), Real(1));
  const Real rising = Real(times[0]) * slowing;
  const Real falling = Real(times[1]) / slowing;
  const Real excess = clamped(control, Real(0), Real(1)) - act;
  if (times[2] < model_guard) return excess / guarded(static_cast<double>(excess) > 0 ? rising : falling);
  const Real x = clamped(Real(excess / Real(times[2]) + Real(0.5)), Real(0), Real(1));
  const Real step = x * x * x * (Real(3) * x * (Real(2) * x - Real(5)) + Real(10));
  return excess / guarded(Real(falling + (rising - falling) * step));
}

}  // namespace truestep::reference
