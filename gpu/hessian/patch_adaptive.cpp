// Keeps H between calls and adds only the rows that flipped, unless a rebuild is cheaper or too much has cancelled.
#include "gpu/cholesky/crout.hpp"
#include "gpu/common/flips.hpp"
#include "gpu/hessian/shared_tiled.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::hessian {
namespace {

struct ListFlips {
  static constexpr int max_threads = 32;
  Problem problem;
  FlipLog log;
  int rebuild_percent;
  Scalars<std::int32_t> flips;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const int count = log.advance(world, problem.rows);
    flips[world] = 100 * count > rebuild_percent * problem.rows[world].count ? FlipLog::unknown : count;
    if (planted(Fault::patched_factor) && flips[world] > 0) {
      cholesky::factor_serially(problem.H[world], problem.n);
    }
  }
};

struct Patch {
  static constexpr int max_threads = 128;
  Problem problem;
  FlipLog log;
  Scalars<std::int32_t> flips;
  Vectors<float> churn;
  Scalars<std::int32_t> to_rebuild, rebuilt;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    const bool active = problem.worlds.has(world);
    const bool rebuild = active && (flips[world] == FlipLog::unknown || (flips[world] > 0 && !may_patch(world)));
    if (simt::thread_index() == 0) {
      to_rebuild[world] = rebuild ? 1 : 0;
      if (active) rebuilt[world] = rebuild ? 1 : 0;
    }
    if (rebuild) {
      for (int dof = simt::thread_index(); dof < problem.n; dof += max_threads) churn[world][dof] = 0;
    } else if (active && flips[world] > 0) {
      for (int item = simt::thread_index(); item < triangle_size(problem.n); item += max_threads) {
        const auto [i, j] = triangle_entry(item);
        problem.H[world](i, j) += change(world, i, j, false);
      }
    }
  }

  // The sum from 0, in row order, of the flipped rows' terms in H[i, j], or else of their sizes on the diagonal.
  [[nodiscard]] SIMT_DEVICE float change(int world, int i, int j, bool ignore_signs) const {
    const WorldRows rows = problem.rows[world];
    float sum = 0;
    for (int flip = 0; flip < flips[world]; ++flip) {
      const int row = log.flipped(world)[flip];
      if (rows.J(row, i) == 0 || rows.J(row, j) == 0) continue;
      const float weight = ignore_signs ? rows.D[row] : flip_sign(rows, row) * rows.D[row];
      sum = multiply_add(rows.J(row, i), weight * rows.J(row, j), sum);
    }
    return sum;
  }

  // Counts this call's terms into the churn. The whole block gets the same answer.
  [[nodiscard]] SIMT_DEVICE bool may_patch(int world) const {
    bool tolerable = true;
    for (int dof = simt::thread_index(); dof < problem.n; dof += max_threads) {
      churn[world][dof] += change(world, dof, dof, true);
      const float patched = problem.H[world](dof, dof) + change(world, dof, dof, false);
      tolerable = tolerable && churn_is_tolerable(churn[world][dof], patched);
    }
    auto* objections = simt::shared_memory<std::uint32_t>();
    const std::uint32_t of_this_warp = simt::Warp::ballot(!tolerable);
    if (simt::Warp::lane() == 0) objections[simt::Warp::index()] = of_this_warp;
    simt::sync_block();
    std::uint32_t any = 0;
    for (int warp = 0; warp < warps; ++warp) any |= objections[warp];
    return any == 0;
  }

  static constexpr int warps = max_threads / 32;
};

void enqueue(Call& call) {
  const Problem problem(call);
  const FlipLog log(call, problem.rows);
  const auto flips = call.workspace<std::int32_t>();
  const auto to_rebuild = call.workspace<std::int32_t>();
  const auto churn = call.workspace<float>(problem.n);
  call.launch(thread_per_world(problem.worlds, ListFlips::max_threads),
              ListFlips{problem, log, call.tunable("rebuild-percent"), flips});
  call.launch({problem.worlds.count, Patch::max_threads, Patch::warps * sizeof(std::uint32_t)},
              Patch{problem, log, flips, churn, to_rebuild, call.scalars<std::int32_t>("rebuilt")});

  // The rebuild is a kernel of its own under a mask, so the plain variant pays nothing for patching.
  SharedTiled rebuild{problem, SharedTiled::standard_chunk};
  rebuild.problem.worlds.active = {to_rebuild.data};
  rebuild.launch(call, SharedTiled::standard_width);
}

const Registration registration{{
    .name = "hessian/patch-adaptive",
    .summary = "keeps H and patches in the flipped rows; rebuilds when many flip or much has cancelled",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"M", TRUESTEP_LOWER}, {"H", TRUESTEP_LOWER, TRUESTEP_KEPT}, {"rebuilt"}},
    .tunables = {{"rebuild-percent", 50, 0, 100}},
    .twins = {{.variant = "hessian/shared-tiled", .output = "H", .where = "rebuilt"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::hessian
