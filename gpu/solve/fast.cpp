// `solve/fast`, and its general kernel: a block of 8 × 8 lanes holds all of H as one tile.
#include <new>

#include "gpu/common/size_classes.hpp"
#include "gpu/solve/on_chip.hpp"
#include "gpu/solve/tile.hpp"

namespace truestep::gpu::solve {
namespace {

using AnyWorld = ChipWorld<true, true>;

template <int Blocks>
struct ByBlock {
  using OwnTile = Tile<8, Blocks>;
  static constexpr int max_threads = OwnTile::lanes;
  Problem problem;
  Vectors<float> of_rows;  // for a world whose rows' vectors do not fit
  int room, launched;
  bool on_chip;

  // The room and the dofs' vectors follow it. The room has the window first.
  struct Frame {
    typename OwnTile::Shared tile;
    AnyWorld world;
    Board board;
  };

  SIMT_DEVICE void operator()() const {
    SIMT_NO_UNROLL
    for (int world = simt::block_index(); world < problem.worlds.count; world += launched) {
      if (!problem.worlds.has(world)) continue;
      solve(world);
      simt::sync_block();
    }
  }

 private:
  SIMT_DEVICE void solve(int world) const {
    Frame& frame = *simt::shared_memory<Frame>();
    auto* const window = reinterpret_cast<float*>(&frame + 1);
    // H needs the registers, so the world is made in shared memory. On AMD's cards a local copy of it would go through
    // scratch memory, and so would the forest if it were only ever copied as a whole.
    AnyWorld& w = frame.world;
    if (simt::thread_index() == 0) {
      new (static_cast<World*>(&w)) World(problem[world]);
      const Forest& f = problem.factor.forest;
      w.factor.forest = {f.dofs, f.trees, f.row_start, f.column, f.subtree_end, f.tree_of, f.tree_start, f.block_start};
    }
    simt::sync_block();
    const int rows = w.rows;
    const bool rows_fit = on_chip && AnyWorld::row_vectors * rows <= room / 2;
    const int for_window = room - (rows_fit ? AnyWorld::row_vectors * rows : 0);
    float* const for_rows = rows_fit ? window + for_window : of_rows[world].data;
    w.copy_dof_inputs(window + room);
    w.copy_row_inputs(for_rows);
    simt::sync_block();
    if (simt::thread_index() == 0) {
      w.place_dof_vectors(window + room);
      w.place_row_vectors(for_rows);
    }
    simt::sync_block();
    OwnTile tile(frame.tile,
                 {0, problem.dofs, rows, nullptr, window, on_chip ? for_window / OwnTile::stride : least_window},
                 problem.M[world], problem.rows.J[world]);
    OnChipSolve<AnyWorld, OwnTile>(frame.world, tile, frame.board).run(problem);
  }
};

template <class Kernel, class... Larger>
void launch_first_that_fits(Call& call, const Problem& problem) {
  constexpr int most_dofs = Kernel::OwnTile::Factor::most_dofs;
  if (problem.dofs <= most_dofs) {
    const std::size_t other = sizeof(typename Kernel::Frame) + sizeof(float) * dof_vectors * problem.dofs;
    const int room = room_for_rows(problem.dofs, other, Kernel::OwnTile::stride + AnyWorld::row_vectors);
    const std::size_t bytes = other + sizeof(float) * room;
    // Its registers limit the resident blocks as 48 KiB of shared memory would.
    const int launched = blocks_for(problem.worlds, 48 * 1024);
    call.launch({launched, Kernel::max_threads, bytes},
                Kernel{problem, call.workspace<float>(AnyWorld::row_vectors * problem.capacity), room, launched,
                       call.tunable("on-chip") != 0});
  } else if constexpr (sizeof...(Larger) > 0) {
    launch_first_that_fits<Larger...>(call, problem);
  } else {
    Call::decline("takes up to " + std::to_string(most_dofs) + " dofs, not " + std::to_string(problem.dofs));
  }
}

void enqueue(Call& call) {
  Problem problem(call, Problem::on_chip);
  if (problem.M.column_stride != 1 || problem.rows.J.column_stride != 1)
    Call::decline("needs the rows of M and J contiguous");
  problem.worlds = solve_by_warps(call, problem);
  launch_first_that_fits<ByBlock<5>, ByBlock<8>, ByBlock<11>, ByBlock<17>>(call, problem);
}

const Registration registration{{
    .name = "solve/fast",
    .summary = "the whole solve on chip: J in shared memory, and each diagonal block of H in a warp's registers",
    .claims = deterministic,
    .operands = operands_for({solver::cg, solver::newton}),
    .tunables = {{"on-chip", 1, 0, 1}},
    .twins = {{"solve/fast:on-chip=0"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::solve
