// For factors with dense blocks. The flags in tree_dense say on the device which trees have one.
#include "gpu/cholesky/crout.hpp"
#include "gpu/mass_solve/problem.hpp"
#include "gpu/module/variant.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu::mass_solve {
namespace {

struct Blocks {
  Problem problem;
  Vectors<const float> qU;
  const std::int32_t* trees;

  // Uᵀ.
  [[nodiscard]] SIMT_DEVICE Matrix<const float> lower(int world, int tree) const {
    const Forest& forest = problem.factor.forest;
    const Vector<const float> block = qU[world].from(forest.block_start[tree]);
    return {block.data, block.stride, forest.size(tree) * block.stride};
  }
};

struct ByThread : Blocks {
  SIMT_DEVICE void operator()(int world, int item) const {
    const Forest& forest = problem.factor.forest;
    const int tree = trees[item];
    if (!problem.is_dense(world, tree)) return;
    const int first = forest.tree_start[tree];
    const Vector<const float> y = problem.y[world].from(first);
    const Vector<float> x = problem.x[world].from(first);
    if (!forest.is_diagonal(tree)) return cholesky::substitute_serially(lower(world, tree), y, x, forest.size(tree));
    for (int i = 0; i < forest.size(tree); ++i) x[i] = y[i] * problem.factor.qLDiagInv[world][first + i];
  }
};

// Each unknown, once known, is subtracted from all the others at once.
struct ByBlock : Blocks {
  static constexpr int max_threads = 64;

  SIMT_DEVICE void operator()(int world, int item) const {
    const int tree = trees[item];
    if (!problem.is_dense(world, tree)) return;
    const int first = problem.factor.forest.tree_start[tree];
    const int n = problem.factor.forest.size(tree);
    const int thread = simt::thread_index();
    const Matrix<const float> L = lower(world, tree);
    auto* forward = simt::shared_memory<float>();
    float* backward = forward + n;
    for (int i = thread; i < n; i += simt::block_width()) forward[i] = problem.y[world][first + i];
    simt::sync_block();
    for (int j = 0; j < n; ++j) {
      const float known = forward[j] / L(j, j);
      if (thread == 0) backward[j] = known;
      for (int i = j + 1 + thread; i < n; i += simt::block_width())
        forward[i] = multiply_add(-L(i, j), known, forward[i]);
      simt::sync_block();
    }
    for (int j = n - 1; j >= 0; --j) {
      const float known = backward[j] / L(j, j);
      if (thread == 0) problem.x[world][first + j] = known;
      for (int i = thread; i < j; i += simt::block_width()) backward[i] = multiply_add(-L(j, i), known, backward[i]);
      simt::sync_block();
    }
  }
};

struct Classes {
  TreeList small, medium, large;

  explicit Classes(Call& call) {
    const ForestTables& tables = call.prepared<ForestTables>();
    const auto with_sizes = [&](int above, int most) {
      return tables.list(call, [&](int tree) {
        const int size = tables.host.is_diagonal(tree) ? 1 : tables.host.size(tree);
        return size > above && size <= most;
      });
    };
    small = with_sizes(0, 6);
    medium = with_sizes(6, 40);
    large = with_sizes(40, dense_tree_limit);
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  const auto qU = call.vectors<const float>("qU", !call.has("tree_dense"));
  const auto& [small, medium, large] = call.prepared<Classes>();
  launch_per_item(call, problem.worlds, small.count, ByThread{{problem, qU, small.trees}}, 64);
  for (const auto& [list, width] : {std::pair(medium, 64), std::pair(large, 32)}) {
    launch_block_per_item(call, problem.worlds, list.count, ByBlock{{problem, qU, list.trees}}, width,
                          2 * sizeof(float) * list.largest);
  }
  solve_sparse_trees_by_level(call, problem);
}

const Registration registration{{
    .name = "mass-solve/dense-blocks",
    .summary = "a thread or a block for each dense tree, and level-gather for the sparse ones",
    .claims = deterministic,
    .operands = {{"qU"}, {"x"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::mass_solve
