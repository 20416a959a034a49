// A warp for each tree substitutes in shared memory. Each unknown, once it is known, goes to all that need it at once.
#include "gpu/common/staging.hpp"
#include "gpu/mass_solve/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_solve {
namespace {

template <bool OnChip>
struct ByWarp {
  static constexpr int max_threads = 32;
  Problem problem;
  int room;  // for the factor, before x

  SIMT_DEVICE void operator()(int world, int tree) const {
    const Forest& forest = problem.factor.forest;
    const int lane = simt::Warp::lane();
    const int first = forest.tree_start[tree];
    const int size = forest.size(tree);
    const std::int32_t* const row_start = forest.row_start + first;
    const int base = row_start[0];
    const std::int32_t* const column = forest.column + base;
    auto* const shared = simt::shared_memory<float>();
    const Vector<float> x{shared + room};
    const Vector<const float> qLD = problem.factor.qLD[world].from(base);
    const Vector<const float> L = OnChip ? Vector<const float>{shared} : qLD;
    copy_by_warp(problem.y[world].from(first), x, size);
    if (OnChip) copy_by_warp(qLD, {shared}, row_start[size] - base);

    int deepest = 0;
    for (int i = size - 1, next = row_start[size] - base; i > 0; --i) {
      const int row = row_start[i] - base;
      deepest = next - row - 1 > deepest ? next - row - 1 : deepest;
      simt::Warp::sync();
      SIMT_NO_UNROLL
      for (int slot = row + lane; slot < next - 1; slot += 32) {
        float& above = x[column[slot] - first];
        above = multiply_add(-L[slot], x[i], above);
      }
      next = row;
    }
    simt::Warp::sync();

    // A dof's ancestors come before it, so 32 dofs at a time are finished, depth by depth.
    for (int i = lane; i - lane < size; i += 32) {
      const int row = i < size ? row_start[i] - base : 0;
      const int depth = i < size ? row_start[i + 1] - base - row - 1 : -1;
      float rest = i < size ? x[i] * problem.factor.qLDiagInv[world][first + i] : 0;
      for (int level = 0; level <= deepest; ++level) {
        if (level == depth) x[i] = rest;
        simt::Warp::sync();
        if (level < depth) rest = multiply_add(-L[row + level], x[column[row + level] - first], rest);
      }
      if (i < size) problem.x[world][first + i] = rest;
    }
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  const Forest& forest = call.prepared<ForestTables>().host;
  const int room = call.tunable("on-chip") != 0 ? room_for_a_tree(forest) : 0;
  const auto launch = [&](const auto& body) {
    launch_block_per_item(call, problem.worlds, forest.trees, body, 32, sizeof(float) * (room + forest.dofs));
  };
  room > 0 ? launch(ByWarp<true>{problem, room}) : launch(ByWarp<false>{problem, 0});
}

const Registration registration{{
    .name = "mass-solve/warp",
    .summary = "a warp for each tree substitutes in shared memory, with a lane for each entry of a row or a depth",
    .claims = deterministic,
    .operands = {{"x"}},
    .tunables = {{"on-chip", 1, 0, 1}},
    .twins = {{"mass-solve/warp:on-chip=0"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_solve
