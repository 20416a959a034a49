// `solve/fast`, and its general kernel: a block of 8 × 8 lanes holds all of H as one tile.
#include <new>

#include "gpu/solve/on_chip.hpp"

namespace truestep::gpu::solve {
namespace {

template <int Blocks>
struct ByBlock {
  using OwnTile = Tile<8, Blocks>;
  static constexpr int max_threads = OwnTile::lanes;
  Problem problem;
  int room;
  bool on_chip;

  // The room and the dofs' vectors follow it. The room has the window first.
  struct Frame {
    typename OwnTile::Shared tile;
    World world;
    Board board;
  };

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    Frame& frame = *simt::shared_memory<Frame>();
    auto* const window = reinterpret_cast<float*>(&frame + 1);
    const int rows = problem.rows.nefc[world];
    const bool rows_fit = on_chip && row_vectors * rows <= room / 2;
    const int for_window = room - (rows_fit ? row_vectors * rows : 0);
    if (simt::thread_index() == 0) {
      // A local copy, with its padding, would go through scratch memory on AMD's cards.
      World& w = *new (&frame.world) World(problem[world]);
      place_dof_vectors(w, window + room);
      if (rows_fit) place_row_vectors(w, window + for_window);
    }
    copy_inputs(problem, world, rows, window + room, rows_fit ? window + for_window : nullptr);
    simt::sync_block();
    OwnTile tile(frame.tile,
                 {0, problem.dofs, rows, nullptr, window, on_chip ? for_window / OwnTile::stride : least_window},
                 problem.M[world], problem.rows.J[world]);
    OnChipSolve<World, OwnTile>(frame.world, tile, frame.board).run(problem);
  }
};

template <class Kernel, class... Larger>
void launch_first_that_fits(Call& call, const Problem& problem) {
  constexpr int most_dofs = Kernel::OwnTile::Factor::most_dofs;
  if (problem.dofs <= most_dofs) {
    const std::size_t other = sizeof(typename Kernel::Frame) + sizeof(float) * dof_vectors * problem.dofs;
    const int room = room_for_rows(problem.dofs, other, Kernel::OwnTile::stride + row_vectors);
    call.launch({problem.worlds.count, Kernel::max_threads, other + sizeof(float) * room},
                Kernel{problem, room, call.tunable("on-chip") != 0});
  } else if constexpr (sizeof...(Larger) > 0) {
    launch_first_that_fits<Larger...>(call, problem);
  } else {
    Call::decline("takes up to " + std::to_string(most_dofs) + " dofs, not " + std::to_string(problem.dofs));
  }
}

void enqueue(Call& call) {
  Problem problem(call);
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
