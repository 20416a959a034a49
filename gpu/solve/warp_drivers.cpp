// CG by one warp for each world, which strides over every phase and syncs at each hand-over.
#include "gpu/solve/graph_loop.hpp"
#include "gpu/solve/phase_kernels.hpp"

namespace truestep::gpu::solve {
namespace {

template <class Phase>
SIMT_DEVICE void stride_over(const World& w) {
  for (int item = WarpTeam::lane(); item < Phase::items(w.dofs, w.rows); item += WarpTeam::width()) Phase::run(w, item);
  WarpTeam::sync();
}

SIMT_DEVICE void find_direction(const World& w, Progress& progress, When when) {
  stride_over<phase::Forces>(w);
  stride_over<phase::ConstraintForce>(w);
  phase::Gradient<WarpTeam>::run(w, progress, when);
  WarpTeam::sync();
  phase::Direction<WarpTeam>{}.run(w, progress, when);
  WarpTeam::sync();
}

struct Start {
  using Team = WarpTeam;

  SIMT_DEVICE static void run(const World& w, Progress& progress, When /*when*/) {
    for (int dof = Team::lane(); dof < w.dofs; dof += Team::width()) start_dof(w, dof, w.dofs);
    stride_over<phase::StartRows>(w);
    // One lane sums in the order of the other drivers, so all take the same start.
    const bool warm = simt::Warp::ballot(Team::lane() == 0 && warm_start_is_cheaper(w, w.dofs)) != 0;
    Team::sync();
    take_start<Team>(w, warm, w.dofs);
    Team::sync();
    progress = {};
    find_direction(w, progress, When::start);
  }
};

struct Iteration {
  using Team = WarpTeam;

  SIMT_DEVICE static void run(const World& w, Progress& progress, When when) {
    stride_over<phase::MultiplySearch>(w);
    phase::Step<GridSearch>::run(w, progress, when);
    if (!progress.live) return;
    save_gradient<Team>(w, w.dofs);
    Team::sync();
    find_direction(w, progress, when);
  }
};

// Every lane has the same Progress, so all leave the loop together.
struct WholeSolve {
  using Team = WarpTeam;

  SIMT_DEVICE static void run(const World& w, Progress& progress, When when) {
    Start::run(w, progress, when);
    while (progress.live) Iteration::run(w, progress, When::loop);
  }
};

void enqueue_graph(Call& call) {
  const Problem problem(call);
  GraphLoop(call, problem, true)
      .run([&] { launch_teams<Start>(call, problem, When::start); },
           [&] { launch_teams<Iteration>(call, problem, When::loop); });
}

const Registration monolith{{
    .name = "solve/cg-warp-monolith",
    .summary = "a warp for each world runs the whole of CG in one kernel",
    .claims = deterministic,
    .operands = operands_for({solver::cg}),
    .twins = {{"solve/cg-coop"}},
    .float32 = [](Call& call) { launch_teams<WholeSolve>(call, Problem(call), When::start); },
}};

const Registration graph{{
    .name = "solve/cg-warp-graph",
    .summary = "one iteration of cg-warp-monolith as the body of a graph's while-loop",
    .claims = deterministic,
    .operands = operands_for({solver::cg}),
    .tunables = {GraphLoop::tunable()},
    .twins = {{"solve/cg-warp-monolith"}},
    .float32 = enqueue_graph,
}};

}  // namespace
}  // namespace truestep::gpu::solve
