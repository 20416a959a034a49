// MuJoCo's muscle: its force over its length and its velocity, and the rate of its activation.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu {

class Muscle {
 public:
  // `parameters` is actuator_gainprm or actuator_biasprm.
  SIMT_DEVICE Muscle(const DeviceModel& m, const float* parameters, int id, float length) : p_(parameters + 10 * id) {
    const float* range = m.actuator_lengthrange + 2 * id;
    optimum_ = (range[1] - range[0]) / at_least(p_[longest] - p_[shortest], guard);
    length_ = p_[shortest] + (length - range[0]) / at_least(optimum_, guard);
    peak_ = p_[force] < 0 ? p_[scale] / at_least(m.actuator_acc0[id], guard) : p_[force];
  }

  [[nodiscard]] SIMT_DEVICE float gain(float velocity) const {
    const float V = planted(Fault::isometric_muscle) ? 0 : velocity / fastest();
    const float x = from_plateau(V);
    return active() * (V > 0 ? p_[fvmax] - x * x / at_least(p_[fvmax] - 1, guard) : x * x);
  }

  // Of the gain, by the velocity.
  [[nodiscard]] SIMT_DEVICE float slope(float velocity) const {
    const float V = velocity / fastest();
    return active() * 2 * (V > 0 ? from_plateau(V) / at_least(p_[fvmax] - 1, guard) : from_plateau(V)) / fastest();
  }

  [[nodiscard]] SIMT_DEVICE float bias() const {
    const float x = at_least(length_ - 1, 0) / at_least((p_[lmax] - 1) / 2, guard);
    return -peak_ * p_[fpmax] * (x <= 1 ? x * x / 2 : x - 0.5F);
  }

 private:
  enum { shortest, longest, force, scale, lmin, lmax, vmax, fpmax, fvmax };

  [[nodiscard]] SIMT_DEVICE float fastest() const { return at_least(optimum_ * p_[vmax], guard); }
  [[nodiscard]] SIMT_DEVICE float from_plateau(float V) const { return at_least(V > 0 ? p_[fvmax] - 1 - V : V + 1, 0); }

  // The curve over the length is 1 at the optimum, ½ half way to either end, and 0 from that end on.
  [[nodiscard]] SIMT_DEVICE float active() const {
    const float end = length_ <= 1 ? p_[lmin] : p_[lmax];
    const float width = at_least(magnitude(end - 1) / 2, guard);
    const float from_optimum = magnitude(length_ - 1) / width;
    if (from_optimum <= 1) return -peak_ * multiply_add(-0.5F * from_optimum, from_optimum, 1.0F);
    const float from_end = at_least(length_ <= 1 ? length_ - end : end - length_, 0) / width;
    return -peak_ * (from_end * from_end / 2);
  }

  const float* p_;
  float optimum_, length_, peak_;
};

// `times` has the time constants of activation and of deactivation, and the width over which one turns into the other.
SIMT_DEVICE float muscle_activation_rate(const float* times, float control, float act) {
  const float slowing = multiply_add(1.5F, clamped(act, 0, 1), 0.5F);
  const float rising = times[0] * slowing;
  const float falling = times[1] / slowing;
  const float excess = clamped(control, 0, 1) - act;
  if (times[2] < guard) return excess / at_least(excess > 0 ? rising : falling, guard);
  const float x = clamped(excess / times[2] + 0.5F, 0, 1);
  return excess /
         at_least(multiply_add(rising - falling, x * x * x * polynomial(x, 10.0F, -15.0F, 6.0F), falling), guard);
}

}  // namespace truestep::gpu
