// An order of the worlds in which those with much work come early. A GPU starts blocks in ascending order, so the last
// ones to start are then short, and few multiprocessors idle at the end.
#pragma once

#include "gpu/common/size_classes.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu {

// Each block sorts every `blocks`-th world. The blocks see like samples, so the whole is nearly sorted.
struct LargestFirst {
  static constexpr int max_threads = 128;
  Worlds worlds;
  Scalars<const std::int32_t> work;
  Scalars<std::int32_t> order;
  int blocks;

  SIMT_DEVICE void operator()() const {
    int* const keys = simt::shared_memory<int>();
    const int thread = simt::thread_index();
    const int world = simt::block_index() + thread * blocks;
    const int size = worlds.has(world) && work[world] > 0 ? smaller(work[world], int{limit::rows}) : 0;
    const int key = keys[thread] = size * max_threads - thread;  // no two are equal
    simt::sync_block();
    int place = 0;
    for (int other = 0; other < max_threads; ++other) place += keys[other] > key ? 1 : 0;
    if (world < worlds.count) order[simt::block_index() + place * blocks] = world;
  }
};

// The world of each place, or null for a batch that runs all at once.
inline const std::int32_t* order_largest_first(Call& call, const Worlds& worlds,
                                               const Scalars<const std::int32_t>& work) {
  const Scalars<std::int32_t> order = call.workspace<std::int32_t>();
  if (worlds.count <= small_batch) return nullptr;
  constexpr int threads = LargestFirst::max_threads;
  const int blocks = divide_up(worlds.count, threads);
  call.launch({blocks, threads, sizeof(int) * threads}, LargestFirst{worlds, work, order, blocks});
  return order.data;
}

}  // namespace truestep::gpu
