#include "gpu/mass_factor/elimination.hpp"
#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_factor {
namespace {

// From the last dof to the first.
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
      broke = broke || problem.is_bad_pivot(world, i, F[forest.diagonal(i)]);
      problem.qLDiagInv[world][i] = eliminate(forest, F, i);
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
