// Sine, arc tangent and power from +, −, × and ÷ alone. A library's differ between machines in the last bit, and a
// chaotic rollout would carry that into its golden.
#pragma once

#include "reference/scalar.hpp"

namespace truestep::reference {

// Adds the terms that `next` makes from the one before, until they no longer count.
template <class Real, class Next>
Real series(Real term, const Next& next) {
  Real sum = term;
  for (int k = 1; k < 200; ++k) {
    const Real before = sum;
    term = next(term, k);
    if ((sum += term) == before) break;
  }
  return sum;
}

// x + s·x³/3 + s²·x⁵/5 + …, which is atan x for s = −1 and atanh x for s = 1.
template <class Real>
Real odd_series(const Real& x, int sign) {
  return series(x, [&](const Real& term, int k) { return term * x * x * (sign * (2 * k - 1)) / (2 * k + 1); });
}

template <class Real>
const Real& pi() {
  static const Real value = 16 * odd_series(Real(1) / 5, -1) - 4 * odd_series(Real(1) / 239, -1);
  return value;
}

template <class Real>
Real nearest_integer(const Real& x) {
  return Real(std::round(static_cast<double>(x)));
}

template <class Real>
std::pair<Real, Real> cosine_and_sine(const Real& angle) {
  const Real turns = nearest_integer<Real>(angle / pi<Real>());
  const Real x = angle - turns * pi<Real>();
  const int sign = std::fmod(static_cast<double>(turns), 2) == 0 ? 1 : -1;
  return {sign * series(Real(1), [&](const Real& term, int k) { return -term * x * x / (2 * k * (2 * k - 1)); }),
          sign * series(x, [&](const Real& term, int k) { return -term * x * x / (2 * k * (2 * k + 1)); })};
}

// atan2 for y and x that are not negative. Three halvings of the angle make the series short.
template <class Real>
Real first_quadrant_atan2(const Real& y, Real x) {
  if (y == 0) return 0;
  for (int halving = 0; halving < 3; ++halving) x += root<Real>(x * x + y * y);
  return 8 * odd_series<Real>(y / x, -1);
}

template <class Real>
const Real& log_of_2() {
  static const Real value = 2 * odd_series(Real(1) / 3, 1);
  return value;
}

template <class Real>
Real exponential(const Real& y) {
  using std::ldexp;
  if (y < -1e5) return 0;
  const Real doublings = nearest_integer<Real>(y / log_of_2<Real>());
  const Real rest = y - doublings * log_of_2<Real>();
  return ldexp(series(Real(1), [&](const Real& term, int k) { return term * rest / k; }),
               static_cast<int>(std::clamp(static_cast<double>(doublings), -1e5, 1e5)));
}

// For x from 0 on, and an exponent from 0 on.
template <class Real>
Real power(const Real& x, const Real& exponent) {
  if (exponent == 0) return 1;
  if (exponent == 1 || x == 0) return x;
  if (exponent == 2) return x * x;
  using std::frexp;
  int twos = 0;
  const Real fraction = frexp(x, &twos);
  return exponential<Real>(exponent *
                           (twos * log_of_2<Real>() + 2 * odd_series<Real>((fraction - 1) / (fraction + 1), 1)));
}

}  // namespace truestep::reference
