// Which rows have entered or left the quadratic zone since a world's previous call.
#pragma once

#include "gpu/common/rows.hpp"

namespace truestep::gpu {

class FlipLog {
 public:
  // The flips do not describe the change in H: this is the first call, there are no rows, or a cone is involved.
  static constexpr int unknown = -1;

  FlipLog(Call& call, const Rows& rows) : FlipLog(call, rows, call.primed()) {}

  FlipLog(Call& call, const Rows& rows, const Scalars<std::int32_t>& primed)
      : primed_(primed),
        was_quadratic_(call.workspace<std::uint8_t>(rows.capacity())),
        flipped_(call.workspace<std::int32_t>(rows.capacity())) {}

  // One thread lists the flipped rows in ascending order, and returns how many there are.
  [[nodiscard]] SIMT_DEVICE int advance(int world, const Rows& batch) const {
    const WorldRows rows = batch[world];
    const bool comparable = primed_[world] != 0;
    bool has_cone = false;
    int flips = 0;
    for (int row = 0; row < rows.count; ++row) {
      const std::uint8_t quadratic = rows.state[row] == zone::quadratic ? 1 : 0;
      has_cone = has_cone || rows.state[row] == zone::cone;
      if (comparable && quadratic != was_quadratic_[world][row]) flipped_[world][flips++] = row;
      was_quadratic_[world][row] = quadratic;
    }
    // A cone's block changes with every call, so neither this call nor the next can build on it.
    primed_[world] = batch.present() && !has_cone ? 1 : 0;
    return comparable && !has_cone ? flips : unknown;
  }

  [[nodiscard]] SIMT_DEVICE Vector<std::int32_t> flipped(int world) const { return flipped_[world]; }
  SIMT_DEVICE void forget(int world) const { primed_[world] = 0; }

 private:
  Scalars<std::int32_t> primed_;
  Vectors<std::uint8_t> was_quadratic_;
  Vectors<std::int32_t> flipped_;
};

// +1 if a flipped row has become active, and −1 if not.
SIMT_DEVICE float flip_sign(const WorldRows& rows, int row) {
  return rows.state[row] == zone::quadratic ? 1.0F : -1.0F;
}

// Whether updating may go on, given the size `churn` of all terms added to and removed from a diagonal entry since the
// last rebuild. `diagonal` may itself be an updated value, off by γ(k)(fresh + 2 churn) after k roundings. Testing
// against churn_limit − 1 absorbs that for γ(k) ≤ 1/119, which is k up to 140,000. NaN gives false.
SIMT_DEVICE bool churn_is_tolerable(float churn, float diagonal) {
  return planted(Fault::unguarded_patching) || churn <= static_cast<float>(churn_limit - 1) * diagonal;
}

}  // namespace truestep::gpu
