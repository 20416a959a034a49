// `solve/sparse`: the whole solve on chip for a model of many trees, without the zeros of J, M and H.
#include "gpu/common/schedule.hpp"
#include "gpu/common/size_classes.hpp"
#include "gpu/solve/envelope.hpp"
#include "gpu/solve/on_chip.hpp"

namespace truestep::gpu::solve {
namespace {

// The workspace has the whole triangle of H, for a world that needs it.
constexpr int most_blocks = 256;

// What OnChipSolve asks of a tile.
template <bool Newton>
struct SparseProducts {
  const Forest& forest;
  const TreeRows& J;
  Envelope& H;
  const Schedule& schedule;
  float* factor;  // in the layout of the schedule, whose x is Mgrad

  template <class AnyWorld>
  SIMT_DEVICE void multiply_search(const AnyWorld& w) const {
    for_own<BlockTeam>(w.dofs, [&](int dof) {
      const int tree = forest.tree_of[dof];
      const int first = forest.tree_start[tree];
      w.Mv[dof] = add_products(&w.M(first, dof), w.search.data + first, forest.size(tree), 0, w.M.row_stride);
    });
    for_own<BlockTeam>(w.rows, [&](int row) { w.Jv[row] = J.row_times(row, w.search.data); });
  }

  template <class AnyWorld>
  SIMT_DEVICE void sum_forces(const AnyWorld& w) const {
    for_own<BlockTeam>(
        w.dofs, [&](int dof) { w.qfrc_constraint[dof] = spoil_force(w, dof, J.column_times(dof, w.force.data)); });
  }

  SIMT_DEVICE void precondition(const World& w) const {
    if (!schedule.fits) return w.factor.solve<BlockTeam>(w.Mgrad);
    if (own_warp() == 0) schedule.solve_in_place(factor);
  }

  template <class AnyWorld>
  [[nodiscard]] SIMT_DEVICE bool solve_newton(const AnyWorld& w) const {
    if constexpr (Newton) return H.solve_newton(w);
    return false;
  }
};

// Places and sizes in shared memory, in floats. The board comes first, and then the tables of H.
struct Layout {
  int dofs, factor, trees, rows, end;
  int stride;  // of a row of J. It is odd, so that a lane for each row meets no bank conflict.
};

inline constexpr int floats_of_board = round_up(sizeof(Board) / sizeof(float), 4);

// CG passes over J hundreds of times, and has it in shared memory. Newton's method leaves that room to more worlds.
// A world with too many rows, or with a row on three trees, is left to the kernel that is not `OnChip`.
template <bool Cones, bool Newton, bool OnChip>
struct Sparse {
  using OwnWorld = SparseWorld<Cones>;
  static constexpr int max_threads = 32 * most_warps, resident_blocks = Newton ? 2 : 3;
  static constexpr int floats_of_vectors = OwnWorld::row_vectors + TreeRows::floats_of_spans;
  Problem problem;
  Jacobians J;
  BlockTables blocks;
  Schedule schedule;
  Vectors<float> workspace;
  Scalars<std::int32_t> left;
  Layout layout;
  SizeClass size;
  int launched;  // blocks

  SIMT_ANYWHERE static int floats_on_chip(int rows, int stride) {
    return round_up((floats_of_vectors + (Newton ? 0 : stride)) * rows, 4);
  }

  SIMT_DEVICE void operator()() const {
    SIMT_NO_UNROLL
    for (int world = simt::block_index(); world < problem.worlds.count; world += launched) {
      if (!problem.worlds.has(world) || !(OnChip ? size.has(problem.rows.nefc[world]) : left[world] != 0)) continue;
      const bool solved = solve(world);
      simt::sync_block();
      if (OnChip && BlockTeam::lane() == 0) left[world] = solved ? 0 : 1;
    }
  }

 private:
  [[nodiscard]] SIMT_DEVICE bool solve(int world) const {
    const Forest& forest = problem.factor.forest;
    OwnWorld w{{problem[world]}, J[world]};
    auto* const shared = simt::shared_memory<float>();
    const int on_chip = OnChip ? floats_on_chip(w.rows, layout.stride) : 0;
    if (layout.rows + on_chip > layout.end) return false;
    float* const far = workspace[world].data;
    const int of_vectors = round_up(floats_of_vectors * w.rows, 4);
    Room room{shared + layout.rows + on_chip, shared + layout.end,
              far + of_vectors + round_up(layout.stride * w.rows, 4)};
    float* const of_rows = OnChip ? shared + layout.rows : far;
    float* const entries = OnChip && !Newton ? of_rows + floats_of_vectors * w.rows : far + of_vectors;

    w.move_dof_vectors(shared + layout.dofs);
    w.move_row_vectors(of_rows + TreeRows::floats_of_spans * w.rows);
    float* const factor = shared + layout.factor;
    w.Mgrad = {problem.any_cg && schedule.fits ? schedule.x(factor) : w.Mgrad.data};
    if (!w.is_newton() && schedule.fits) load_factor(w, factor);
    TreeRows rows(forest, of_rows, entries, layout.stride, reinterpret_cast<std::int32_t*>(shared + layout.trees));
    if (!rows.find_spans(w)) {
      rows.copy_entries(w);
    } else if constexpr (OnChip) {
      return false;
    } else {
      rows.take_as_dense(w);
    }
    rows.list_runs(w, room);
    Envelope H(forest, blocks, rows, shared + floats_of_board);
    if (Newton && w.is_newton()) H.lay_out(room);
    SparseProducts<Newton> products{forest, rows, H, schedule, factor};
    OnChipSolve<OwnWorld, SparseProducts<Newton>>(w, products, *simt::shared_memory<Board>()).run(problem);
    return true;
  }

  SIMT_DEVICE void load_factor(const World& w, float* factor) const {
    for_own<BlockTeam>(schedule.entries, [&](int slot) { factor[slot] = w.factor.qLD[slot]; });
    for_own<BlockTeam>(w.dofs, [&](int dof) { schedule.reciprocals(factor)[dof] = w.factor.qLDiagInv[dof]; });
  }
};

Layout lay_out(Call& call, const Problem& problem) {
  const Forest& forest = call.prepared<ForestTables>().host;
  const Schedule& schedule = call.prepared<Schedule>();
  int largest = 0;
  int widest = 0;
  for (int tree = 0; tree < forest.trees; ++tree) {
    widest = std::max(widest, largest + forest.size(tree));
    largest = std::max(largest, forest.size(tree));
  }
  Layout layout{.stride = widest | 1};
  const int of_tables = Envelope::floats_of_tables(call.prepared<BlockTables>().count, forest.trees);
  layout.dofs = floats_of_board + (problem.any_newton ? of_tables : 0);
  layout.factor = layout.dofs + dof_vectors * forest.dofs;
  layout.trees = layout.factor + (problem.any_cg && schedule.fits ? schedule.floats() : 0);
  layout.end = layout.rows = round_up(layout.trees + forest.trees + 2, 4);
  return layout;
}

template <bool Cones, bool Newton>
void launch(Call& call, const Problem& problem) {
  using Kernel = Sparse<Cones, Newton, true>;
  const BlockTables& blocks = call.prepared<BlockTables>();
  if (Newton && blocks.count > most_blocks)
    Call::decline("takes up to " + std::to_string(most_blocks) + " blocks of 6 dofs, not " +
                  std::to_string(blocks.count));
  const Layout least = lay_out(call, problem);
  const auto floats_of_lists = [&](int runs, int stored_blocks) {
    return round_up(TreeRows::floats_of_run * (2 * runs + problem.factor.forest.trees), 4) +
           (Newton ? block_floats * std::min(stored_blocks, triangle_size(blocks.count)) : 0);
  };
  const Vectors<float> workspace = call.workspace<float>(
      round_up(Sparse<true, true, false>::floats_of_vectors * problem.capacity, 4) +
      round_up(least.stride * problem.capacity, 4) + floats_of_lists(problem.capacity, INT32_MAX));
  const Scalars<std::int32_t> left = call.workspace<std::int32_t>();

  // Newton's method has a thread for each row of H. CG spends most of its time in the first warp.
  const int wanted = Newton ? block_side * blocks.count : divide_up(problem.dofs, 3);
  const int threads =
      problem.worlds.count <= small_batch ? 128 + (Newton ? 128 : 0) : std::min(round_up(wanted, 32), 32 * most_warps);
  const auto launch_one = [&]<class Own>(std::type_identity<Own>, const SizeClass& size, int floats, int launched) {
    Layout layout = least;
    layout.end = std::max(least.end, std::min(least.end + floats, static_cast<int>(call.most_shared_bytes() / 16 * 4)));
    launched = std::min(launched, blocks_for(problem.worlds, sizeof(float) * layout.end));
    call.launch(
        {launched, threads, sizeof(float) * layout.end},
        Own{problem, Jacobians(call), blocks, call.prepared<Schedule>(), workspace, left, layout, size, launched});
  };
  for (const SizeClass& size : size_classes(problem.worlds, problem.capacity)) {
    const int usual =
        Kernel::floats_on_chip(size.most, least.stride) + floats_of_lists(size.most / 12, 5 * blocks.count);
    launch_one(std::type_identity<Kernel>{}, size, call.tunable("on-chip") != 0 ? usual : 0, INT32_MAX);
  }
  // It is seldom needed, so one kernel serves all models.
  launch_one(std::type_identity<Sparse<true, true, false>>{}, {}, 0, 2048);
}

void enqueue(Call& call) {
  const Problem problem(call, Problem::on_chip);
  if (problem.M.column_stride != 1 || problem.rows.J.column_stride != 1)
    Call::decline("needs the rows of M and J contiguous");
  if (problem.any_newton) {
    (problem.has_cones() ? launch<true, true> : launch<false, true>)(call, problem);
  } else {
    (problem.has_cones() ? launch<true, false> : launch<false, false>)(call, problem);
  }
}

Variant describe() {
  Variant variant{.name = "solve/sparse",
                  .summary = "on chip for many trees: J by trees, and the envelope of H with its islands side by side",
                  .claims = deterministic,
                  .operands = operands_for({solver::cg, solver::newton}),
                  .tunables = {{"on-chip", 1, 0, 1}},
                  .twins = {{"solve/sparse:on-chip=0"}},
                  .float32 = enqueue};
  variant.operands.push_back(packable_rows());
  return variant;
}

const Registration registration{describe()};

}  // namespace
}  // namespace truestep::gpu::solve
