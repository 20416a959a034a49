// Solving L Lᵀ x = b by many lanes, one unknown at a time.
#pragma once

#include "gpu/cholesky/problem.hpp"
#include "gpu/common/arithmetic.hpp"

namespace truestep::gpu::cholesky {

// `y` holds b, and afterwards x. For each unknown the block's `Width` threads form strided partial dots, `total` adds
// them up for thread 0, and thread 0 subtracts and divides.
template <int Width, class Real, class Total>
SIMT_DEVICE void substitute_together(const Matrix<Real>& L, Real* y, int n, const Total& total) {
  const auto finish = [&](int i, const Matrix<Real>& triangle, int begin, int end) {
    Real partial = 0;
    for (int k = begin + simt::thread_index(); k < end; k += Width) {
      partial = multiply_add(triangle(i, k), y[k], partial);
    }
    const Real dot = total(partial);
    if (simt::thread_index() == 0) y[i] = (y[i] - dot) / L(i, i);
    simt::sync_block();
  };
  for (int i = 0; i < n; ++i) finish(i, L, 0, i);
  for (int i = n - 1; i >= 0; --i) finish(i, L.transposed(), i + 1, n);
}

// A kernel of its own that reloads L: into shared memory if it fits, which changes no bit.
template <class Real>
struct BlockSubstitution {
  static constexpr int max_threads = 64;
  static constexpr int warps = max_threads / 32;
  Problem<Real> problem;
  bool staged;

  static void launch(Call& call, const Problem<Real>& problem) {
    const std::size_t vectors = sizeof(Real) * (warps + problem.n);
    const std::size_t with_factor = vectors + sizeof(Real) * problem.n * (problem.n | 1);
    const bool staged = call.fits_in_shared(with_factor);
    call.launch({problem.worlds.count, max_threads, staged ? with_factor : vectors},
                BlockSubstitution{problem, staged});
  }

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int n = problem.n;
    const int thread = simt::thread_index();
    Real* warp_sums = simt::shared_memory<Real>();
    Real* y = warp_sums + warps;
    // An odd stride spreads a column over the banks.
    const Matrix<Real> L = staged ? Matrix<Real>{y + n, n | 1} : problem.L[world];
    if (staged) copy_lower(problem.L[world], L, n, thread, max_threads);
    for (int i = thread; i < n; i += max_threads) y[i] = problem.b[world][i];
    simt::sync_block();

    substitute_together<max_threads>(L, y, n, [&](Real partial) {
      const Real sum = simt::Warp::shuffle_down_sum(partial);
      if (simt::Warp::lane() == 0) warp_sums[simt::Warp::index()] = sum;
      simt::sync_block();
      return thread == 0 ? warp_sums[0] + warp_sums[1] : Real{0};
    });
    for (int i = thread; i < n; i += max_threads) problem.x[world][i] = y[i];
  }
};

}  // namespace truestep::gpu::cholesky
