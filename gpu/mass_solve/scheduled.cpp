// The substitutions of all trees by one warp, in passes that the host has scheduled.
#include "gpu/common/schedule.hpp"
#include "gpu/common/staging.hpp"
#include "gpu/mass_solve/problem.hpp"
#include "gpu/module/part.hpp"

namespace truestep::gpu::mass_solve {
namespace {

struct Scheduled {
  static constexpr int max_threads = 32;
  Problem problem;
  Schedule schedule;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    auto* const L = simt::shared_memory<float>();
    const Vector<float> x{schedule.x(L)};
    for_own<WarpTeam>(schedule.dofs, [&](int dof) {
      x[dof] = problem.y[world][dof];
      schedule.reciprocals(L)[dof] = problem.factor.qLDiagInv[world][dof];
    });
    copy_by_warp(problem.factor.qLD[world], {L}, schedule.entries);
    schedule.solve_in_place(L);
    for_own<WarpTeam>(schedule.dofs, [&](int dof) { problem.x[world][dof] = x[dof]; });
  }
};

void enqueue(Call& call) {
  const Schedule& schedule = call.prepared<Schedule>();
  if (!schedule.fits) return enqueue_instead(call, "mass-solve/warp");
  launch_block_per_item(call, call.worlds(), 1, Scheduled{Problem(call), schedule}, 32,
                        sizeof(float) * schedule.floats());
}

const Registration registration{{
    .name = "mass-solve/scheduled",
    .summary = "a warp for each world works through passes of independent updates, which the host has scheduled",
    .claims = deterministic,
    .operands = {{"x"}},
    .twins = {{"mass-solve/warp"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_solve
