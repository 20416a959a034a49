// The record that the device keeps of each world of a rollout: four 32-bit words, which the host reads after each step.
#pragma once

#include <cstdint>

namespace truestep::watch {

// The hash covers every state so far. `screened` holds a float: at least the solve's error over its bound as shipped.
inline constexpr int hash_low = 0, hash_high = 1, events = 2, screened = 3, words = 4;

// Past this MuJoCo gives a state up, and it counts as not finite.
inline constexpr float largest_value = 1e10F;

inline constexpr std::int32_t not_finite = 1, contacts_full = 2, rows_full = 4, capped = 8;

// The host and the device share these.
#if defined(__CUDACC__) || defined(__HIP__)
#define TRUESTEP_EITHER_SIDE __host__ __device__
#else
#define TRUESTEP_EITHER_SIDE
#endif

// Of the bits of a float. All NaNs are alike.
TRUESTEP_EITHER_SIDE inline std::uint32_t canonical(std::uint32_t word) {
  return (word & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : word;
}

// Adds one value of the state to a hash. But for NaNs this is one to one, so no single changed value can go unseen.
TRUESTEP_EITHER_SIDE inline std::uint64_t fold(std::uint64_t hash, std::uint32_t word, bool real) {
  hash = (hash ^ (real ? canonical(word) : word)) * 0x9E3779B97F4A7C15U + 1;
  return hash ^ hash >> 32;
}

// Of the bits of a float.
TRUESTEP_EITHER_SIDE inline bool is_in_range(std::uint32_t word) {
  float value = 0;
  __builtin_memcpy(&value, &word, sizeof value);
  return value >= -largest_value && value <= largest_value;
}

#undef TRUESTEP_EITHER_SIDE

}  // namespace truestep::watch
