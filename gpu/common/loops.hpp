// A stage as a list of loops, each over items with disjoint outputs. The same loops run in turn on one thread, on a
// warp, or as a kernel each, and give the same bits.
//
// A loop has `items(problem)` for the host and the device, and `run(problem, world, item)`.
#pragma once

#include "gpu/common/teams.hpp"

namespace truestep::gpu {

template <class Team, class... Loops, class Problem>
SIMT_DEVICE void run_loops(const Problem& problem, int world) {
  const auto run = [&](auto loop) {
    for_own<Team>(loop.items(problem), [&](int item) { loop.run(problem, world, item); });
    Team::sync();
  };
  (run(Loops{}), ...);
}

// A body may limit its registers, so that this many of its warps fit on a multiprocessor.
template <class Body>
inline constexpr int resident_warps_of = 0;

template <class Body>
requires(Body::resident_warps > 0) inline constexpr int resident_warps_of<Body> = Body::resident_warps;

// A team calls body.run<Team>(world) for each active world.
template <class Team, class Body>
struct PerWorld {
  static constexpr int max_threads = 32, resident_blocks = resident_warps_of<Body>;
  Body body;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index() / Team::width();
    if (body.problem.worlds.has(world)) body.template run<Team>(world);
  }
};

template <class Team, class Body>
void launch_per_world(Call& call, const Body& body, std::size_t shared_bytes = 0) {
  call.launch({team_per_world<Team>(body.problem.worlds, 32).blocks, 32, shared_bytes}, PerWorld<Team, Body>{body});
}

// Runs on a copy whose unit strides the compiler knows, which saves much of the address arithmetic.
template <class Body>
struct Packed : Body {
  template <class Team>
  SIMT_DEVICE void run(int world) const {
    Body packed = *this;
    packed.problem.for_arrays([](auto&... arrays) { ((arrays.last_stride() = 1), ...); });
    packed.template run<Team>(world);
  }
};

// The problem's `for_arrays` names the arrays that are worth it.
template <class Body>
void launch_packed_warps(Call& call, Body body, std::size_t shared_bytes = 0) {
  body.problem.for_arrays([](auto&... arrays) {
    if (((arrays.data != nullptr && arrays.last_stride() != 1) || ...))
      Call::decline("needs the last axis of each array contiguous");
  });
  launch_per_world<WarpTeam>(call, Packed<Body>{body}, shared_bytes);
}

template <class Problem, class... Loops>
struct InTurn {
  Problem problem;

  template <class Team>
  SIMT_DEVICE void run(int world) const {
    run_loops<Team, Loops...>(problem, world);
  }
};

template <class Problem, class Loop>
struct Spread {
  Problem problem;
  int threads;

  SIMT_DEVICE void operator()(int world, int first) const {
    for (int item = first; item < Loop::items(problem); item += threads) Loop::run(problem, world, item);
  }
};

// A kernel for each loop, with a thread for each item, or else one for each world.
template <class... Loops, class Problem>
void launch_loops(Call& call, const Problem& problem, bool in_parallel = true) {
  const auto launch = [&]<class Loop>(Loop /*loop*/) {
    const int threads = in_parallel ? Loop::items(problem) : 1;
    launch_per_item(call, problem.worlds, threads, Spread<Problem, Loop>{problem, threads}, threads > 4 ? 128 : 32);
  };
  (launch(Loops{}), ...);
}

}  // namespace truestep::gpu
