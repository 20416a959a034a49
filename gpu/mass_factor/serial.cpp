#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_factor {
namespace {

// From the last dof to the first, each row is subtracted from its ancestors' rows, the nearest first.
struct Serial {
  Problem problem;

  SIMT_DEVICE void operator()(int world, int tree) const {
    const Forest& forest = problem.forest;
    const Vector<float> F = problem.qLD[world];
    const int first = forest.tree_start[tree];
    const int end = forest.tree_start[tree + 1];
    for (int slot = forest.row_start[first]; slot < forest.row_start[end]; ++slot) F[slot] = problem.M[world][slot];

    bool broke = false;
    for (int i = end - 1; i >= first; --i) {
      const Vector<float> row = F.from(forest.row_start[i]);
      const int depth = forest.depth(i);
      broke = broke || problem.is_bad_pivot(world, i, row[depth]);
      const float reciprocal = problem.qLDiagInv[world][i] = 1 / row[depth];
      for (int up = depth - 1; up >= 0; --up) {
        const Vector<float> ancestor = F.from(forest.row_start[forest.column[forest.row_start[i] + up]]);
        const float multiplier = row[up] * reciprocal;
        for (int e = 0; e <= up; ++e) ancestor[e] = multiply_add(-multiplier, row[e], ancestor[e]);
        row[up] = multiplier;
      }
    }
    problem.report(world, tree, false, broke);
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  launch_per_item(call, problem.worlds, problem.forest.trees, Serial{problem}, 32);
}

const Registration registration{{
    .name = "mass-factor/serial",
    .summary = "one thread for each tree of each world",
    .claims = deterministic,
    .operands = {{"qLD"}, {"qLDiagInv"}, {"breakdown"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_factor
