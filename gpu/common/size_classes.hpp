// Launches whose blocks need shared memory in proportion to their world's rows.
#pragma once

#include <algorithm>

#include "gpu/module/call.hpp"

namespace truestep::gpu {

// A block with much shared memory is slow to start even if it has nothing to do, since few are resident at once. So a
// launch has no more blocks than would fill a large card four times, and each takes every `blocks`-th world.
inline int blocks_for(const Worlds& worlds, std::size_t shared_bytes) {
  constexpr std::size_t shared_bytes_of_a_card = std::size_t{30} << 20;
  return static_cast<int>(std::min<std::size_t>(worlds.count, 4 * shared_bytes_of_a_card / shared_bytes));
}

// The worlds with more than `above` rows, and at most `most`.
struct SizeClass {
  int above, most;

  [[nodiscard]] SIMT_DEVICE bool has(int rows) const { return rows > above && rows <= most; }
};

// A batch of up to this many worlds leaves multiprocessors idle, so only its latency counts.
inline constexpr int small_batch = 256;

// A capacity is usually two or three times what a world needs, and room for all of it would leave few blocks resident.
inline std::vector<SizeClass> size_classes(const Worlds& worlds, int capacity) {
  if (worlds.count <= small_batch) return {{-1, capacity}};
  return {{-1, capacity / 3}, {capacity / 3, capacity / 2}, {capacity / 2, capacity}};
}

}  // namespace truestep::gpu
