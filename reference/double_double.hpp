// A sum of two doubles, with over 96 bits and the range of binary128.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <functional>

#include "reference/binary128.hpp"

namespace truestep::reference {

// A judge squares float64 values and multiplies their underflow, which a plain pair of doubles could not hold. So a
// number that is not finite, or is beyond 2^±450, is "far": its binary128 form is packed into the payload of a NaN and
// into the low word. That NaN spreads to any result, which is then computed again in binary128.
class DoubleDouble {
 public:
  constexpr DoubleDouble() = default;
  constexpr DoubleDouble(double value) : DoubleDouble(is_near(value) ? DoubleDouble(value, 0) : from(value)) {}
  constexpr DoubleDouble(long double value) : DoubleDouble(from(value)) {}
  template <class Integer>
  requires std::is_integral_v<Integer>
  constexpr DoubleDouble(Integer value) : high_(static_cast<double>(value)) {}

  template <class Number>
  requires std::is_arithmetic_v<Number>
  explicit operator Number() const {
    return std::is_same_v<Number, double> && !is_far() ? static_cast<Number>(high_) : static_cast<Number>(exact());
  }

  DoubleDouble operator-() const { return is_far() ? from(-exact()) : DoubleDouble(-high_, -low_); }

  // The error is under 2^−103 of |a| + |b|, and there is none if both are doubles.
  friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const double sum = a.high_ + b.high_;
    const double of_b = sum - a.high_;
    const DoubleDouble result = joined(sum, (a.high_ - (sum - of_b)) + (b.high_ - of_b) + (a.low_ + b.low_));
    return is_near(result.high_) ? result : slowly(a, b, std::plus<>());
  }

  friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

  friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const double product = a.high_ * b.high_;
    const double rest = std::fma(a.high_, b.low_, std::fma(a.low_, b.high_, std::fma(a.high_, b.high_, -product)));
    const DoubleDouble result = joined(product, rest);
    return is_near(result.high_) ? result : slowly(a, b, std::multiplies<>());
  }

  friend DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
    const double quotient = a.high_ / b.high_;
    const double rest = std::fma(-quotient, b.low_, std::fma(-quotient, b.high_, a.high_) + a.low_);
    const DoubleDouble result = joined(quotient, rest / b.high_);
    return is_near(result.high_) ? result : slowly(a, b, std::divides<>());
  }

  DoubleDouble& operator+=(DoubleDouble other) { return *this = *this + other; }
  DoubleDouble& operator-=(DoubleDouble other) { return *this = *this - other; }
  DoubleDouble& operator*=(DoubleDouble other) { return *this = *this * other; }
  DoubleDouble& operator/=(DoubleDouble other) { return *this = *this / other; }

  friend std::partial_ordering operator<=>(DoubleDouble a, DoubleDouble b) {
    const std::partial_ordering order = a.high_ <=> b.high_;
    if (order == std::partial_ordering::unordered) return compare_slowly(a, b);
    return std::is_eq(order) ? a.low_ <=> b.low_ : order;
  }
  friend bool operator==(DoubleDouble a, DoubleDouble b) { return std::is_eq(a <=> b); }

  friend DoubleDouble abs(DoubleDouble x) { return x < 0 ? -x : x; }
  friend bool isfinite(DoubleDouble x) { return !x.is_far() || x.exact() - x.exact() == 0; }

  friend DoubleDouble sqrt(DoubleDouble x) {
    if (!(x.high_ > 0)) return x.is_far() ? from(sqrt(x.exact())) : DoubleDouble(std::sqrt(x.high_));
    const double root = std::sqrt(x.high_);
    return joined(root, (std::fma(-root, root, x.high_) + x.low_) / (2 * root));
  }

 private:
  using Bits = unsigned __int128;
  static constexpr std::uint64_t quiet_nan = 0x7FF8'0000'0000'0000;
  static constexpr int bits_of_the_nan = 13;

  constexpr DoubleDouble(double high, double low) : high_(high), low_(low) {}

  // The product of two near numbers, and its rounding error, neither overflow nor underflow.
  static constexpr bool is_near(double high) {
    const double size = __builtin_fabs(high);
    return size < 0x1p450 && (size > 0x1p-450 || size == 0);
  }

  [[nodiscard]] bool is_far() const { return std::isnan(high_); }

  static DoubleDouble joined(double large, double small) {
    const double high = large + small;
    return {high, small - (high - large)};
  }

  [[gnu::noinline]] static constexpr DoubleDouble from(Binary128 value) {
    const auto high = static_cast<double>(value);
    if (is_near(high) && (high != 0 || value == 0)) return {high, static_cast<double>(value - high)};
    const Bits bits = std::bit_cast<Bits>(value) >> bits_of_the_nan;
    return {std::bit_cast<double>(quiet_nan | static_cast<std::uint64_t>(bits >> 64)),
            std::bit_cast<double>(static_cast<std::uint64_t>(bits))};
  }

  [[nodiscard, gnu::noinline]] Binary128 exact() const {
    if (!is_far()) return Binary128(high_) + low_;
    const Bits bits = Bits{std::bit_cast<std::uint64_t>(high_)} << 64 | std::bit_cast<std::uint64_t>(low_);
    return std::bit_cast<Binary128>(bits << bits_of_the_nan);
  }

  template <class Operation>
  [[gnu::noinline]] static DoubleDouble slowly(DoubleDouble a, DoubleDouble b, Operation operation) {
    return from(operation(a.exact(), b.exact()));
  }

  [[gnu::noinline]] static std::partial_ordering compare_slowly(DoubleDouble a, DoubleDouble b) {
    return static_cast<Binary128::Native>(a.exact()) <=> static_cast<Binary128::Native>(b.exact());
  }

  double high_ = 0, low_ = 0;
};

}  // namespace truestep::reference

template <>
struct std::numeric_limits<truestep::reference::DoubleDouble> : std::numeric_limits<long double> {
  // It claims only the 64 bits of x87, so that a bound is the same on every machine.
  static constexpr int digits = 64;
  static constexpr truestep::reference::DoubleDouble epsilon() { return 0x1p-63; }
};
