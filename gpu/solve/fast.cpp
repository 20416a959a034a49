// A whole solve by one block of 8 × 8 lanes. J and the vectors stay in shared memory, and H is summed, factored and
// solved in registers, so an iteration reads nothing from global memory but M.
#include "gpu/cholesky/cyclic_factor.hpp"
#include "gpu/solve/phases.hpp"

namespace truestep::gpu::solve {
namespace {

constexpr int dof_vectors = 9, row_vectors = 6;

// An odd stride lets a lane for each row read J without bank conflicts.
SIMT_ANYWHERE int row_stride(int dofs) { return dofs | 1; }

// The start of a block's shared memory. Its vectors follow.
template <class Factor>
struct Frame {
  typename Factor::Shared factor;
  World world;
  Progress progress;
  bool warm;
};

template <int Blocks>
struct Fast {
  using Factor = cholesky::CyclicFactor<8, Blocks>;
  using Team = BlockTeam;
  static constexpr int max_threads = Factor::lanes;
  static constexpr int max_dofs = 8 * Blocks;
  Problem problem;
  int rows_on_chip;  // a world with more leaves its rows in global memory, which changes no bit

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    Frame<Factor>& frame = *simt::shared_memory<Frame<Factor>>();
    const World& w = frame.world;
    const int n = problem.dofs;
    move_in(frame, world);

    for (int dof = Team::lane(); dof < n; dof += max_threads) start_dof(w, dof, n);
    for (int row = max_threads - 1 - Team::lane(); row < w.rows; row += max_threads) start_row(w, row, n);
    Team::sync();
    by_first_warp(frame, [&](Progress& /*progress*/) {
      const bool warm = warm_start_is_cheaper<WarpTeam>(w, n);
      if (Team::lane() == 0) frame.warm = warm;
    });
    take_start<Team>(w, frame.warm, n);
    for (bool at_start = true; find_direction(frame, at_start); at_start = false) {
      for (int dof = Team::lane(); dof < n; dof += max_threads) multiply_search(w, dof, n);
      for (int row = max_threads - 1 - Team::lane(); row < w.rows; row += max_threads) multiply_search(w, n + row, n);
      Team::sync();
      by_first_warp(frame, [&](Progress& progress) { search_line<GridSearch>(w, progress, n); });
      if (!frame.progress.live) break;
      take_step<Team>(w, frame.progress.alpha, n);
      if (!w.is_newton()) save_gradient<Team>(w, n);
    }
    move_out(frame, world);
  }

 private:
  // The sums of a warp need no barrier, and the other warp waits.
  template <class Work>
  SIMT_DEVICE static void by_first_warp(Frame<Factor>& frame, const Work& work) {
    Progress progress = frame.progress;
    if (simt::Warp::index() == 0) work(progress);
    Team::sync();
    if (Team::lane() == 0) frame.progress = progress;
    Team::sync();
  }

  SIMT_DEVICE void move_in(Frame<Factor>& frame, int world) const {
    const int n = problem.dofs;
    const int rows = problem.rows.nefc[world];
    const bool on_chip = rows <= rows_on_chip;
    auto* const of_dofs = reinterpret_cast<float*>(&frame + 1);
    float* const of_rows = of_dofs + dof_vectors * n;
    const Matrix<float> J{of_rows + row_vectors * rows, row_stride(n)};
    auto* const types = reinterpret_cast<std::int32_t*>(of_rows + 4 * rows);
    if (Team::lane() == 0) {
      World w = problem[world];
      // M is symmetric, and this way the lanes read neighbouring entries.
      w.M = w.M.transposed();
      float* next = of_dofs;
      const auto take = [&](int count) { return Vector<float>{(next += count) - count}; };
      w.qacc = take(n), w.qfrc_constraint = take(n), w.grad = take(n), w.Mgrad = take(n), w.search = take(n);
      w.Ma = take(n), w.Mv = take(n), w.last_grad = take(n), w.last_Mgrad = take(n);
      if (on_chip) {
        w.D = take(rows).read_only(), w.force = take(rows), w.Jaref = take(rows), w.Jv = take(rows);
        w.type = {types}, w.state = {types + rows}, w.J = J.read_only();
      }
      frame.world = w;
      frame.progress = {};
    }
    for (int row = Team::lane(); row < rows && on_chip; row += max_threads) {
      of_rows[row] = problem.rows.D[world][row];
      types[row] = problem.type[world][row];
    }
    for (int row = simt::Warp::index(); row < rows && on_chip; row += 2) {
      for (int dof = simt::Warp::lane(); dof < n; dof += 32) J(row, dof) = problem.rows.J[world](row, dof);
    }
    Team::sync();
  }

  SIMT_DEVICE void move_out(const Frame<Factor>& frame, int world) const {
    const World& w = frame.world;
    for (int dof = Team::lane(); dof < problem.dofs; dof += max_threads) {
      problem.qacc[world][dof] = w.qacc[dof];
      problem.qfrc_constraint[world][dof] = w.qfrc_constraint[dof];
      if (!problem.probed) continue;
      problem.grad[world][dof] = w.grad[dof];
      problem.Mgrad[world][dof] = w.Mgrad[dof];
      problem.search[world][dof] = w.search[dof];
    }
    for (int row = Team::lane(); row < w.rows; row += max_threads) {
      problem.force[world][row] = w.force[row];
      problem.state[world][row] = w.state[row];
    }
    problem.store<Team>(world, frame.progress);
  }

  // Returns whether the world is still live.
  SIMT_DEVICE bool find_direction(Frame<Factor>& frame, bool at_start) const {
    const World& w = frame.world;
    const int n = problem.dofs;
    Team::sync();
    for (int row = Team::lane(); row < w.rows; row += max_threads) update_row(w, row);
    Team::sync();
    for (int dof = Team::lane(); dof < n; dof += max_threads) sum_constraint_force(w, dof);
    form_gradient<Team>(w, n);
    Team::sync();
    bool broke = false;
    if (!w.is_newton()) {
      w.factor.solve<Team>(w.Mgrad);
    } else if (const bool needed = at_start || !stops_anyway(w, frame.progress);
               w.rows > 0 && (needed || problem.probed)) {
      broke = solve_newton(frame, n) && needed;
    }
    Team::sync();
    by_first_warp(frame, [&](Progress& progress) {
      progress.broke = progress.broke || broke;
      turn_search<WarpTeam>(w, decide<WarpTeam>(w, progress, at_start, n), n);
    });
    return frame.progress.live;
  }

  // Whatever the next direction would be.
  SIMT_DEVICE static bool stops_anyway(const World& w, const Progress& progress) {
    return progress.decrease < w.options.threshold || progress.iterations + 1 >= w.options.iterations;
  }

  // Mgrad = H⁻¹g. If rounding makes H indefinite, a heavier diagonal still gives a direction of descent. Returns
  // whether that happened.
  SIMT_DEVICE static bool solve_newton(Frame<Factor>& frame, int n) {
    const World& w = frame.world;
    const WorldRows rows{w.rows,
                         w.J,
                         w.D,
                         w.state.read_only(),
                         w.id,
                         w.contact_dim,
                         w.contact_efc_address.read_only(),
                         w.contact_H.read_only()};
    Factor factor(frame.factor, n);
    SIMT_NO_UNROLL
    for (float raise = 0;; raise = at_least(64 * raise, 16 * epsilon<float>)) {
      factor.load(w.M.data, w.M.column_stride, w.grad.data);
      for (int row = 0; row < rows.count; ++row) {
        if (!rows.contributes(row)) continue;
        factor.add_product([&](int dof) { return rows.J(row, dof); }, [&](int dof) { return rows.weighted(row, dof); });
      }
      factor.factor(1 + raise);
      if (!factor.solve(w.Mgrad, true) || raise > 1e-3F) return raise > 0;
      Team::sync();
    }
  }
};

template <class Kernel, class... Larger>
void launch_first_that_fits(Call& call, const Problem& problem) {
  const int n = problem.dofs;
  if (n <= Kernel::max_dofs) {
    // Room for a usual number of rows, within the 48 KiB that every card has.
    const std::size_t fixed = sizeof(Frame<typename Kernel::Factor>) + sizeof(float) * dof_vectors * n;
    const std::size_t of_row = sizeof(float) * (row_stride(n) + row_vectors);
    const int most = smaller(problem.capacity, static_cast<int>((46 * 1024 - fixed) / of_row));
    const int rows = call.tunable("on-chip") != 0 ? smaller(most, round_up(32 + n, 16)) : 0;
    call.launch({problem.worlds.count, Kernel::max_threads, fixed + of_row * rows}, Kernel{problem, rows});
  } else if constexpr (sizeof...(Larger) > 0) {
    launch_first_that_fits<Larger...>(call, problem);
  } else {
    Call::decline("takes up to " + std::to_string(Kernel::max_dofs) + " dofs, not " + std::to_string(n));
  }
}

void enqueue(Call& call) {
  const Problem problem(call);
  if (problem.M.column_stride != 1) Call::decline("needs the rows of M contiguous");
  launch_first_that_fits<Fast<2>, Fast<4>, Fast<5>, Fast<8>, Fast<11>, Fast<17>>(call, problem);
}

const Registration registration{{
    .name = "solve/fast",
    .summary = "a block for each world runs the whole solve, with J in shared memory and H in registers",
    .claims = deterministic,
    .operands = operands_for({solver::cg, solver::newton}),
    .tunables = {{"on-chip", 1, 0, 1}},
    .twins = {{"solve/fast:on-chip=0"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::solve
