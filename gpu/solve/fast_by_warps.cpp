// `solve/fast` for Newton's method, where H falls into small tiles. A tile is a run of whole trees, and has a warp. A
// world in which a row joins two tiles is left to the general kernel, and so is one with several tiles and a cone.
#include "gpu/common/largest_first.hpp"
#include "gpu/solve/on_chip.hpp"
#include "gpu/solve/tile.hpp"

namespace truestep::gpu::solve {
namespace {

constexpr int most_tiles = 4;

struct Tiling {
  int count = 0;  // 0 if there is none
  int start[most_tiles + 1]{};
};

Tiling tile_trees(const Forest& forest, int most_dofs) {
  Tiling tiling{1};
  for (int tree = 0; tree < forest.trees; ++tree) {
    const bool full = forest.tree_start[tree + 1] - tiling.start[tiling.count - 1] > most_dofs;
    if (forest.size(tree) > most_dofs || (full && ++tiling.count > most_tiles)) return {};
    tiling.start[tiling.count] = forest.tree_start[tree + 1];
  }
  return tiling;
}

// With `Cones` it has one tile.
template <int Blocks, bool Cones>
struct ByWarps {
  using OwnWorld = ChipWorld<Cones, false>;
  using OwnTile = Tile<4, Blocks>;
  static constexpr int max_threads = 32 * most_tiles,
                       resident_blocks = Blocks <= 7 && !Cones ? 5 : (Blocks <= 9 ? 4 : 3);
  static constexpr int floats_of_row = 8;  // the last is the `memo` of a cone, or the row's place in a tile's list
  Problem problem;
  Tiling tiling;
  Scalars<std::int32_t> left;
  int room;
  bool small_window;
  const std::int32_t* order;

  struct alignas(16) Frame {
    Board board;
    bool has_cone[most_tiles];
  };

  // The frame, each tile's own memory, the room, and the dofs' vectors. The room has the windows first.
  SIMT_ANYWHERE static std::size_t bytes_before_room(int tiles) {
    return sizeof(Frame) + tiles * sizeof(typename OwnTile::Shared);
  }

  SIMT_DEVICE void operator()() const {
    const int world = order != nullptr ? order[simt::block_index()] : simt::block_index();
    const bool is_left = problem.worlds.has(world) && !solve(world);
    if (simt::thread_index() == 0) left[world] = is_left ? 1 : 0;
  }

 private:
  [[nodiscard]] SIMT_DEVICE bool solve(int world) const {
    OwnWorld w{problem[world]};
    const int for_windows = room - floats_of_row * w.rows;
    if (w.options.solver != solver::newton || for_windows < tiling.count * least_window * OwnTile::stride) return false;

    fetch_inputs(w);
    Frame& frame = *simt::shared_memory<Frame>();
    auto* const of_tiles = reinterpret_cast<typename OwnTile::Shared*>(&frame + 1);
    auto* const windows = reinterpret_cast<float*>(of_tiles + tiling.count);
    float* const of_rows = windows + for_windows;
    w.move_dof_vectors(windows + room);
    w.move_row_vectors(of_rows);
    const int tile = own_warp();
    bool has_cone = false;
    if (!Cones && problem.mu.size > 0)
      for_own<BlockTeam>(w.rows, [&](int row) { has_cone = has_cone || w.type[row] == row_type::elliptic; });
    has_cone = simt::Warp::ballot(has_cone) != 0;
    if (simt::Warp::lane() == 0) frame.has_cone[tile] = has_cone;

    TilePlace place{.first_dof = tiling.start[tile],
                    .dofs = tiling.start[tile + 1] - tiling.start[tile],
                    .slots = w.rows,
                    .rows = nullptr,
                    .window = windows,
                    .window_slots = 0};
    // The windows are not in use yet.
    auto* const masks = reinterpret_cast<std::uint32_t*>(windows);
    if (!Cones && tiling.count > 1) mark_rows(w, place, masks);
    simt::sync_block();
    SIMT_NO_UNROLL
    for (int other = 0; other < tiling.count; ++other) {
      if (frame.has_cone[other]) return false;
    }
    int slots_before = 0;
    auto* const lists = reinterpret_cast<std::int32_t*>(of_rows + (floats_of_row - 1) * w.rows);
    if (!Cones && tiling.count > 1 && !list_rows(w, masks, lists, place, slots_before)) return false;

    const int lines = small_window ? least_window * tiling.count : for_windows / OwnTile::stride;
    place.window_slots = w.rows <= lines ? place.slots : lines / tiling.count & ~1;
    place.window += OwnTile::stride * (w.rows <= lines ? slots_before : tile * place.window_slots);
    OwnTile own(of_tiles[tile], place, w.M, w.J);
    OnChipSolve<OwnWorld, OwnTile>(w, own, frame.board).run(problem);
    return true;
  }

  // The start reads these one after another, and each would wait for the card's memory in its turn.
  SIMT_DEVICE void fetch_inputs(const World& w) const {
    const auto fetch = [](const float* start, int floats) {
      for_own<BlockTeam>(divide_up(floats, 16), [&](int piece) { simt::prefetch(start + 16 * piece); });
    };
    fetch(w.J.data, w.rows * w.J.row_stride);
    if (tiling.count == 1) fetch(w.M.data, w.dofs * w.M.row_stride);
    const int first = 8 * BlockTeam::lane();
    if (first < w.rows) simt::prefetch(&w.aref[first]), simt::prefetch(&w.D[first]);
    if (first < w.dofs) simt::prefetch(&w.qacc_smooth[first]), simt::prefetch(&w.warmstart[first]);
  }

  // Sets a bit for each row that is not 0 on the tile. Each 32 rows have a word for each tile.
  SIMT_DEVICE static void mark_rows(const World& w, const TilePlace& place, std::uint32_t* masks) {
    const int lane = simt::Warp::lane();
    SIMT_NO_UNROLL
    for (int first = 0; first < w.rows; first += 32) {
      std::uint32_t mask = 0;
      SIMT_NO_UNROLL
      for (int dof = place.first_dof + lane; dof < place.first_dof + place.dofs; dof += 32) {
        SIMT_UNROLL_16
        for (int k = 0; k < 32; ++k) mask |= (w.J(smaller(first + k, w.rows - 1), dof) != 0 ? 1U : 0U) << k;
      }
      for (int distance = 16; distance > 0; distance /= 2) mask |= simt::Warp::shuffle(mask, lane ^ distance);
      if (lane == 0) masks[first / 32 * most_tiles + simt::Warp::index()] = mask;
    }
  }

  // Returns false if a row is on two tiles. One that is on none goes to the first.
  SIMT_DEVICE bool list_rows(const World& w, const std::uint32_t* masks, std::int32_t* lists, TilePlace& place,
                             int& slots_before) const {
    const int tile = own_warp();
    // −1 past the last row, and most_tiles for a row on two.
    const auto tile_of = [&](int row) {
      int found = 0;
      int count = 0;
      SIMT_NO_UNROLL
      for (int other = 0; other < tiling.count; ++other) {
        if ((masks[row / 32 * most_tiles + other] >> row % 32 & 1) != 0) found = other, ++count;
      }
      return row >= w.rows ? -1 : (count > 1 ? most_tiles : found);
    };
    const int lane = simt::Warp::lane();
    SIMT_NO_UNROLL
    for (int first = 0; first < w.rows; first += 32) {
      const int owner = tile_of(first + lane);
      if (simt::Warp::ballot(owner == most_tiles) != 0) return false;
      slots_before += simt::count_bits(simt::Warp::ballot(owner >= 0 && owner < tile));
    }
    place.rows = lists + slots_before;
    place.slots = 0;
    SIMT_NO_UNROLL
    for (int first = 0; first < w.rows; first += 32) {
      const bool own = tile_of(first + lane) == tile;
      const int slot = WarpTeam::allot_one(own, place.slots);
      if (own) lists[slots_before + slot] = first + lane;
    }
    return true;
  }
};

// Takes the smallest tiles of which `most` hold all trees.
template <bool Cones, int Blocks, int... Larger>
bool launch_smallest(Call& call, const Problem& problem, const Scalars<std::int32_t>& left, int most) {
  using Kernel = ByWarps<Blocks, Cones>;
  const Tiling tiling = tile_trees(call.prepared<ForestTables>().host, Kernel::OwnTile::Factor::most_dofs);
  if (tiling.count > 0 && tiling.count <= most) {
    const std::size_t other = Kernel::bytes_before_room(tiling.count) + sizeof(float) * dof_vectors * problem.dofs;
    const int room = room_for_rows(problem.dofs, other, Kernel::OwnTile::stride + Kernel::floats_of_row);
    const std::int32_t* const order = order_largest_first(call, problem.worlds, problem.rows.nefc);
    call.launch({problem.worlds.count, 32 * tiling.count, other + sizeof(float) * room},
                Kernel{problem, tiling, left, room, call.tunable("on-chip") == 0, order});
    return true;
  }
  if constexpr (sizeof...(Larger) > 0) return launch_smallest<Cones, Larger...>(call, problem, left, most);
  return false;
}

template <bool Cones>
bool launch_tiles(Call& call, const Problem& problem, const Scalars<std::int32_t>& left, int most) {
  return launch_smallest<Cones, 5, 7, 9, 12>(call, problem, left, most);
}

}  // namespace

Worlds solve_by_warps(Call& call, const Problem& problem) {
  const Scalars<std::int32_t> left = call.workspace<std::int32_t>();
  if (!problem.any_newton) return problem.worlds;
  // No row can leave a single tile, so that is tried first.
  const auto launch_one_tile = problem.has_cones() ? launch_tiles<true> : launch_tiles<false>;
  if (!launch_one_tile(call, problem, left, 1) && !launch_tiles<false>(call, problem, left, most_tiles))
    return problem.worlds;
  return {problem.worlds.count, {left.data}};
}

}  // namespace truestep::gpu::solve
