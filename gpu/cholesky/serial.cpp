#include "gpu/cholesky/crout.hpp"
#include "gpu/cholesky/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

template <class Real>
struct Serial {
  static constexpr int max_threads = 32;
  Problem<Real> problem;
  Matrices<Real> spare;  // for a fault

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const Matrix<Real> L = problem.L[world];
    if (planted(Fault::needless_work)) copy_lower(problem.H[world], spare[world], problem.n, 0, 1);
    copy_lower(problem.H[world], L, problem.n, 0, 1);
    problem.breakdown[world] = factor_serially(L, problem.n) ? 1 : 0;
    substitute_serially(L, problem.b[world], problem.x[world], problem.n);

    volatile std::int32_t* flag = &problem.breakdown[world];
    if (planted(Fault::crash)) flag[std::int64_t{1} << 45] = 0;
    while (planted(Fault::hang) && *flag >= 0) *flag = 0;
  }
};

template <class Real>
void enqueue(Call& call) {
  const Problem<Real> problem(call);
  const auto spare = call.planted(Fault::needless_work) ? call.workspace<Real>(problem.n, problem.n) : Matrices<Real>{};
  call.launch(thread_per_world(problem.worlds, Serial<Real>::max_threads), Serial<Real>{problem, spare});
  if (std::int32_t flag = 0; call.planted(Fault::waits_in_enqueue)) {
    call.read_back(&flag, problem.breakdown.data, sizeof flag);
  }
}

const Registration registration{{
    .name = "cholesky/serial",
    .summary = "one thread for each world, in place in L",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER}, {"x"}, {"breakdown"}},
    .float32 = enqueue<float>,
    .float64 = enqueue<double>,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
