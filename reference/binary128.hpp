// IEEE 754's binary128, which has 113 bits.
#pragma once

#include <cfloat>
#include <cmath>
#include <limits>
#include <type_traits>

namespace truestep::reference {

// A class, so that no conversion and no function of C's can narrow it unseen.
class Binary128 {
 public:
  // Both are the compiler's software arithmetic, and correctly rounded.
#if LDBL_MANT_DIG == 113
  using Native = long double;
#else
  using Native = __float128;
#endif

  constexpr Binary128() = default;
  template <class Number>
  requires std::is_arithmetic_v<Number> || std::is_same_v<Number, Native>
  constexpr Binary128(Number value) : value_(static_cast<Native>(value)) {}

  template <class Number>
  requires std::is_arithmetic_v<Number> || std::is_same_v<Number, Native>
  explicit constexpr operator Number() const { return static_cast<Number>(value_); }

  constexpr Binary128 operator-() const { return -value_; }
  friend constexpr Binary128 operator+(Binary128 a, Binary128 b) { return a.value_ + b.value_; }
  friend constexpr Binary128 operator-(Binary128 a, Binary128 b) { return a.value_ - b.value_; }
  friend constexpr Binary128 operator*(Binary128 a, Binary128 b) { return a.value_ * b.value_; }
  friend constexpr Binary128 operator/(Binary128 a, Binary128 b) { return a.value_ / b.value_; }
  Binary128& operator+=(Binary128 other) { return *this = *this + other; }
  Binary128& operator-=(Binary128 other) { return *this = *this - other; }
  Binary128& operator*=(Binary128 other) { return *this = *this * other; }
  Binary128& operator/=(Binary128 other) { return *this = *this / other; }

  friend constexpr bool operator==(Binary128 a, Binary128 b) { return a.value_ == b.value_; }
  friend constexpr bool operator<(Binary128 a, Binary128 b) { return a.value_ < b.value_; }
  friend constexpr bool operator<=(Binary128 a, Binary128 b) { return a.value_ <= b.value_; }
  friend constexpr bool operator>(Binary128 a, Binary128 b) { return b < a; }
  friend constexpr bool operator>=(Binary128 a, Binary128 b) { return b <= a; }

  friend Binary128 abs(Binary128 x) { return __builtin_signbit(x.value_) != 0 ? -x : x; }

  // On every machine long double has binary128's range.
  friend Binary128 ldexp(Binary128 x, int exponent) {
    return x * std::ldexp(1.0L, exponent / 2) * std::ldexp(1.0L, exponent - exponent / 2);
  }

  friend Binary128 frexp(Binary128 x, int* exponent) {
    static_cast<void>(std::frexp(static_cast<long double>(x), exponent));
    // The conversion may have rounded up to a power of two.
    if (x != 0 && abs(ldexp(x, -*exponent)) < 0.5) --*exponent;
    return ldexp(x, -*exponent);
  }

  // The last bit of a library's root is not the same everywhere. Each Newton step doubles the 53 of a double.
  friend Binary128 sqrt(Binary128 x) {
    int exponent = 0;
    const auto fraction = static_cast<double>(frexp(x, &exponent));
    Binary128 estimate = ldexp(Binary128(std::sqrt(std::ldexp(fraction, exponent & 1))), exponent >> 1);
    for (int step = 0; step < 2 && x > 0 && x < x + x; ++step) estimate = (estimate + x / estimate) / 2;
    return estimate;
  }

 private:
  Native value_ = 0;
};

}  // namespace truestep::reference

template <>
struct std::numeric_limits<truestep::reference::Binary128> : std::numeric_limits<long double> {
  static constexpr int digits = 113;
  static constexpr truestep::reference::Binary128 epsilon() { return 0x1p-112; }
};
