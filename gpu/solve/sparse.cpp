// `solve/sparse`: the whole solve on chip for a model of many trees, without the zeros of J, M and H.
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
    for_own<BlockTeam>(w.dofs,
                       [&](int dof) { w.qfrc_constraint[dof] = spoil_force(w, dof, J.column_times(dof, w.force.data)); });
  }

  template <class AnyWorld>
  SIMT_DEVICE bool solve_newton(const AnyWorld& w) const {
    if constexpr (Newton) return H.solve_newton(w);
    return false;
  }
};

// Sizes in floats.
struct Layout {
  int stride;  // of a row of J
  int fixed;   // the frame, the dofs' vectors and the tables
  int shared;
};

template <bool Cones, bool Newton>
struct Sparse {
  using OwnWorld = SparseWorld<Cones>;
  static constexpr int max_threads = 32 * most_warps, resident_blocks = Newton ? 2 : 3;
  Problem problem;
  Jacobians J;
  BlockTables blocks;
  Vectors<float> workspace;
  Layout layout;
  SizeClass size;
  int launched;  // blocks

  SIMT_ANYWHERE static int floats_of_row(int stride) { return OwnWorld::row_vectors + TreeRows::floats_of_row(stride); }
  SIMT_ANYWHERE static int before_dofs(int blocks, int trees) {
    const int of_board = round_up(sizeof(Board) / sizeof(float), 4);
    return of_board + (Newton ? Envelope::floats_of_tables(blocks, trees) : 0);
  }

  SIMT_DEVICE void operator()() const {
    SIMT_NO_UNROLL
    for (int world = simt::block_index(); world < problem.worlds.count; world += launched) {
      if (!problem.worlds.has(world) || !size.has(problem.rows.nefc[world])) continue;
      OwnWorld w{{problem[world]}, J[world]};
      auto* const shared = simt::shared_memory<float>();
      Room room{shared + layout.fixed, shared + layout.shared, workspace[world].data};
      // The workspace has any alignment.
      room.far += -(reinterpret_cast<std::uintptr_t>(room.far) / sizeof(float)) % 4;
      const int of_rows = round_up(floats_of_row(layout.stride) * w.rows, 4);
      // In this branch the compiler knows that the rows are in shared memory.
      if (of_rows <= layout.shared - layout.fixed) {
        room.near += of_rows;
        solve<true>(w, shared + layout.fixed, room);
      } else {
        solve<false>(w, room.take(of_rows), room);
      }
      simt::sync_block();
    }
  }

 private:
  template <bool OnChip>
  SIMT_DEVICE void solve(OwnWorld& w, float* of_rows, Room& room) const {
    const Forest& forest = problem.factor.forest;
    auto* const shared = simt::shared_memory<float>();
    float* const of_dofs = shared + before_dofs(blocks.count, forest.trees);
    w.move_dof_vectors(of_dofs);
    w.move_row_vectors(of_rows + TreeRows::floats_of_row(layout.stride) * w.rows);
    TreeRows rows(forest, of_rows, w.rows, layout.stride,
                  reinterpret_cast<std::int32_t*>(of_dofs + dof_vectors * w.dofs));
    if (rows.find_spans(w)) {
      rows.take_as_dense(w);
    } else {
      rows.copy_entries(w);
    }
    rows.list_runs(w, room);
    Envelope H(forest, blocks, rows, shared + round_up(sizeof(Board) / sizeof(float), 4));
    if (Newton && w.is_newton()) H.lay_out(room);
    SparseProducts<Newton> products{forest, rows, H};
    OnChipSolve<OwnWorld, SparseProducts<Newton>>(w, products, *simt::shared_memory<Board>()).run(problem);
  }
};

template <class Kernel>
void launch(Call& call, const Problem& problem) {
  const Forest& forest = call.prepared<ForestTables>().host;
  const BlockTables& blocks = call.prepared<BlockTables>();
  if (problem.any_newton && blocks.count > most_blocks)
    Call::decline("takes up to " + std::to_string(most_blocks) + " blocks of 6 dofs, not " +
                  std::to_string(blocks.count));
  int largest = 0;
  int widest = 0;
  for (int tree = 0; tree < forest.trees; ++tree) {
    widest = std::max(widest, largest + forest.size(tree));
    largest = std::max(largest, forest.size(tree));
  }
  const int stride = widest | 1;
  const int fixed =
      round_up(Kernel::before_dofs(blocks.count, forest.trees) + dof_vectors * forest.dofs + forest.trees + 2, 4);
  const auto floats_for = [&](int rows, int runs, int stored_blocks) {
    return round_up(Kernel::floats_of_row(stride) * rows, 4) +
           round_up(TreeRows::floats_of_run * (2 * runs + forest.trees), 4) +
           (problem.any_newton ? block_floats * std::min(stored_blocks, triangle_size(blocks.count)) : 0);
  };
  const Vectors<float> workspace = call.workspace<float>(floats_for(problem.capacity, problem.capacity, INT32_MAX) + 3);

  // Newton's method has a thread for each row of H. CG spends most of its time in the first warp.
  const bool wide = problem.any_newton || problem.worlds.count <= small_batch;
  const int threads = std::min(round_up(wide ? block_side * blocks.count : divide_up(forest.dofs, 3), 32),
                               int{Kernel::max_threads});
  const int most = call.tunable("on-chip") != 0 ? static_cast<int>(call.most_shared_bytes() / 16 * 4) : 0;
  for (const SizeClass& size : size_classes(problem.worlds, problem.capacity)) {
    const int usual = floats_for(size.most, size.most / 12, block_side * blocks.count);
    const int shared = std::max(fixed, std::min(fixed + usual, most));
    const int launched = blocks_for(problem.worlds, sizeof(float) * shared);
    call.launch({launched, threads, sizeof(float) * shared},
                Kernel{problem, Jacobians(call), blocks, workspace, {stride, fixed, shared}, size, launched});
  }
}

void enqueue(Call& call) {
  const Problem problem(call, Problem::on_chip);
  if (problem.M.column_stride != 1 || problem.rows.J.column_stride != 1)
    Call::decline("needs the rows of M and J contiguous");
  if (problem.any_newton) {
    (problem.has_cones() ? launch<Sparse<true, true>> : launch<Sparse<false, true>>)(call, problem);
  } else {
    (problem.has_cones() ? launch<Sparse<true, false>> : launch<Sparse<false, false>>)(call, problem);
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
