#include "gpu/cholesky/crout.hpp"
#include "gpu/cholesky/substitution.hpp"
#include "gpu/common/teams.hpp"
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
      const Real reciprocal = 1 / share_root(A, j, broke);
      for (int i = j + 1 + thread; i < n; i += max_threads) finish_entry(A, i, j, reciprocal);
      simt::sync_block();
    }
    copy_lower(A, problem.L[world], n, thread, max_threads);
    if (thread == 0) problem.breakdown[world] = broke ? 1 : 0;
  }

  SIMT_DEVICE static Real share_root(const Matrix<Real>& A, int j, bool& broke) {
    if (planted(Fault::overwritten_pivot)) {
      const Real root = diagonal_root(A, j, broke);
      if (simt::thread_index() == 0) A(j, j) = root;
      return root;
    }
    if (simt::thread_index() == 0) A(j, j) = diagonal_root(A, j, broke);
    if (!planted(Fault::missing_barrier)) simt::sync_block();
    return A(j, j);
  }
};

// For a fault.
template <class Real>
struct CopyH {
  Problem<Real> problem;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    copy_lower(problem.H[world], problem.L[world], problem.n, 0, 1);
  }
};

template <class Real>
void enqueue(Call& call) {
  const Problem<Real> problem(call);
  const int padded = round_up(problem.n, 32);
  const int width = call.planted(Fault::narrow_launch) ? 32 : CroutShared<Real>::max_threads;
  call.launch({problem.worlds.count, width, sizeof(Real) * padded * (padded + 1)}, CroutShared<Real>{problem, padded});
  BlockSubstitution<Real>::launch(call, problem);
  if constexpr (faults_built_in) {
    if (call.planted(Fault::factor_holds_H)) launch_per_item(call, problem.worlds, 1, CopyH<Real>{problem});
  }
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
