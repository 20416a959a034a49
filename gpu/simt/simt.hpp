// The SIMT layer: all that a kernel may use. Each back end supplies thread indices, barriers, shared memory, the three
// wave primitives and `launch`; logical groups are built on those here, once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>

namespace truestep::simt {

using LaneMask = std::uint64_t;

struct Grid {
  int blocks;
  int threads;
  std::size_t shared_bytes = 0;
};

}  // namespace truestep::simt

#if defined(TRUESTEP_CUDA)
#include "gpu/simt/cuda.hpp"
#elif defined(TRUESTEP_HIP)
#include "gpu/simt/hip.hpp"
#else
#include "gpu/simt/emulator.hpp"
#endif

namespace truestep::simt {

// `Width` consecutive threads of a block. The hardware's wave width only decides where in a wave they sit, so it never
// enters an order of summation. Every lane of the group must make every call.
template <int Width>
class Group {
  static_assert(Width > 0 && Width <= 32 && (Width & (Width - 1)) == 0);

 public:
  SIMT_DEVICE static int lane() { return thread_index() & (Width - 1); }
  SIMT_DEVICE static int index() { return thread_index() / Width; }

  // A barrier that also orders the group's memory accesses.
  SIMT_DEVICE static void sync() { wave_sync(mask()); }

  template <class T>
  SIMT_DEVICE static T shuffle(T value, int source_lane) {
    return wave_shuffle(mask(), value, first_wave_lane() + source_lane);
  }

  // Bit t is lane t's vote.
  SIMT_DEVICE static std::uint32_t ballot(bool vote) {
    return static_cast<std::uint32_t>((wave_ballot(mask(), vote) & mask()) >> first_wave_lane());
  }

  // Adds the partner at XOR distances Width/2, ..., 1. Every lane gets the same bits.
  template <class T>
  SIMT_DEVICE static T butterfly_sum(T value) {
    if constexpr (has_wave_sum<T>) return wave_sum(mask(), value);
    SIMT_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) value += shuffle(value, lane() ^ distance);
    return value;
  }

  // Adds the lane Width/2, ..., 1 further up. Only lane 0 gets the sum.
  template <class T>
  SIMT_DEVICE static T shuffle_down_sum(T value) {
    if constexpr (has_wave_sum<T>) {
      const T sum = wave_sum(mask(), value);
      return lane() == 0 ? sum : std::numeric_limits<T>::quiet_NaN();
    }
    SIMT_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      value += shuffle(value, (lane() + distance) & (Width - 1));
    }
    return value;
  }

 private:
  SIMT_DEVICE static int first_wave_lane() { return thread_index() & (wave_width() - 1) & ~(Width - 1); }
  SIMT_DEVICE static LaneMask mask() { return ((LaneMask{1} << Width) - 1) << first_wave_lane(); }
};

using Warp = Group<32>;

// 1 / x, correctly rounded, for x from 2⁻¹²⁶ to 2¹²⁶. Any other x counts as the nearer end, and NaN as the lower one.
// Unlike a division it has no branch, so the compiler can schedule other work across it.
inline constexpr float least_invertible = 0x1p-126F, most_invertible = 0x1p126F;
SIMT_DEVICE float invertible(float x) {
  const float raised = x > least_invertible ? x : least_invertible;
  return raised < most_invertible ? raised : most_invertible;
}
SIMT_DEVICE float clamped_reciprocal(float x) { return reciprocal_in_range(invertible(x)); }

SIMT_DEVICE int global_thread_index() { return block_index() * block_width() + thread_index(); }

template <class T>
SIMT_DEVICE T* shared_memory() {
  return static_cast<T*>(shared_bytes_start());
}

// Throws std::runtime_error on failure, as `launch` does. Complete when it returns.
void copy(void* stream, void* to, const void* from, std::size_t bytes);

// Queued on the stream. A graph reads `from` at each replay.
void queue_upload(void* stream, void* to, const void* from, std::size_t bytes);

// A copy on the current device, which lasts as long as the pointer.
std::shared_ptr<void> make_table(const void* from, std::size_t bytes);

bool is_capturing(void* stream);

bool has_loop_nodes(void* stream);

// Adds a do-while node to the capture in progress, on a device that has them. `body` launches on the stream that it is
// given, and one of its threads sets the condition.
void add_loop_node(void* stream, const std::function<void(void* stream, Condition condition)>& body);

}  // namespace truestep::simt
