// The threads that share one piece of work. A loop written for a team strides over its items, so the same function
// serves one thread, a warp and a block.
#pragma once

#include <utility>

#include "gpu/common/arithmetic.hpp"
#include "gpu/module/call.hpp"

namespace truestep::gpu {

struct Solo {
  SIMT_ANYWHERE static constexpr int width() { return 1; }
  SIMT_DEVICE static int lane() { return 0; }
  SIMT_DEVICE static void sync() {}
  SIMT_DEVICE static float sum(float partial) { return partial; }
  SIMT_DEVICE static std::uint32_t ballot(bool vote) { return vote ? 1 : 0; }
  SIMT_DEVICE static auto shuffle(auto value, int /*lane*/) { return value; }
  SIMT_DEVICE static int allot(int count, int& total) { return (total += count) - count; }
};

struct WarpTeam {
  SIMT_ANYWHERE static constexpr int width() { return 32; }
  SIMT_DEVICE static int lane() { return simt::Warp::lane(); }
  SIMT_DEVICE static void sync() { simt::Warp::sync(); }
  SIMT_DEVICE static float sum(float partial) { return simt::Warp::butterfly_sum(partial); }
  SIMT_DEVICE static std::uint32_t ballot(bool vote) { return simt::Warp::ballot(vote); }
  SIMT_DEVICE static auto shuffle(auto value, int lane) { return simt::Warp::shuffle(value, lane); }

  // Gives each lane `count` places from `total` on, in the order of the lanes. Returns its first, and raises `total`.
  SIMT_DEVICE static int allot(int count, int& total) {
    if (simt::Warp::ballot(count > 0) == 0) return total;
    int up_to_own = count;
    for (int distance = 1; distance < width(); distance *= 2) {
      const int before = simt::Warp::shuffle(up_to_own, (lane() - distance) & (width() - 1));
      if (lane() >= distance) up_to_own += before;
    }
    const int first = total + up_to_own - count;
    total += simt::Warp::shuffle(up_to_own, width() - 1);
    return first;
  }

  // The same for one place or none.
  SIMT_DEVICE static int allot_one(bool wanted, int& total) {
    const std::uint32_t votes = simt::Warp::ballot(wanted);
    const int own = total + simt::count_bits(votes & ((1U << lane()) - 1));
    total += simt::count_bits(votes);
    return own;
  }
};

// A block of whole warps. Its sum uses the first `shared_bytes` of shared memory.
struct BlockTeam {
  static constexpr int max_width = 512;
  static constexpr std::size_t shared_bytes = sizeof(float) * max_width / 32;

  SIMT_DEVICE static int width() { return simt::block_width(); }
  SIMT_DEVICE static int lane() { return simt::thread_index(); }
  SIMT_DEVICE static void sync() { simt::sync_block(); }

  SIMT_DEVICE static float sum(float partial) {
    auto* of_warps = simt::shared_memory<float>();
    const float own = simt::Warp::butterfly_sum(partial);
    if (simt::Warp::lane() == 0) of_warps[simt::Warp::index()] = own;
    sync();
    float total = of_warps[0];
    for (int warp = 1; warp < width() / 32; ++warp) total += of_warps[warp];
    sync();
    return total;
  }
};

// The place of the lowest bit that is set.
SIMT_DEVICE int first_vote(std::uint32_t votes) { return simt::count_bits(~votes & (votes - 1)); }

// Calls body(item) for this lane's items. A lane of a wider team has few, and unrolling would only bloat the kernel
// until it waits for its own instructions.
template <class Team, class Size, class Body>
SIMT_DEVICE void for_own(Size items, const Body& body) {
  if constexpr (std::is_same_v<Team, Solo>) {
    for (int item = 0; item < items; ++item) body(item);
  } else {
    SIMT_NO_UNROLL
    for (int item = Team::lane(); item < items; item += Team::width()) body(item);
  }
}

// For a team of a fixed width, whose world is its thread's global index over that width.
template <class Team>
simt::Grid team_per_world(const Worlds& worlds, int block_width) {
  return {divide_up(worlds.count * Team::width(), block_width), block_width};
}

// A size that the compiler knows. A function that takes a `Size` takes this or an int.
template <int Value>
struct Fixed {
  SIMT_ANYWHERE constexpr operator int() const { return Value; }
};

// start + Σ a[i]·b[i], in ascending order.
template <class A, class B>
SIMT_DEVICE float dot(const Vector<A>& a, const Vector<B>& b, int n, float start = 0) {
  // One thread has only its own loads in flight to hide their latency.
  SIMT_UNROLL_16
  for (int i = 0; i < n; ++i) start = multiply_add(a[i], b[i], start);
  return start;
}

template <class A, class B, int... Index>
SIMT_DEVICE float unrolled_dot(const Vector<A>& a, const Vector<B>& b, float start,
                               std::integer_sequence<int, Index...> /*indices*/) {
  ((start = multiply_add(a[Index], b[Index], start)), ...);
  return start;
}

// A compiler that may reassociate then has the whole sum before it.
template <class A, class B, int Value>
SIMT_DEVICE float dot(const Vector<A>& a, const Vector<B>& b, Fixed<Value> /*n*/, float start = 0) {
  return unrolled_dot(a, b, start, std::make_integer_sequence<int, Value>{});
}

// Strided partial sums, and then the team's sum of them.
template <class Team, class A, class B, class Size>
SIMT_DEVICE float team_dot(const Vector<A>& a, const Vector<B>& b, Size n) {
  if constexpr (std::is_same_v<Team, Solo>) {
    return dot(a, b, n);
  } else {
    float partial = 0;
    for_own<Team>(n, [&](int i) { partial = multiply_add(a[i], b[i], partial); });
    return Team::sum(partial);
  }
}

// Several dot products in one pass, each with the bits of `team_dot`. factors(i) gives a pair for each.
template <int Count>
struct Floats {
  float at[Count];
};

template <class Team, int Count, class Size, class Factors>
SIMT_DEVICE Floats<Count> team_dots(Size n, const Factors& factors) {
  Floats<Count> sums{};
  for_own<Team>(n, [&](int i) {
    const Floats<2 * Count> own = factors(i);
    SIMT_UNROLL
    for (int k = 0; k < Count; ++k) sums.at[k] = multiply_add(own.at[2 * k], own.at[2 * k + 1], sums.at[k]);
  });
  SIMT_UNROLL
  for (float& sum : sums.at) sum = Team::sum(sum);
  return sums;
}

// One thread calls body(world, item) for each item of each active world.
template <class Body>
struct PerItem {
  static constexpr int max_threads = 128;
  Worlds worlds;
  int items;
  Body body;

  SIMT_DEVICE void operator()() const {
    const std::int64_t index = std::int64_t{simt::block_index()} * simt::block_width() + simt::thread_index();
    const auto world = static_cast<int>(index / items);
    if (worlds.has(world)) body(world, static_cast<int>(index % items));
  }
};

template <class Body>
void launch_per_item(Call& call, const Worlds& worlds, int items, const Body& body,
                     int width = PerItem<Body>::max_threads) {
  const int blocks = Call::require_grid((std::int64_t{worlds.count} * items + width - 1) / width, width);
  if (blocks > 0) call.launch({blocks, width}, PerItem<Body>{worlds, items, body});
}

// The same with a block for each item.
template <class Body>
struct BlockPerItem {
  static constexpr int max_threads = Body::max_threads;
  Worlds worlds;
  int items;
  Body body;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index() / items;
    if (worlds.has(world)) body(world, simt::block_index() % items);
  }
};

template <class Body>
void launch_block_per_item(Call& call, const Worlds& worlds, int items, const Body& body, int width,
                           std::size_t shared_bytes = 0) {
  const int blocks = Call::require_grid(std::int64_t{worlds.count} * items, width);
  if (items > 0) call.launch({blocks, width, shared_bytes}, BlockPerItem<Body>{worlds, items, body});
}

}  // namespace truestep::gpu
