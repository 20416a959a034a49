// Sine, arc tangent and power from multiply-adds and divisions, so that every back end gives the same bits.
#pragma once

#include "gpu/common/arithmetic.hpp"

namespace truestep::gpu {

inline constexpr float pi = 3.14159274F, log_of_2 = 0.693147182F;

// c₀ + c₁x + c₂x² + …
template <class... Higher>
SIMT_DEVICE float polynomial(float x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return lowest;
  } else {
    return multiply_add(polynomial(x, higher...), x, lowest);
  }
}

// Anything past 2²⁴, and NaN, counts as that much.
SIMT_DEVICE int nearest_integer(float x) {
  const float size = magnitude(x) < 0x1p24F ? magnitude(x) : 0x1p24F;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): either neighbour will do at a half.
  return static_cast<int>(size + 0.5F) * (x < 0 ? -1 : 1);
}

struct Circle {
  float cosine, sine;
};

SIMT_DEVICE Circle on_circle(float angle) {
  const int quarters = nearest_integer(angle * (2 / pi));
  const auto whole = static_cast<float>(quarters);
  // π/2 in two parts. The clamp is for an angle so large that its last bit is worth a turn.
  const float x = clamped(simt::fma(whole, 4.37113883e-8F, simt::fma(whole, -1.57079637F, angle)), -3, 3);
  const float y = x * x;
  const float sine = multiply_add(x * y, polynomial(y, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880), x);
  const float cosine = polynomial(y, 1.0F, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320, -1.0F / 3628800);
  const float sign = (quarters & 2) != 0 ? -1 : 1;
  return (quarters & 1) != 0 ? Circle{-sign * sine, sign * cosine} : Circle{sign * cosine, sign * sine};
}

// atan2 for y and x that are not negative, and not both 0.
SIMT_DEVICE float first_quadrant_atan2(float y, float x) {
  constexpr float tan_of_a_sixteenth_turn = 0.41421356F;
  float base = 0;
  float t = 0;
  if (y <= tan_of_a_sixteenth_turn * x) {
    t = y / x;
  } else if (x <= tan_of_a_sixteenth_turn * y) {
    base = pi / 2;
    t = -x / y;
  } else {
    base = pi / 4;
    t = (y - x) / (y + x);
  }
  const float s = t * t;
  const float tail =
      polynomial(s, -1.0F / 3, 1.0F / 5, -1.0F / 7, 1.0F / 9, -1.0F / 11, 1.0F / 13, -1.0F / 15, 1.0F / 17);
  return base + multiply_add(t * s, tail, t);
}

// An exponent past ±126 counts as that.
SIMT_DEVICE float power_of_two(float exponent) {
  const float y = clamped(exponent, -126, 126);
  const int doublings = nearest_integer(y);
  const float rest = (y - static_cast<float>(doublings)) * log_of_2;
  const std::int32_t bits = (127 + doublings) * (1 << 23);
  float whole = 0;
  __builtin_memcpy(&whole, &bits, sizeof bits);
  return whole * polynomial(rest, 1.0F, 1.0F, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
}

// For x from 0 to about 1, and an exponent from 1 on.
SIMT_DEVICE float power(float x, float exponent) {
  if (exponent == 2) return x * x;
  if (exponent == 1 || !(x >= smallest_normal<float>)) return x;
  constexpr std::int32_t root_of_a_half = 0x3F3504F3;
  std::int32_t bits = 0;
  __builtin_memcpy(&bits, &x, sizeof bits);
  const int twos = (bits - root_of_a_half) >> 23;
  bits -= twos * (1 << 23);
  __builtin_memcpy(&x, &bits, sizeof bits);
  const float t = (x - 1) / (x + 1);
  const float logarithm = t * polynomial(t * t, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9) / log_of_2;
  return power_of_two(exponent * (static_cast<float>(twos) + logarithm));
}

}  // namespace truestep::gpu
