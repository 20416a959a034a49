#include <algorithm>
#include <bit>
#include <optional>

#include "gpu/mass_factor/gather.hpp"

namespace truestep::gpu::mass_factor {
namespace {

struct GatherTables {
  const std::int32_t* first_level;  // of each tree
  Levels levels;
  int width = 32;
  std::optional<TreeList> trees;

  // The width follows from the model alone, so a tree gets the same bits whichever others are factored with it.
  explicit GatherTables(Call& call) {
    const Forest& forest = call.prepared<ForestTables>().host;
    std::vector<std::int32_t> firsts;
    std::vector<std::int32_t> start;
    std::vector<std::int32_t> dofs;
    for (int tree = 0; tree < forest.trees; ++tree) {
      firsts.push_back(static_cast<int>(start.size()));
      append_levels(forest, forest.tree_start[tree], forest.tree_start[tree + 1], start, dofs);
      const unsigned mean = divide_up(forest.entries(tree), static_cast<int>(start.size()) - firsts.back());
      width = std::clamp(static_cast<int>(std::bit_ceil(mean)), width, 256);
    }
    firsts.push_back(static_cast<int>(start.size()));
    start.push_back(forest.dofs);
    first_level = call.table(firsts);
    levels = {firsts.back(), call.table(start), call.table(dofs)};
  }
};

struct Gather {
  static constexpr int max_threads = 256;
  Problem problem;
  const std::int32_t *trees, *first_level;
  Levels levels;
  bool narrow_path;

  SIMT_DEVICE void operator()(int world, int item) const {
    const int tree = trees[item];
    if (problem.is_asleep(world, tree)) return;
    const int thread = simt::thread_index();
    if (thread == 0) problem.report(world, tree, false, false);

    for (int depth = first_level[tree + 1] - first_level[tree] - 1; depth >= 0; --depth) {
      const int level = first_level[tree] + depth;
      const std::int32_t* dofs = levels.dofs + levels.start[level];
      const int entries = (levels.start[level + 1] - levels.start[level]) * (depth + 1);
      if (narrow_path && entries <= simt::block_width() / 32) {
        const int entry = simt::Warp::index();
        if (entry < entries) gather<WarpTeam>(world, dofs[entry / (depth + 1)], depth, entry % (depth + 1));
      } else {
        for (int entry = thread; entry < entries; entry += simt::block_width()) {
          gather<Solo>(world, dofs[entry / (depth + 1)], depth, entry % (depth + 1));
        }
      }
      simt::sync_block();
    }
    scale_rows(world, tree);
  }

  // Position e of row i. The rows below are final, but not yet scaled.
  template <class Team>
  SIMT_DEVICE void gather(int world, int i, int depth, int e) const {
    const Forest& forest = problem.forest;
    const Vector<float> G = problem.qLD[world];
    const Vector<float> inverse = problem.qLDiagInv[world];
    const bool cut_short = Team::width() > 1 && planted(Fault::lost_descendant);
    const int end = cut_short ? smaller(forest.subtree_end[i], i + 33) : forest.subtree_end[i];
    float partial = 0;
    for (int k = i + 1 + Team::lane(); k < end; k += Team::width()) {
      const int row = forest.row_start[k];
      partial = multiply_add(-G[row + depth] * inverse[k], G[row + e], partial);
    }
    const float entry = problem.M[world][forest.row_start[i] + e] + Team::sum(partial);
    if (Team::lane() != 0) return;
    G[forest.row_start[i] + e] = entry;
    if (e == depth) inverse[i] = 1 / entry;
  }

  // A warp for each row.
  SIMT_DEVICE void scale_rows(int world, int tree) const {
    const Forest& forest = problem.forest;
    const Vector<float> F = problem.qLD[world];
    for (int i = forest.tree_start[tree] + simt::Warp::index(); i < forest.tree_start[tree + 1];
         i += simt::block_width() / 32) {
      for (int slot = forest.row_start[i] + simt::Warp::lane(); slot < forest.diagonal(i); slot += 32)
        F[slot] *= problem.qLDiagInv[world][i];
      if (simt::Warp::lane() == 0 && problem.is_bad_pivot(world, i, F[forest.diagonal(i)]))
        problem.report(world, tree, false, true);
    }
  }
};

// For a fault.
struct KeepFlags {
  Vectors<const std::int32_t> flags;
  Vectors<std::int32_t> kept;

  SIMT_DEVICE void operator()(int world, int tree) const { kept[world][tree] = flags[world][tree]; }
};

void enqueue(Call& call) {
  Problem problem(call);
  if (call.planted(Fault::flags_of_capture) && call.has("tree_awake")) {
    const auto kept = call.workspace<std::int32_t>(problem.forest.trees);
    if (!call.is_captured()) launch_per_item(call, problem.worlds, kept.size, KeepFlags{problem.tree_awake, kept});
    problem.tree_awake = {kept.data, kept.world_stride, kept.size};
  }
  factor_by_gathering(call, problem, 0);
}

const Registration registration{{
    .name = "mass-factor/fused-gather",
    .summary = "one launch with a block for each tree; each entry gathers from its descendants",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"tree_awake"}, kept("qLD"), kept("qLDiagInv"), kept("breakdown")},
    .tunables = gather_tunables(),
    .twins = {{.variant = "mass-factor/fused-gather:width=96", .given = "narrow=0"}},
    .float32 = enqueue,
}};

}  // namespace

void factor_by_gathering(Call& call, const Problem& problem, int dense_limit) {
  const ForestTables& forest = call.prepared<ForestTables>();
  auto& tables = call.prepared<GatherTables>();
  if (!tables.trees) tables.trees = forest.list(call, [&](int tree) { return forest.host.size(tree) > dense_limit; });
  launch_block_per_item(
      call, problem.worlds, tables.trees->count,
      Gather{problem, tables.trees->trees, tables.first_level, tables.levels, call.tunable("narrow") != 0},
      call.tunable("width") != 0 ? call.tunable("width") : tables.width);
}

}  // namespace truestep::gpu::mass_factor
