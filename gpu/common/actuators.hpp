// What `dynamics` and `integrate` both need of an actuator. All but the first two are for a model with transmissions.
#pragma once

#include "gpu/common/muscle.hpp"

namespace truestep::gpu {

SIMT_DEVICE float within(float x, const std::int32_t* limited, const float* ranges, int id) {
  return limited[id] != 0 ? clamped(x, ranges[2 * id], ranges[2 * id + 1]) : x;
}

// The target, moved by whole periods to lie nearest to `now`. A period of 0 leaves it alone.
SIMT_DEVICE float wrapped(float target, float now, float period) {
  return period > 0 ? multiply_add(-period, static_cast<float>(nearest_integer((target - now) / period)), target)
                    : target;
}

// A whole turn of a position servo on a rotation in space, and 0 for any other actuator.
SIMT_DEVICE float period_of_servo(const DeviceModel& m, int id) {
  if (m.actuator_gaintype[id] != 0 || m.actuator_biastype[id] != affine ||
      m.actuator_gainprm[10 * id] != -m.actuator_biasprm[10 * id + 1] ||
      m.actuator_dyntype[id] > activation::integrator)
    return 0;
  const Spatial gear = load_spatial(m.actuator_gear + 6 * id);
  const Vec3& first = gear.angular;
  if (m.actuator_trntype[id] <= transmission::joint_in_parent)
    return m.jnt_type[m.actuator_trnid[2 * id]] == joint_type::ball ? 2 * pi * length(first) : 0;
  const bool turns = m.actuator_trntype[id] == transmission::site && m.actuator_trnid[2 * id + 1] >= 0 &&
                     first.x == 0 && first.y == 0 && first.z == 0;
  return turns ? 2 * pi * length(gear.linear) : 0;
}

SIMT_DEVICE float activation_rate(const DeviceModel& m, int id, float control, float act) {
  if (m.actuator_disabled[id] == disabled_by_flag) return 0;
  const float* parameters = m.actuator_dynprm + 10 * id;
  if (m.actuator_dyntype[id] == activation::integrator) return control;
  if (m.actuator_dyntype[id] == activation::muscle) return muscle_activation_rate(parameters, control, act);
  return (control - act) / at_least(parameters[0], guard);
}

SIMT_DEVICE float next_activation(const DeviceModel& m, int id, float act, float rate) {
  if (m.actuator_disabled[id] == disabled_by_flag) return act;
  float time = *m.opt_timestep;
  if (m.actuator_dyntype[id] == activation::exact_filter && !planted(Fault::inexact_filter)) {
    const float tau = at_least(m.actuator_dynprm[10 * id], guard);
    time = tau * (1 - power_of_two(-time / tau / log_of_2));
  }
  return within(m.actuator_disabled[id] != 0 ? act : multiply_add(rate, time, act), m.actuator_actlimited,
                m.actuator_actrange, id);
}

// What the gain of an actuator with an activation multiplies.
SIMT_DEVICE float acting_activation(const DeviceModel& m, int id, float act, float rate) {
  return m.actuator_actearly[id] != 0 && !planted(Fault::late_activation) ? next_activation(m, id, act, rate) : act;
}

// The tendon whose limit holds for the sum of its actuators' forces, or −1.
SIMT_DEVICE int limiting_tendon(const DeviceModel& m, int id) {
  const int target = m.actuator_trnid[2 * id];
  return m.actuator_trntype[id] == transmission::tendon && m.tendon_actfrclimited[target] != 0 ? target : -1;
}

template <class Forces>
SIMT_DEVICE float total_on_tendon(const DeviceModel& m, int tendon, const Forces& forces) {
  float total = 0;
  for (int id = 0; id < m.nu; ++id) {
    if (limiting_tendon(m, id) == tendon) total += forces[id];
  }
  return total;
}

}  // namespace truestep::gpu
