// Keeps U between calls. A world in which no row flipped only substitutes.
#include "gpu/cholesky/blocked_upper.hpp"
#include "gpu/common/flips.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

struct SkipUnchanged {
  static constexpr int max_threads = BlockedUpper<ScalarProduct>::lanes;
  Problem<float> problem;
  Rows rows;
  FlipLog log;
  Scalars<std::int32_t> rebuilt;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const bool leader = simt::thread_index() == 0;
    const int flips = simt::Warp::shuffle(leader ? log.advance(world, rows) : 0, 0);
    const bool refactor = flips != 0 && !(planted(Fault::stale_factor) && flips == 1);
    const bool broke = BlockedUpper<ScalarProduct>(problem, world).solve(refactor);
    if (!leader) return;
    // The next call must find the breakdown again.
    if (broke) log.forget(world);
    problem.breakdown[world] = broke ? 1 : 0;
    rebuilt[world] = refactor ? 1 : 0;
  }
};

void enqueue(Call& call) {
  const Problem<float> problem(call);
  const Rows rows(call, Call::optional);
  call.launch(BlockedUpper<ScalarProduct>::grid(problem),
              SkipUnchanged{problem, rows, FlipLog(call, rows), call.scalars<std::int32_t>("rebuilt")});
}

const Registration registration{{
    .name = "cholesky/skip-unchanged",
    .summary = "blocked-upper-scalar that reuses its factor while no row flips",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"H", TRUESTEP_UPPER}, {"L", TRUESTEP_UPPER, TRUESTEP_KEPT}, {"x"}, {"breakdown"}, {"rebuilt"}},
    .twins = {{"cholesky/blocked-upper-scalar"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
