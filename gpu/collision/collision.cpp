// Tests every pair, and writes the contacts in the order of the pairs. No counter is shared, so no order is left to
// chance.
#include "gpu/collision/problem.hpp"
#include "gpu/common/loops.hpp"

namespace truestep::gpu::collision {
namespace {

template <bool General>
struct Serial {
  Problem<General> problem;

  template <class Team>
  SIMT_DEVICE void run(int world) const {
    int count = 0;
    for (int pair = 0; pair < problem.pairs.count; ++pair) {
      if (!problem.may_touch(world, pair)) continue;
      Touches touches;
      problem.test(world, pair, touches);
      problem.write(world, pair, touches, count);
      count += touches.count;
    }
    problem.ncon[world] = count;
  }
};

// The pairs that may touch wait in a queue until each lane has one to test.
template <bool General>
struct Parallel {
  static constexpr int max_threads = 32;
  static constexpr int queue_length = 64;
  Problem<General> problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int lane = simt::Warp::lane();
    auto* queue = simt::shared_memory<std::int32_t>();
    int head = 0;
    int tail = 0;
    int count = 0;
    for (int next = 0; next < problem.pairs.count || head < tail; head = smaller(head + 32, tail)) {
      for (; next < problem.pairs.count && tail - head < 32; next += 32) {
        const bool close = next + lane < problem.pairs.count && problem.may_touch(world, next + lane);
        const int place = WarpTeam::allot_one(close, tail);
        if (close) queue[place % queue_length] = next + lane;
      }
      simt::Warp::sync();
      const int pair = head + lane < tail ? queue[(head + lane) % queue_length] : -1;
      simt::Warp::sync();
      Touches touches;
      if (pair >= 0) problem.test(world, pair, touches);
      const int first = WarpTeam::allot(touches.count, count);
      if (touches.count > 0) problem.write(world, pair, touches, first);
    }
    if (lane == 0) problem.ncon[world] = count;
  }
};

void enqueue_serial(Call& call) {
  if (call.prepared<PairTables>().all_primitive)
    return launch_per_world<Solo>(call, Serial<false>{Problem<false>(call)});
  launch_per_world<Solo>(call, Serial<true>{Problem<true>(call)});
}

template <bool General>
void launch_by_warps(Call& call, const Worlds& worlds) {
  Parallel<General> kernel{Problem<General>(call)};
  kernel.problem.worlds = worlds;
  call.launch({worlds.count, 32, kernel.queue_length * sizeof(std::int32_t)}, kernel);
}

const Registration serial{{
    .name = "collision/serial",
    .summary = "one thread for each world tests pair after pair",
    .claims = deterministic,
    .operands = outputs(),
    .float32 = enqueue_serial,
}};

const Registration parallel{{
    .name = "collision/parallel",
    .summary =
        "a warp for each world prunes 32 pairs at a time, tests one on each lane, and places contacts by a prefix sum",
    .claims = deterministic,
    .operands = outputs(),
    .twins = {{"collision/serial"}},
    .float32 = [](Call& call) { launch_parallel(call, call.worlds()); },
}};

}  // namespace

void launch_parallel(Call& call, const Worlds& worlds) {
  (call.prepared<PairTables>().all_primitive ? launch_by_warps<false> : launch_by_warps<true>)(call, worlds);
}

}  // namespace truestep::gpu::collision
