// Polynomial springs and dampers.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

// The force over x, k + p₀x + p₁x². `higher` is null for a model without such terms.
template <class Real>
Real secant(double linear, const double* higher, int id, const Real& x) {
  if (higher == nullptr) return linear;
  return Real(linear) + Real(higher[2 * id]) * x + Real(higher[2 * id + 1]) * (x * x);
}

// A damper is odd in the velocity.
template <class Real>
Real damper_force(double linear, const double* higher, int id, const Real& velocity) {
  return secant(linear, higher, id, magnitude(velocity)) * velocity;
}

template <class Real>
Real damper_slope(double linear, const double* higher, int id, const Real& velocity) {
  if (higher == nullptr) return linear;
  return Real(linear) + Real(2 * higher[2 * id]) * magnitude(velocity) +
         Real(3) * Real(higher[2 * id + 1]) * (velocity * velocity);
}

}  // namespace truestep::reference
