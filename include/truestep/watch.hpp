// The record that the device keeps of each world of a rollout: four 32-bit words, which the host reads after each step.
#pragma once

#include <cstdint>

namespace truestep::watch {

// The hash covers every state so far. `screened` holds a float: at least the solve's error over its bound as shipped.
inline constexpr int hash_low = 0, hash_high = 1, events = 2, screened = 3, words = 4;

// Past this MuJoCo gives a state up, and it counts as not finite.
inline constexpr float largest_value = 1e10F;

inline constexpr std::int32_t not_finite = 1, contacts_full = 2, rows_full = 4, capped = 8;

}  // namespace truestep::watch
