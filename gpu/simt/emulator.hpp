// The CPU back end of simt.hpp. Each lane is a fiber that runs until it has to wait for others.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <type_traits>

#define SIMT_DEVICE inline
#define SIMT_ANYWHERE inline
#define SIMT_EITHER_SIDE
#define SIMT_OUTLINE [[gnu::noinline]] inline
#define SIMT_UNROLL
#define SIMT_UNROLL_4
#define SIMT_UNROLL_16
#define SIMT_NO_UNROLL

namespace truestep::simt {
namespace emulator {

// The lane that is running. Each thread of the host has its own emulator.
struct Position {
  int thread, block, block_width, wave_width, block_word;
  void* shared;
};
inline thread_local constinit Position position{};

enum class Collective { sync, shuffle, ballot, float_sum, double_sum };

// Waits until every lane of `mask` has made the same call.
std::uint64_t meet_wave(Collective collective, std::uint64_t mask, std::uint64_t value, int source_lane);
void meet_block();
void submit(void* stream, int blocks, int threads, std::size_t shared_bytes, std::function<void()> kernel);

}  // namespace emulator

inline constexpr const char* device_kind = "emulator";
inline constexpr std::int64_t most_grid_threads = UINT32_MAX;  // as in HIP

inline int thread_index() { return emulator::position.thread; }
inline int block_index() { return emulator::position.block; }
inline int block_width() { return emulator::position.block_width; }
inline int wave_width() { return emulator::position.wave_width; }
inline void* shared_bytes_start() { return emulator::position.shared; }
inline int& block_word() { return emulator::position.block_word; }

inline void sync_block() { emulator::meet_block(); }
inline void wave_sync(std::uint64_t mask) { emulator::meet_wave(emulator::Collective::sync, mask, 0, 0); }

inline std::uint64_t wave_ballot(std::uint64_t mask, bool vote) {
  return emulator::meet_wave(emulator::Collective::ballot, mask, vote ? 1 : 0, 0);
}

template <class T>
T meet_with(emulator::Collective collective, std::uint64_t mask, T value, int source_lane) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = emulator::meet_wave(collective, mask, bits, source_lane);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T wave_shuffle(std::uint64_t mask, T value, int source_lane) {
  return meet_with(emulator::Collective::shuffle, mask, value, source_lane);
}

// A butterfly in one meeting of the lanes, and not five.
template <class T>
inline constexpr bool has_wave_sum = std::is_floating_point_v<T>;

inline float wave_sum(std::uint64_t mask, float value) {
  return meet_with(emulator::Collective::float_sum, mask, value, 0);
}
inline double wave_sum(std::uint64_t mask, double value) {
  return meet_with(emulator::Collective::double_sum, mask, value, 0);
}

// Lanes never run at the same time, so the schedule alone decides the order.
inline void atomic_add(float& sum, float term) { sum += term; }

inline void prefetch(const float* /*word*/) {}
inline std::int64_t opaque(std::int64_t value) { return value; }

struct Condition {
  bool* goes_on = nullptr;

  void set(bool value) const {
    if (goes_on != nullptr) *goes_on = value;
  }
};

inline int count_bits(std::uint32_t word) { return __builtin_popcount(word); }

// The barrier keeps GCC from turning −fma(a, b, c) into one instruction, which gives a zero the other sign.
template <class Real>
Real fma(Real a, Real b, Real c) {
  Real result = std::fma(a, b, c);
#ifdef __aarch64__
  asm("" : "+w"(result));
#else
  asm("" : "+x"(result));
#endif
  return result;
}

using std::sqrt;
inline float reciprocal_in_range(float x) { return 1 / x; }

template <class Shape, class Kernel>
void launch(void* stream, const Shape& grid, const Kernel& kernel) {
  if (grid.threads > Kernel::max_threads) throw std::runtime_error("a launch exceeds its kernel's max_threads");
  emulator::submit(stream, grid.blocks, grid.threads, grid.shared_bytes, kernel);
}

}  // namespace truestep::simt
