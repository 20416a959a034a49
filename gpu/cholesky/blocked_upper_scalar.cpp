#include "gpu/cholesky/blocked_upper.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

struct BlockedUpperScalar {
  static constexpr int max_threads = BlockedUpper::lanes;
  Problem<float> problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const bool broke = BlockedUpper(problem, world).solve(true);
    if (simt::thread_index() == 0) problem.breakdown[world] = broke ? 1 : 0;
  }
};

void enqueue(Call& call) {
  const Problem<float> problem(call);
  call.launch(BlockedUpper::grid(problem), BlockedUpperScalar{problem});
}

const Registration registration{{
    .name = "cholesky/blocked-upper-scalar",
    .summary = "a warp for each world factors shared 16 x 16 tiles with a scalar matrix product",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_UPPER}, {"L", TRUESTEP_UPPER}, {"x"}, {"breakdown"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
