#include "gpu/cholesky/crout.hpp"
#include "gpu/cholesky/substitution.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

// For each column thread 0 does the pivot, and then the threads stride over the rows below it.
template <class Real>
struct CroutShared {
  static constexpr int max_threads = 64;
  Problem<Real> problem;
  int padded;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int n = problem.n;
    const int thread = simt::thread_index();
    const Matrix<Real> A{simt::shared_memory<Real>(), padded + 1};
    copy_lower(problem.H[world], A, n, thread, max_threads);
    simt::sync_block();

    bool broke = false;
    for (int j = 0; j < n; ++j) {
      if (thread == 0) finish_diagonal(A, j, broke);
      if (!planted(Fault::missing_barrier)) simt::sync_block();
      const Real reciprocal = 1 / A(j, j);
      for (int i = j + 1 + thread; i < n; i += max_threads) finish_entry(A, i, j, reciprocal);
      simt::sync_block();
    }
    copy_lower(A, problem.L[world], n, thread, max_threads);
    if (thread == 0) problem.breakdown[world] = broke ? 1 : 0;
  }
};

template <class Real>
void enqueue(Call& call) {
  const Problem<Real> problem(call);
  const int padded = round_up(problem.n, 32);
  call.launch({problem.worlds.count, CroutShared<Real>::max_threads, sizeof(Real) * padded * (padded + 1)},
              CroutShared<Real>{problem, padded});
  BlockSubstitution<Real>::launch(call, problem);
}

const Registration registration{{
    .name = "cholesky/crout-shared",
    .summary = "64 threads for each world factor in shared memory; a second kernel solves",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER}, {"x"}, {"breakdown"}},
    .twins = {{"cholesky/serial", "L"}},
    .float32 = enqueue<float>,
    .float64 = enqueue<double>,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
