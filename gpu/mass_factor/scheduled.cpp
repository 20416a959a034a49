// The serial elimination of all trees by one warp, in passes that the host has scheduled.
#include "gpu/common/schedule.hpp"
#include "gpu/common/staging.hpp"
#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/part.hpp"

namespace truestep::gpu::mass_factor {
namespace {

struct Scheduled {
  static constexpr int max_threads = 32;
  Problem problem;
  Schedule schedule;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    auto* const F = simt::shared_memory<float>();
    float* const bad = schedule.x(F);
    copy_by_warp(problem.M[world], {F}, schedule.entries);
    schedule.factor_in_place(F);
    for_own<WarpTeam>(schedule.dofs, [&](int dof) {
      problem.qLDiagInv[world][dof] = schedule.reciprocals(F)[dof];
      bad[dof] = problem.is_bad_pivot(world, dof, F[problem.forest.diagonal(dof)]) ? 1 : 0;
    });
    WarpTeam::sync();
    copy_by_warp(Vector<float>{F}, problem.qLD[world], schedule.entries);
    const Forest& forest = problem.forest;
    for_own<WarpTeam>(forest.trees, [&](int tree) {
      float count = 0;
      SIMT_UNROLL_4
      for (int dof = forest.tree_start[tree]; dof < forest.tree_start[tree + 1]; ++dof) count += bad[dof];
      problem.report(world, tree, false, count > 0);
    });
  }
};

void enqueue(Call& call) {
  const Schedule& schedule = call.prepared<Schedule>();
  if (!schedule.fits) return enqueue_instead(call, "mass-factor/warp");
  launch_block_per_item(call, call.worlds(), 1, Scheduled{Problem(call), schedule}, 32,
                        sizeof(float) * schedule.floats());
}

const Registration registration{{
    .name = "mass-factor/scheduled",
    .summary = "a warp for each world works through passes of independent updates, which the host has scheduled",
    .claims = deterministic,
    .operands = {{"qLD"}, {"qLDiagInv"}, {"breakdown"}},
    .twins = {{"mass-factor/serial"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_factor
