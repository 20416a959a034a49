// One launch for each depth, in which every descendant scatters into its ancestor's row.
#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_factor {
namespace {

struct Copy {
  Problem problem;

  SIMT_DEVICE void operator()(int world, int slot) const {
    problem.qLD[world][slot] = problem.M[world][slot];
    if (slot < problem.forest.trees) problem.report(world, slot, false, false);
  }
};

// Every dof below this depth has one ancestor at it.
struct Scatter {
  Problem problem;
  Levels levels;
  int depth;

  SIMT_DEVICE void operator()(int world, int item) const {
    const Forest& forest = problem.forest;
    const int k = levels.dofs[levels.start[depth + 1] + item];
    const Vector<float> row = problem.qLD[world].from(forest.row_start[k]);
    const Vector<float> ancestor =
        problem.qLD[world].from(forest.row_start[forest.column[forest.row_start[k] + depth]]);
    const float multiplier = row[depth] / row[forest.depth(k)];
    for (int e = 0; e <= depth; ++e) simt::atomic_add(ancestor[e], multiply_add(-multiplier, row[e], 0.0F));
    row[depth] = multiplier;
  }
};

struct Invert {
  Problem problem;

  SIMT_DEVICE void operator()(int world, int dof) const {
    const float pivot = problem.qLD[world][problem.forest.diagonal(dof)];
    problem.qLDiagInv[world][dof] = 1 / pivot;
    if (problem.is_bad_pivot(world, dof, pivot)) problem.report(world, problem.forest.tree_of[dof], false, true);
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  const ForestLevels& levels = call.prepared<ForestLevels>();
  launch_per_item(call, problem.worlds, problem.M.size, Copy{problem});
  for (int depth = levels.device.count - 2; depth >= 0; --depth) {
    launch_per_item(call, problem.worlds, problem.forest.dofs - levels.start[depth + 1],
                    Scatter{problem, levels.device, depth});
  }
  launch_per_item(call, problem.worlds, problem.forest.dofs, Invert{problem});
}

const Registration registration{{
    .name = "mass-factor/level-atomic",
    .summary = "a launch for each depth; descendants subtract from their ancestors with atomics",
    .claims = unrepeatable,
    .operands = {{"qLD"}, {"qLDiagInv"}, {"breakdown"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_factor
