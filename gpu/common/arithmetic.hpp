// The floating-point operations of the kernels. In the strict profile no back end contracts or reorders them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gpu/module/faults.hpp"
#include "gpu/module/profile.hpp"

namespace truestep::gpu {

template <class Real>
inline constexpr Real epsilon = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;

template <class Real>
inline constexpr Real smallest_normal = sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022;

// For faults: rounds to a float with `bits` fewer bits of mantissa.
template <class Real>
SIMT_DEVICE Real drop_bits(Real value, int bits) {
  auto narrow = static_cast<float>(value);
  if (narrow != narrow) return value;
  std::uint32_t word = 0;
  __builtin_memcpy(&word, &narrow, sizeof word);
  word = (word + (1U << (bits - 1))) >> bits << bits;
  __builtin_memcpy(&narrow, &word, sizeof word);
  return narrow;
}

template <class Real>
SIMT_DEVICE Real as_tf32(Real value) {
  return drop_bits(value, 13);
}

SIMT_DEVICE float rounded_towards_zero(double exact) {
  const auto nearest = static_cast<float>(exact);
  return (exact < 0 ? nearest < exact : nearest > exact) ? simt::fma(nearest, -0x1p-24F, nearest) : nearest;
}

// a·b + c, rounded once. In the fast-math profile the compiler decides.
template <class Real>
SIMT_DEVICE Real multiply_add(Real a, Real b, Real c) {
  if (planted(Fault::tf32_product)) return simt::fma(as_tf32(a), as_tf32(b), c);
  if (planted(Fault::towards_zero)) return rounded_towards_zero(simt::fma(double{a}, double{b}, double{c}));
  return fast_math ? a * b + c : simt::fma(a, b, c);
}

template <class Real>
SIMT_DEVICE Real magnitude(Real value) {
  if constexpr (std::is_floating_point_v<Real>) return std::abs(value);
  return value < 0 ? -value : value;
}

// NaN stays NaN.
SIMT_DEVICE float clamped(float value, float least, float most) {
  if (value < least) return least;
  return value > most ? most : value;
}

SIMT_DEVICE float at_least(float value, float least) { return value < least ? least : value; }

SIMT_DEVICE bool is_finite(float value) { return magnitude(value) <= 0x1.fffffep127F; }

}  // namespace truestep::gpu
