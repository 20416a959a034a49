// One thread solves a whole tree.
#include "gpu/mass_solve/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_solve {
namespace {

template <class Team>
struct ByTree {
  static constexpr int max_threads = 32;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index() / Team::width();
    if (!problem.worlds.has(world)) return;
    const Vector<float> x = problem.x[world];
    for (int dof = Team::lane(); dof < problem.x.size; dof += Team::width()) x[dof] = problem.y[world][dof];
    Team::sync();
    problem.factor[world].template solve<Team>(x);
  }
};

template <class Team>
void enqueue(Call& call) {
  call.launch(team_per_world<Team>(call.worlds(), 32), ByTree<Team>{Problem(call)});
}

const Registration serial{{
    .name = "mass-solve/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = {{"x"}},
    .float32 = enqueue<Solo>,
}};

const Registration tree_per_lane{{
    .name = "mass-solve/tree-per-lane",
    .summary = "a warp for each world, and a lane for each tree",
    .claims = deterministic,
    .operands = {{"x"}},
    .twins = {{"mass-solve/serial"}},
    .float32 = enqueue<WarpTeam>,
}};

}  // namespace
}  // namespace truestep::gpu::mass_solve
