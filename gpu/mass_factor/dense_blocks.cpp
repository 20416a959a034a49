// Small trees as dense blocks, alone or beside the sparse factors of large ones.
#include <optional>

#include "gpu/cholesky/crout.hpp"
#include "gpu/mass_factor/gather.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu::mass_factor {
namespace {

constexpr int small_tree = 6;

// The lower triangle of a tree's M, with its zeros.
template <class Team>
SIMT_DEVICE void expand(const Problem& problem, int world, int tree, const Matrix<float>& A) {
  const Forest& forest = problem.forest;
  const int first = forest.tree_start[tree];
  for (int i = Team::lane(); i < forest.size(tree); i += Team::width()) {
    for (int j = 0; j < i; ++j) A(i, j) = 0;
    for (int slot = forest.row_start[first + i]; slot < forest.row_start[first + i + 1]; ++slot) {
      A(i, forest.column[slot] - first) = problem.M[world][slot];
    }
  }
}

// Uᵀ.
SIMT_DEVICE Matrix<float> block_of(const Problem& problem, int world, int tree) {
  const Vector<float> block = problem.qU[world].from(problem.forest.block_start[tree]);
  return {block.data, block.stride, problem.forest.size(tree) * block.stride};
}

struct ByThread {
  Problem problem;
  const std::int32_t* trees;

  SIMT_DEVICE void operator()(int world, int item) const {
    const Forest& forest = problem.forest;
    const int tree = trees[item];
    if (problem.is_asleep(world, tree)) return;
    bool broke = false;
    if (forest.is_diagonal(tree)) {
      for (int dof = forest.tree_start[tree]; dof < forest.tree_start[tree + 1]; ++dof) {
        const float pivot = problem.M[world][forest.diagonal(dof)];
        broke = broke || problem.is_bad_pivot(world, dof, pivot);
        problem.qLDiagInv[world][dof] = 1 / pivot;
      }
    } else {
      const Matrix<float> L = block_of(problem, world, tree);
      expand<Solo>(problem, world, tree, L);
      broke = cholesky::factor_serially(L, forest.size(tree));
    }
    problem.report(world, tree, true, broke);
  }
};

struct ByWarp {
  static constexpr int max_threads = 32;
  Problem problem;
  const std::int32_t* trees;

  SIMT_DEVICE void operator()(int world, int item) const {
    const int tree = trees[item];
    if (problem.is_asleep(world, tree)) return;
    const int n = problem.forest.size(tree);
    const int lane = simt::Warp::lane();
    const Matrix<float> A{simt::shared_memory<float>(), n | 1};
    expand<WarpTeam>(problem, world, tree, A);
    simt::Warp::sync();

    const Matrix<float> L = block_of(problem, world, tree);
    bool broke = false;
    for (int j = 0; j < n; ++j) {
      if (lane == 0) {
        A(j, j) = cholesky::diagonal_root(A, j, broke);
        L(j, j) = A(j, j);
      }
      simt::Warp::sync();
      const float reciprocal = 1 / A(j, j);
      for (int i = j + 1 + lane; i < n; i += 32) {
        cholesky::finish_entry(A, i, j, reciprocal);
        L(i, j) = A(i, j);
      }
      simt::Warp::sync();
    }
    if (lane == 0) problem.report(world, tree, true, broke);
  }
};

struct DenseTables {
  std::optional<TreeList> by_thread, by_warp;

  explicit DenseTables(Call& /*call*/) {}
};

void factor_blocks(Call& call, const Problem& problem, int dense_limit) {
  const ForestTables& tables = call.prepared<ForestTables>();
  const Forest& forest = tables.host;
  auto& [by_thread, by_warp] = call.prepared<DenseTables>();
  if (!by_thread) {
    const auto is_small = [&](int tree) { return forest.is_diagonal(tree) || forest.size(tree) <= small_tree; };
    by_thread = tables.list(call, [&](int tree) { return forest.size(tree) <= dense_limit && is_small(tree); });
    by_warp = tables.list(call, [&](int tree) { return forest.size(tree) <= dense_limit && !is_small(tree); });
  }
  launch_per_item(call, problem.worlds, by_thread->count, ByThread{problem, by_thread->trees}, 64);
  launch_block_per_item(call, problem.worlds, by_warp->count, ByWarp{problem, by_warp->trees}, ByWarp::max_threads,
                        sizeof(float) * by_warp->largest * (by_warp->largest | 1));
}

void enqueue_dense(Call& call) {
  const Forest& forest = call.prepared<ForestTables>().host;
  for (int tree = 0; tree < forest.trees; ++tree) {
    if (forest.size(tree) <= dense_tree_limit) continue;
    Call::decline("takes trees of up to " + std::to_string(dense_tree_limit) + " dofs, and one has " +
                  std::to_string(forest.size(tree)));
  }
  factor_blocks(call, Problem(call), dense_tree_limit);
}

void enqueue_mixed(Call& call) {
  const Problem problem(call);
  factor_blocks(call, problem, call.tunable("dense-limit"));
  factor_by_gathering(call, problem, call.tunable("dense-limit"));
}

std::vector<Tunable> mixed_tunables() {
  std::vector<Tunable> tunables = gather_tunables();
  tunables.push_back({"dense-limit", dense_tree_limit, 0, dense_tree_limit});
  return tunables;
}

const Registration dense_blocks{{
    .name = "mass-factor/dense-blocks",
    .summary = "each tree of up to 64 dofs as a dense block: by one thread up to 6 dofs, or else by a warp",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"tree_awake"},
                 kept("qU", TRUESTEP_PARTIAL),
                 kept("qLDiagInv", TRUESTEP_PARTIAL),
                 kept("tree_dense"),
                 kept("breakdown")},
    .float32 = enqueue_dense,
}};

const Registration mixed{{
    .name = "mass-factor/mixed",
    .summary = "dense-blocks for each tree up to a size, and fused-gather above it",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"tree_awake"},
                 kept("qU", TRUESTEP_PARTIAL),
                 kept("qLD", TRUESTEP_PARTIAL),
                 kept("qLDiagInv", TRUESTEP_PARTIAL),
                 kept("tree_dense"),
                 kept("breakdown")},
    .tunables = mixed_tunables(),
    .twins = {{"mass-factor/dense-blocks", "qU qLDiagInv"}, {"mass-factor/fused-gather", "qLD qLDiagInv"}},
    .float32 = enqueue_mixed,
}};

}  // namespace
}  // namespace truestep::gpu::mass_factor
