// The number types of the reference.
#pragma once

#include <Eigen/Core>
#include <boost/multiprecision/eigen.hpp>
#include <boost/multiprecision/float128.hpp>
#include <limits>

namespace truestep::reference {

// Goldens are computed in this type, with +, −, × and ÷ alone. These are correctly rounded, and no loop here is
// blocked by cache size or split over threads, so every machine gets the same bits.
using Exact = boost::multiprecision::float128;

// Judges work in this type: at least 64 bits of mantissa, and fast enough for every output of every run.
using Wide = long double;
static_assert(std::numeric_limits<Wide>::digits >= 64);
inline constexpr Wide infinity = std::numeric_limits<Wide>::infinity();

template <class Real>
using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Real>
using Vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
using Eigen::Index;

// In ascending order, whatever vector instructions the machine has.
template <class Real>
Real dot(const Vector<Real>& a, const Vector<Real>& b) {
  Real sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

template <class Real>
Real root(const Real& x) {
  using std::sqrt;
  if constexpr (std::is_same_v<Real, Exact>) {
    // The last bit of a library's root is not the same everywhere. Each Newton step doubles the 53 of a double.
    int exponent = 0;
    const auto fraction = static_cast<double>(frexp(x, &exponent));
    Exact estimate = ldexp(Exact(sqrt(std::ldexp(fraction, exponent & 1))), exponent >> 1);
    for (int step = 0; step < 2 && x > 0; ++step) estimate = (estimate + x / estimate) / 2;
    return estimate;
  } else {
    return sqrt(x);
  }
}

// A value, and the most that a correct kernel's version of it can be off.
struct Estimate {
  Wide value = 0, error = 0;
};

// The arithmetic that a kernel works in.
struct Rounding {
  Wide unit;       // u: the largest relative error of one operation
  Wide underflow;  // the largest absolute error of one that underflows, even if it is flushed to zero

  // The judge's own rounding is counted into u.
  template <class Real>
  static Rounding of() {
    return {(Wide{std::numeric_limits<Real>::epsilon()} + 2 * std::numeric_limits<Wide>::epsilon()) / 2,
            std::numeric_limits<Real>::min()};
  }

  // γ(k) = ku / (1 − ku) bounds the relative error of k roundings in a row.
  [[nodiscard]] Wide gamma(Index k) const {
    const Wide total = static_cast<Wide>(k) * unit;
    return total / (1 - total);
  }
};

}  // namespace truestep::reference
