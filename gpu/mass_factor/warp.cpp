// The serial elimination, with the entries that each dof changes dealt to the lanes of a warp.
#include "gpu/common/staging.hpp"
#include "gpu/common/triangle.hpp"
#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_factor {
namespace {

// A dof of depth d changes the first d(d + 1) / 2 of these: a position in the row of its ancestor at the depth `up`.
struct alignas(8) Change {
  std::int32_t up, position;
};

struct WarpTables {
  const Change* changes;
  const std::int32_t* row_of_column;  // for each slot: where that dof's row starts, counted within its tree

  explicit WarpTables(Call& call) {
    const Forest& forest = call.prepared<ForestTables>().host;
    std::vector<Change> all;
    std::vector<std::int32_t> rows;
    for (int dof = 0, up = 0; dof < forest.dofs; ++dof) {
      for (; up < forest.depth(dof); ++up) {
        for (int position = 0; position <= up; ++position) all.push_back({up, position});
      }
      for (int slot = forest.row_start[dof]; slot <= forest.diagonal(dof); ++slot)
        rows.push_back(forest.row_start[forest.column[slot]] -
                       forest.row_start[forest.tree_start[forest.tree_of[dof]]]);
    }
    changes = call.table(all);
    row_of_column = call.table(rows);
  }
};

template <bool OnChip>
struct ByWarp {
  static constexpr int max_threads = 32;
  Problem problem;
  WarpTables tables;

  SIMT_DEVICE void operator()(int world, int tree) const {
    const Forest& forest = problem.forest;
    const int lane = simt::Warp::lane();
    const int first = forest.tree_start[tree];
    const int end = forest.tree_start[tree + 1];
    const int base = forest.row_start[first];
    const int entries = forest.row_start[end] - base;
    const Vector<float> qLD = problem.qLD[world].from(base);
    const Vector<float> F = OnChip ? Vector<float>{simt::shared_memory<float>()} : qLD;
    copy_by_warp(problem.M[world].from(base), F, entries);

    // A row stays unscaled until all are eliminated, so that one barrier for each is enough.
    for (int i = end - 1, next = entries; i > first; --i) {
      const int row = forest.row_start[i] - base;
      const int depth = next - row - 1;
      next = row;
      simt::Warp::sync();
      const float reciprocal = 1 / F[row + depth];
      SIMT_NO_UNROLL
      for (int k = lane; k < triangle_size(depth); k += 32) {
        const Change change = tables.changes[k];
        float& entry = F[tables.row_of_column[base + row + change.up] + change.position];
        entry = multiply_add(-(F[row + change.up] * reciprocal), F[row + change.position], entry);
      }
    }
    simt::Warp::sync();

    bool broke = false;
    for (int i = first + lane; i < end; i += 32) {
      const int diagonal = forest.diagonal(i) - base;
      const float reciprocal = problem.qLDiagInv[world][i] = 1 / F[diagonal];
      broke = broke || problem.is_bad_pivot(world, i, F[diagonal]);
      for (int slot = forest.row_start[i] - base; slot < diagonal; ++slot) F[slot] *= reciprocal;
    }
    broke = simt::Warp::ballot(broke) != 0;
    if (lane == 0) problem.report(world, tree, false, broke);
    simt::Warp::sync();
    if (OnChip) copy_by_warp(F, qLD, entries);
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  const auto launch = [&](const auto& body, int floats) {
    launch_block_per_item(call, problem.worlds, problem.forest.trees, body, 32, sizeof(float) * floats);
  };
  const int room = call.tunable("on-chip") != 0 ? room_for_a_tree(call.prepared<ForestTables>().host) : 0;
  const WarpTables& tables = call.prepared<WarpTables>();
  room > 0 ? launch(ByWarp<true>{problem, tables}, room) : launch(ByWarp<false>{problem, tables}, 0);
}

const Registration registration{{
    .name = "mass-factor/warp",
    .summary = "a warp for each tree eliminates dof after dof in shared memory",
    .claims = deterministic,
    .operands = {{"qLD"}, {"qLDiagInv"}, {"breakdown"}},
    .tunables = {{"on-chip", 1, 0, 1}},
    .twins = {{"mass-factor/serial"}, {"mass-factor/warp:on-chip=0"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_factor
