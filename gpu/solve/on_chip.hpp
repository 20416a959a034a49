// A whole solve by one block, with its vectors in shared memory. Each crew works on its tile, and the first warp takes
// the sums that decide.
#pragma once

#include "gpu/solve/chip_world.hpp"
#include "gpu/solve/phases.hpp"

namespace truestep::gpu::solve {

inline constexpr int most_warps = 8;

// What the warps of a block tell each other.
struct Board {
  Progress progress;
  bool warm;
  bool broke[most_warps];  // by warp
};

// The shuffle tells the compiler that all lanes agree, which spares the code for warps that have split.
SIMT_DEVICE int own_warp() { return simt::Warp::shuffle(simt::Warp::index(), 0); }

template <class AnyWorld, class OwnTile>
class OnChipSolve {
 public:
  SIMT_DEVICE OnChipSolve(const AnyWorld& w, OwnTile& tile, Board& board) : w_(w), tile_(tile), board_(board) {}

  SIMT_DEVICE void run(const Problem& problem) {
    const int n = w_.dofs;
    start();
    for (bool at_start = true; find_direction(at_start, problem.probed); at_start = false) {
      tile_.multiply_search(w_);
      Team::sync();
      if (is_first_warp()) search_line_inline<BracketSearch>(w_, progress_, n);
      share_progress();
      if (!progress_.live) break;
      take_step<Team>(w_, progress_.alpha, n);
      if (progress_.stiff) mend_products_inline<Team>(w_);
      if (!w_.is_newton()) save_gradient<Team>(w_, n);
    }
    store(problem);
  }

 private:
  using Team = BlockTeam;

  [[nodiscard]] SIMT_DEVICE bool is_first_warp() const { return warp_ == 0; }

  SIMT_DEVICE void share_progress() {
    if (Team::lane() == 0) board_.progress = progress_;
    Team::sync();
    progress_ = board_.progress;
  }

  // The products of the smooth acceleration go to Ma and Jaref, and those of the warm start to Mv and Jv.
  SIMT_DEVICE void start() {
    SIMT_NO_UNROLL
    for (int warm = 0; warm < 2; ++warm) {
      for_own<Team>(w_.dofs, [&](int dof) { w_.search[dof] = warm != 0 ? w_.warmstart[dof] : w_.qacc_smooth[dof]; });
      Team::sync();
      tile_.multiply_search(w_);
      Team::sync();
      if (warm == 0) for_own<Team>(w_.dofs, [&](int dof) { w_.Ma[dof] = w_.Mv[dof]; });
      for_own<Team>(w_.rows, [&](int row) { (warm != 0 ? w_.Jv[row] : w_.Jaref[row]) = w_.Jv[row] - w_.aref[row]; });
    }
    Team::sync();
    if (is_first_warp()) {
      const bool warm = warm_start_is_cheaper_inline<WarpTeam>(w_, w_.dofs);
      if (Team::lane() == 0) board_.warm = warm;
    }
    Team::sync();
    take_start<Team>(w_, board_.warm, w_.dofs);
  }

  // Returns whether the world is still live.
  SIMT_DEVICE bool find_direction(bool at_start, bool probed) {
    const int n = w_.dofs;
    Team::sync();
    for_own<Team>(w_.rows, [&](int row) { update_row(w_, row); });
    Team::sync();
    tile_.sum_forces(w_);
    Team::sync();
    form_gradient<Team>(w_, n);
    Team::sync();
    bool broke = false;
    if (!w_.is_newton()) {
      tile_.precondition(w_);
    } else if (const bool needed = at_start || !stops_anyway(); w_.rows > 0 && (needed || probed)) {
      broke = tile_.solve_newton(w_) && needed;
    }
    if (simt::Warp::lane() == 0) board_.broke[warp_] = broke;
    Team::sync();
    if (is_first_warp()) {
      progress_.broke |= simt::Warp::ballot(Team::lane() < Team::width() / 32 && board_.broke[Team::lane()]) != 0;
      turn_search<WarpTeam>(w_, decide_inline<WarpTeam>(w_, progress_, at_start, n), n);
    }
    share_progress();
    return progress_.live;
  }

  // Whatever the next direction would be.
  [[nodiscard]] SIMT_DEVICE bool stops_anyway() const {
    const Options& options = w_.options;
    return progress_.decrease < options.threshold || progress_.iterations + 1 >= options.iterations ||
           simt::sqrt(team_dot<WarpTeam>(w_.grad, w_.grad, w_.dofs)) < options.threshold;
  }

  SIMT_DEVICE void store(const Problem& problem) const {
    const int world = w_.index;
    const float largest = largest_acceleration<WarpTeam>(w_);
    for_own<Team>(w_.dofs, [&](int dof) {
      problem.qacc[world][dof] = w_.qacc[dof];
      if (!planted(Fault::stale_force) || w_.rows > 0)
        problem.qfrc_constraint[world][dof] = final_force(w_, dof, largest);
      if (!problem.probed) return;
      problem.grad[world][dof] = w_.grad[dof];
      problem.Mgrad[world][dof] = w_.Mgrad[dof];
      problem.search[world][dof] = w_.search[dof];
    });
    for_own<Team>(w_.rows, [&](int row) {
      problem.force[world][row] = w_.force[row];
      problem.state[world][row] = w_.state[row];
    });
    problem.store<Team>(world, progress_);
  }

  const AnyWorld& w_;
  OwnTile& tile_;
  Board& board_;
  int warp_ = own_warp();
  Progress progress_{};
};

}  // namespace truestep::gpu::solve
