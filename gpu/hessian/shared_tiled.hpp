// The lower triangle of H by one block for each world, with pieces of J staged in shared memory.
#pragma once

#include "gpu/common/triangle.hpp"
#include "gpu/hessian/problem.hpp"

namespace truestep::gpu::hessian {

// The first chunk of rows accumulates onto M; each later one is summed from 0 and then added. One thread owns each
// entry, so the block's width changes no bit, though the chunk's size does.
struct SharedTiled {
  static constexpr int max_threads = 512;
  static constexpr int standard_width = 128;
  static constexpr int standard_chunk = 32;
  static constexpr int dof_block = 64;
  Problem problem;
  int chunk;

  void launch(Call& call, int width) const {
    call.launch({problem.worlds.count, width, 2 * sizeof(float) * chunk * dof_block}, *this);
  }

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const WorldRows rows = problem.rows[world];
    for (int top = 0; top < problem.n; top += dof_block) {
      for (int left = 0; left <= top; left += dof_block) {
        // A world without rows still makes one pass, which copies M.
        for (int first = 0; first == 0 || first < rows.count; first += chunk) add_chunk(world, rows, first, top, left);
      }
    }
  }

  SIMT_DEVICE void add_chunk(int world, const WorldRows& rows, int first, int top, int left) const {
    const Matrix<float> plain{simt::shared_memory<float>(), dof_block};
    const Matrix<float> weighted{&plain(chunk, 0), dof_block};
    const int depth = smaller(chunk, rows.count - first);
    const int height = smaller(dof_block, problem.n - top);
    const int width = smaller(dof_block, problem.n - left);

    // A block is never taller than it is wide.
    for (int item = simt::thread_index(); item < depth * width; item += simt::block_width()) {
      const int c = item / width;
      const int dof = item % width;
      const bool contributes = rows.contributes(first + c);
      if (dof < height) plain(c, dof) = contributes ? rows.J(first + c, top + dof) : 0;
      weighted(c, dof) = contributes ? rows.weighted(first + c, left + dof) : 0;
    }
    simt::sync_block();

    const int entries = top == left ? triangle_size(height) : height * width;
    for (int item = simt::thread_index(); item < entries; item += simt::block_width()) {
      const auto [i, j] = top == left ? triangle_entry(item) : Entry{item / width, item % width};
      float sum = first == 0 ? problem.M[world](top + i, left + j) : 0;
      for (int c = 0; c < depth; ++c) {
        const volatile std::int32_t& state = rows.state[first + c];
        if (planted(Fault::needless_work) && state == INT32_MIN) continue;
        sum = multiply_add(plain(c, i), weighted(c, j), sum);
      }
      float& entry = problem.H[world](top + i, left + j);
      entry = first == 0 ? sum : entry + sum;
    }
    simt::sync_block();
  }
};

}  // namespace truestep::gpu::hessian
