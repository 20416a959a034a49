// How solref and solimp make a constraint soft.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
class Softness {
 public:
  // `violation` is pos − margin, for the whole constraint.
  Softness(const StepModel& m, const Tuple<Real, 2>& solref, const Tuple<Real, 5>& solimp, const Real& violation)
      : m_(m), d1_(in_range(solimp[1])), impedance(impedance_at(solimp, violation)) {
    std::tie(stiffness, damping) = spring_of(solref);
  }

  // K and B.
  [[nodiscard]] std::pair<Real, Real> spring_of(Tuple<Real, 2> s) const {
    const bool timed = static_cast<double>(s[0]) > 0;
    if (!timed && static_cast<double>(s[1]) <= 0) return {-s[0] / (d1_ * d1_), -s[1] / d1_};
    if (timed != (static_cast<double>(s[1]) > 0)) s = {{inexact<Real>(0.02), Real(1)}};
    if (*m_.opt_refsafe != 0) s[0] = larger(s[0], Real(2 * *m_.opt_timestep));
    const Real time = d1_ * s[0] * s[1];
    return {Real(1) / (time * time), Real(2) / (d1_ * s[0])};
  }

  // R, from the approximation of the diagonal of J M⁻¹Jᵀ.
  [[nodiscard]] Real regulariser(const Real& weight) const {
    return larger(Real(weight * (Real(1) - impedance) / impedance), inexact<Real>(model_guard));
  }

 private:
  static Real in_range(const Real& d) {
    return clamped(d, inexact<Real>(least_impedance), inexact<Real>(most_impedance));
  }

  [[nodiscard]] Real impedance_at(const Tuple<Real, 5>& solimp, const Real& violation) const {
    const Real d0 = in_range(solimp[0]);
    if (static_cast<double>(solimp[2]) <= model_guard) return (d0 + d1_) / Real(2);
    const Real x = smaller(Real(magnitude(violation) / solimp[2]), Real(1));
    const Real middle = in_range(solimp[3]);
    const Real exponent = larger(solimp[4], Real(1));
    const auto rise = [&](const Real& t, const Real& end) { return Real(end * power(Real(t / end), exponent)); };
    const Real y = static_cast<double>(x) <= static_cast<double>(middle)
                       ? rise(x, middle)
                       : Real(1) - rise(Real(1) - x, Real(1) - middle);
    return d0 + y * (d1_ - d0);
  }

  const StepModel& m_;
  Real d1_;

 public:
  Real impedance, stiffness, damping;
};

}  // namespace truestep::reference
