// Polynomial springs and dampers, and the pull of a tendon's.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu {

// The force over x. `higher` has the two higher coefficients, and is null for a model without any.
SIMT_DEVICE float secant(float linear, const float* higher, int id, float x) {
  return higher == nullptr ? linear : polynomial(x, linear, higher[2 * id], higher[2 * id + 1]);
}

// The slope of a damper, less its linear part.
SIMT_DEVICE float higher_slope(const float* higher, int id, float velocity) {
  const float speed = magnitude(velocity);
  return speed * multiply_add(3 * higher[2 * id + 1], speed, 2 * higher[2 * id]);
}

// A cable's damper is scaled down so that the whole pull lies between 0 and three times the spring's.
struct Tension {
  float force, slope;  // the latter by the velocity

  SIMT_DEVICE Tension(const DeviceModel& m, int id, float length, float velocity) {
    const float* band = m.tendon_lengthspring + 2 * id;
    const float x = length - (planted(Fault::no_dead_band) ? band[1] : clamped(length, band[0], band[1]));
    const float spring = secant(m.tendon_stiffness[id], m.tendon_stiffnesspoly, id, x) * x;
    const float damper = secant(m.tendon_damping[id], m.tendon_dampingpoly, id, magnitude(velocity)) * velocity;
    force = spring + damper;
    slope = m.tendon_damping[id] + higher_slope(m.tendon_dampingpoly, id, velocity);
    if (!m.follows(rule::pulling_cable) || !m.is_spatial(id) || band[0] != 0 || band[1] <= 0) return;
    const float reach = damper > 0 ? 2 * spring : spring;
    const float hypotenuse = simt::sqrt(multiply_add(reach, reach, damper * damper));
    const float share = spring <= 0 || hypotenuse == 0 ? 0 : reach / hypotenuse;
    force = multiply_add(share, damper, at_least(spring, 0));
    slope *= share * share * share;
  }
};

}  // namespace truestep::gpu
