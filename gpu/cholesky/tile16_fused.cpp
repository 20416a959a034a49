#include "gpu/cholesky/register_tile.hpp"
#include "gpu/cholesky/substitution.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

// Finished tiles go to shared memory, where the same lanes solve. L reaches global memory only if it is asked for.
template <class Real>
struct Tile16Fused {
  static constexpr int max_threads = tile_size;
  Problem<Real> problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int n = problem.n;
    const int lane = TileLanes::lane();
    Real* y = simt::shared_memory<Real>();
    const Matrix<Real> L{y + n, n | 1};
    const bool broke = factor_in_tiles(problem.H[world], L, n);

    const int moved = planted(Fault::sixteen_elements) ? smaller(n, tile_size) : n;
    for (int i = lane; i < moved; i += tile_size) y[i] = problem.b[world][i];
    simt::sync_block();
    substitute_together<tile_size>(L, y, n, [](Real partial) { return TileLanes::butterfly_sum(partial); });
    for (int i = lane; i < moved; i += tile_size) problem.x[world][i] = y[i];

    if (lane == 0) problem.breakdown[world] = broke ? 1 : 0;
    if (problem.L.data != nullptr) copy_lower(L, problem.L[world], n, lane, tile_size);
  }
};

template <class Real>
void enqueue(Call& call) {
  const Problem<Real> problem(call, Call::optional);
  const int n = problem.n;
  call.launch({problem.worlds.count, tile_size, sizeof(Real) * (n + n * (n | 1))}, Tile16Fused<Real>{problem});
}

const Registration registration{{
    .name = "cholesky/tile16-fused",
    .summary = "tile16 with the factor kept in shared memory and the solve in the same kernel",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER, TRUESTEP_OPTIONAL}, {"x"}, {"breakdown"}},
    .twins = {{"cholesky/tile16", "L"}},
    .float32 = enqueue<float>,
    .float64 = enqueue<double>,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
