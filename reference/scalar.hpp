// The number types of the reference.
#pragma once

#include <Eigen/Core>
#include <limits>
#include <utility>

#include "reference/binary128.hpp"
#include "reference/double_double.hpp"

template <>
struct Eigen::NumTraits<truestep::reference::Binary128> : GenericNumTraits<truestep::reference::Binary128> {};
template <>
struct Eigen::NumTraits<truestep::reference::DoubleDouble> : GenericNumTraits<truestep::reference::DoubleDouble> {};

namespace truestep::reference {

// Goldens are computed in this type, with +, −, × and ÷ alone. These are correctly rounded, and no loop here is
// blocked by cache size or split over threads, so every machine gets the same bits.
using Exact = Binary128;

// Judges work in this type: at least 64 bits of mantissa, and fast enough for every output of every run. Only x86 has
// long double in hardware. Since it may be a class, its functions are called without std::.
using Wide = std::conditional_t<LDBL_MANT_DIG == 64, long double, DoubleDouble>;
inline constexpr Wide infinity = std::numeric_limits<double>::infinity();
using std::abs;
using std::isfinite;
using std::sqrt;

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
  return sqrt(x);
}

inline Wide squared(Wide x) { return x * x; }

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
