// Keeps L between calls, and updates or downdates it for each row that flipped.
#include "gpu/cholesky/rank_one.hpp"

#include "gpu/cholesky/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

struct RankOne {
  static constexpr int max_threads = 32;
  Problem<float> problem;
  Rows rows;
  RankOneUpdates updates;
  Scalars<std::int32_t> rebuilt;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const Matrix<float> L = problem.L[world];
    const int flips = updates.log.advance(world, rows);
    const bool rebuild = !updates.apply(world, flips, rows[world], L, problem.H[world].diagonal(), problem.n);
    if (rebuild) copy_lower(problem.H[world], L, problem.n, 0, 1);
    rebuilt[world] = rebuild ? 1 : 0;
    problem.breakdown[world] = rebuild && updates.factor_afresh(world, L, problem.n) ? 1 : 0;
    substitute_serially(L, problem.b[world], problem.x[world], problem.n);
  }
};

void enqueue(Call& call) {
  const Problem<float> problem(call);
  const Rows rows(call, Call::optional);
  call.launch(thread_per_world(problem.worlds, RankOne::max_threads),
              RankOne{problem, rows, RankOneUpdates(call, rows, problem.n, call.primed()),
                      call.scalars<std::int32_t>("rebuilt")});
}

const Registration registration{{
    .name = "cholesky/rank-one",
    .summary = "one thread for each world keeps L and changes it by rank one for each flipped row",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER, TRUESTEP_KEPT}, {"x"}, {"breakdown"}, {"rebuilt"}},
    .twins = {{.variant = "cholesky/serial", .where = "rebuilt"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
