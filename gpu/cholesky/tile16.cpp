#include "gpu/cholesky/register_tile.hpp"
#include "gpu/cholesky/substitution.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

template <class Real>
struct Tile16 {
  static constexpr int max_threads = tile_size;
  Problem<Real> problem;
  bool in_place;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const Matrix<Real> L = problem.L[world];
    if (in_place) {
      copy_lower(problem.H[world], L, problem.n, TileLanes::lane(), tile_size);
      TileLanes::sync();
    }
    const bool broke = factor_in_tiles(in_place ? L.read_only() : problem.H[world], L, problem.n);
    if (TileLanes::lane() == 0) problem.breakdown[world] = broke ? 1 : 0;
  }
};

template <class Real>
void enqueue(Call& call) {
  const Problem<Real> problem(call);
  call.launch({problem.worlds.count, tile_size}, Tile16<Real>{problem, call.tunable("in-place") != 0});
  BlockSubstitution<Real>::launch(call, problem);
}

const Registration registration{{
    .name = "cholesky/tile16",
    .summary = "16 lanes for each world factor 16 x 16 tiles in registers; a second kernel solves",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER}, {"x"}, {"breakdown"}},
    .tunables = {{"in-place", 0, 0, 1}},
    .twins = {{"cholesky/tile16:in-place=1"}},
    .float32 = enqueue<float>,
    .float64 = enqueue<double>,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
