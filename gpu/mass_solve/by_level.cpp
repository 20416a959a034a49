// A block for each world goes up the levels and down again, with a barrier after each.
#include "gpu/mass_solve/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_solve {
namespace {

constexpr int width = 128;

// A thread for each pair of an ancestor at one depth and a descendant.
struct Scatter {
  static constexpr int max_threads = width;
  Problem problem;
  Levels levels;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const WorldFactor factor = problem.factor[world];
    const Forest& forest = factor.forest;
    const Vector<float> x = problem.x[world];
    const auto for_pairs_at = [&](int depth, const auto& visit) {
      for (int item = levels.start[depth + 1] + simt::thread_index(); item < forest.dofs; item += width) {
        const int k = levels.dofs[item];
        const int slot = forest.row_start[k] + depth;
        visit(factor.qLD[slot], x[forest.column[slot]], x[k]);
      }
      simt::sync_block();
    };
    for (int dof = simt::thread_index(); dof < forest.dofs; dof += width) x[dof] = problem.y[world][dof];
    simt::sync_block();
    for (int depth = levels.count - 2; depth >= 0; --depth) {
      for_pairs_at(depth,
                   [](float L, float& above, float below) { simt::atomic_add(above, multiply_add(-L, below, 0.0F)); });
    }
    for (int dof = simt::thread_index(); dof < forest.dofs; dof += width) x[dof] *= factor.qLDiagInv[dof];
    simt::sync_block();
    for (int depth = 0; depth < levels.count - 1; ++depth) {
      for_pairs_at(depth, [](float L, float above, float& below) { below = multiply_add(-L, above, below); });
    }
  }
};

// A thread for each unknown.
struct Gather {
  static constexpr int max_threads = width;
  Problem problem;
  Levels levels;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const WorldFactor factor = problem.factor[world];
    const Vector<float> x = problem.x[world];
    const auto for_dofs_at = [&](int depth, const auto& visit) {
      for (int item = levels.start[depth] + simt::thread_index(); item < levels.start[depth + 1]; item += width) {
        const int dof = levels.dofs[item];
        if (!problem.is_dense(world, factor.forest.tree_of[dof]) || planted(Fault::copied_slots)) visit(dof);
      }
      simt::sync_block();
    };
    for (int depth = levels.count - 1; depth >= 0; --depth) {
      for_dofs_at(depth, [&](int dof) {
        x[dof] = problem.y[world][dof];
        factor.subtract_descendants(x, dof);
      });
    }
    for (int depth = 0; depth < levels.count; ++depth) {
      for_dofs_at(depth, [&](int dof) { factor.subtract_ancestors(x, dof); });
    }
  }
};

template <class Kernel>
void launch(Call& call, const Problem& problem) {
  launch_block_per_item(call, problem.worlds, 1, Kernel{problem, call.prepared<ForestLevels>().device}, width);
}

const Registration level_atomic{{
    .name = "mass-solve/level-atomic",
    .summary = "a block for each world; at each depth descendants subtract from their ancestors with atomics",
    .claims = unrepeatable,
    .operands = {{"x"}},
    .float32 = [](Call& call) { launch<Scatter>(call, Problem(call)); },
}};

const Registration level_gather{{
    .name = "mass-solve/level-gather",
    .summary = "a block for each world; at each depth one thread gathers each unknown",
    .claims = deterministic,
    .operands = {{"x"}},
    .twins = {{"mass-solve/serial"}},
    .float32 = [](Call& call) { launch<Gather>(call, Problem(call)); },
}};

}  // namespace

void solve_sparse_trees_by_level(Call& call, const Problem& problem) { launch<Gather>(call, problem); }

}  // namespace truestep::gpu::mass_solve
