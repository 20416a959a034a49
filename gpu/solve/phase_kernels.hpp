// Each phase as a kernel of its own, with a thread for each item or a team for each world.
#pragma once

#include "gpu/solve/phases.hpp"

namespace truestep::gpu::solve {

// In the loop only live worlds work; at the start all do.
enum class When { start, loop };

template <class Phase>
struct ItemPhase {
  Problem problem;
  When when;

  SIMT_DEVICE void operator()(int world, int item) const {
    if ((when == When::start || problem.live[world] != 0) &&
        item < Phase::items(problem.dofs, problem.rows.nefc[world])) {
      Phase::run(problem[world], item);
    }
  }
};

template <class Phase>
void launch_items(Call& call, const Problem& problem, When when) {
  launch_per_item(call, problem.worlds, Phase::items(problem.dofs, problem.capacity), ItemPhase<Phase>{problem, when},
                  32);
}

template <class Phase>
struct TeamPhase {
  static constexpr int max_threads = 32;
  Problem problem;
  When when;
  Phase phase;

  SIMT_DEVICE void operator()() const {
    using Team = typename Phase::Team;
    const int world = simt::global_thread_index() / Team::width();
    if (!problem.worlds.has(world) || (when == When::loop && problem.live[world] == 0)) return;
    Progress progress = problem.load(world);
    phase.run(problem[world], progress, when);
    problem.store<Team>(world, progress);
  }
};

template <class Phase>
void launch_teams(Call& call, const Problem& problem, When when, const Phase& phase = {}) {
  call.launch(team_per_world<typename Phase::Team>(problem.worlds, 32), TeamPhase<Phase>{problem, when, phase});
}

namespace phase {

struct StartRows {
  SIMT_ANYWHERE static int items(int /*dofs*/, int rows) { return rows; }
  SIMT_DEVICE static void run(const World& w, int row) { start_row(w, row, w.dofs); }
};

struct MultiplySearch {
  SIMT_ANYWHERE static int items(int dofs, int rows) { return dofs + rows; }
  SIMT_DEVICE static void run(const World& w, int item) { multiply_search(w, item, w.dofs); }
};

struct Forces {
  SIMT_ANYWHERE static int items(int /*dofs*/, int rows) { return rows; }
  SIMT_DEVICE static void run(const World& w, int row) { update_row(w, row); }
};

struct ConstraintForce {
  SIMT_ANYWHERE static int items(int dofs, int /*rows*/) { return dofs; }
  SIMT_DEVICE static void run(const World& w, int dof) { sum_constraint_force(w, dof); }
};

// With `rows_apart`, StartRows comes before it and Forces after it.
struct Start {
  using Team = Solo;
  bool rows_apart;

  SIMT_DEVICE void run(const World& w, Progress& progress, When /*when*/) const {
    for (int dof = 0; dof < w.dofs; ++dof) start_dof(w, dof, w.dofs);
    for (int row = 0; row < w.rows && !rows_apart; ++row) start_row(w, row, w.dofs);
    take_start<Solo>(w, warm_start_is_cheaper(w, w.dofs), w.dofs);
    for (int row = 0; row < w.rows && !rows_apart; ++row) update_row(w, row);
    progress = {.live = w.rows > 0};
  }
};

template <class Search>
struct Step {
  using Team = typename Search::Team;

  SIMT_DEVICE static void run(const World& w, Progress& progress, When /*when*/) {
    search_line<Search>(w, progress, w.dofs);
    Team::sync();
    if (progress.live) take_step<Team>(w, progress.alpha, w.dofs);
    if (progress.live && progress.stiff) mend_products<Team>(w);
  }
};

template <class Lanes>
struct Save {
  using Team = Lanes;

  SIMT_DEVICE static void run(const World& w, Progress& /*progress*/, When /*when*/) {
    if (!w.is_newton()) save_gradient<Team>(w, w.dofs);
  }
};

// A Newton world with rows gets its Mgrad from the factorisation afterwards.
template <class Lanes>
struct Gradient {
  using Team = Lanes;

  SIMT_DEVICE static void run(const World& w, Progress& /*progress*/, When /*when*/) {
    form_gradient<Team>(w, w.dofs);
    Team::sync();
    if (!w.is_newton() || w.rows == 0) w.factor.solve<Team>(w.Mgrad);
  }
};

template <class Lanes>
struct Direction {
  using Team = Lanes;
  Scalars<std::int32_t> factor_broke{};

  SIMT_DEVICE void run(const World& w, Progress& progress, When when) const {
    if (w.is_newton() && w.rows > 0 && factor_broke[w.index] != 0) progress.broke = true;
    turn_search<Team>(w, decide<Team>(w, progress, when == When::start, w.dofs), w.dofs);
  }
};

}  // namespace phase
}  // namespace truestep::gpu::solve
