// A = J M⁻¹ Jᵀ and b = J a₀ − aref. Both triangles are computed, so A is symmetric only to rounding.
#include "gpu/common/jacobian.hpp"
#include "gpu/mass_solve/factor.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::dual_build {
namespace {

struct Problem {
  Worlds worlds;
  mass_solve::Factor factor;
  Scalars<const std::int32_t> nefc;
  Matrices<const float> J;
  Vectors<const float> aref, qacc_smooth;
  Matrices<float> A;
  Vectors<float> b;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        factor(call),
        nefc(call.scalars<const std::int32_t>("nefc")),
        J(call.matrices<const float>("efc_J")),
        aref(call.vectors<const float>("efc_aref")),
        qacc_smooth(call.vectors<const float>("qacc_smooth")),
        A(call.matrices<float>("efc_A")),
        b(call.vectors<float>("efc_b")) {}

  // x = M⁻¹ J[row]ᵀ.
  SIMT_DEVICE void solve_row(int world, int row, const Vector<float>& x, bool skip_zero) const {
    const Forest& forest = factor.forest;
    for (int tree = 0; tree < forest.trees; ++tree) {
      bool moves = !skip_zero;
      for (int dof = forest.tree_start[tree]; dof < forest.tree_start[tree + 1]; ++dof) {
        x[dof] = J[world](row, dof);
        moves = moves || x[dof] != 0;
      }
      if (moves) factor[world].solve_tree(x, tree);
    }
  }

  SIMT_DEVICE void build_entry(int world, int row, int column, const Vector<float>& x) const {
    A[world](row, column) = dot(J[world].row(column), x, J.columns);
  }

  SIMT_DEVICE void build_bias(int world, int row) const {
    b[world][row] = dot(J[world].row(row), qacc_smooth[world], J.columns, -aref[world][row]);
  }
};

struct Serial {
  Problem problem;
  Vectors<float> scratch;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const int rows = problem.nefc[world];
    for (int row = 0; row < rows; ++row) {
      problem.solve_row(world, row, scratch[world], false);
      for (int column = 0; column < rows; ++column) problem.build_entry(world, row, column, scratch[world]);
      problem.build_bias(world, row);
    }
  }
};

struct SolveRows {
  Problem problem;
  Matrices<float> solved;
  bool skip_zero;

  SIMT_DEVICE void operator()(int world, int row) const {
    if (row < problem.nefc[world]) problem.solve_row(world, row, solved[world].row(row), skip_zero);
  }
};

struct BuildEntries {
  Problem problem;
  Matrices<float> solved;

  SIMT_DEVICE void operator()(int world, int item) const {
    const int row = item / solved.rows;
    const int column = item % solved.rows;
    if (row < problem.nefc[world] && column < problem.nefc[world])
      problem.build_entry(world, row, column, solved[world].row(row));
  }
};

struct BuildBias {
  Problem problem;

  SIMT_DEVICE void operator()(int world, int row) const {
    if (row < problem.nefc[world]) problem.build_bias(world, row);
  }
};

// With packed rows, A stays the product of J and these.
struct SolvePackedRows {
  static constexpr int max_threads = 64;
  Problem problem;
  Jacobians J;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    for_own<BlockTeam>(problem.nefc[world], [&](int row) {
      const Vector<float> x = problem.A[world].row(row);
      float bias = -problem.aref[world][row];
      J[world].spans_of(row).for_both([&](const Span& span, int place) {
        for (int k = 0; k < span.count; ++k) {
          const float entry = x[place + k] = J[world].values(row, place + k);
          bias = multiply_add(entry, problem.qacc_smooth[world][span.first + k], bias);
        }
        problem.factor[world].solve_tree(x.from(place - span.first), problem.factor.forest.tree_of[span.first]);
      });
      problem.b[world][row] = bias;
    });
  }
};

void enqueue_serial(Call& call) {
  const Problem problem(call);
  launch_per_item(call, problem.worlds, 1, Serial{problem, call.workspace<float>(problem.J.columns)}, 32);
}

template <bool SkipZero>
void enqueue_parallel(Call& call) {
  const Problem problem(call);
  if (const Jacobians J(call); J.is_packed())
    return launch_block_per_item(call, problem.worlds, 1, SolvePackedRows{problem, J}, SolvePackedRows::max_threads);
  const int rows = problem.J.rows;
  const auto solved = call.workspace<float>(rows, problem.J.columns);
  launch_per_item(call, problem.worlds, rows, SolveRows{problem, solved, SkipZero});
  launch_per_item(call, problem.worlds, rows * rows, BuildEntries{problem, solved});
  launch_per_item(call, problem.worlds, rows, BuildBias{problem});
}

const Registration serial{{
    .name = "dual-build/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = {{"efc_A"}, {"efc_b"}},
    .float32 = enqueue_serial,
}};

const Registration parallel{{
    .name = "dual-build/parallel",
    .summary = "a thread for each row solves with M; then a thread for each entry",
    .claims = deterministic,
    .operands = {{"efc_A"}, {"efc_b"}},
    .twins = {{"dual-build/serial"}},
    .float32 = enqueue_parallel<false>,
}};

const Registration skip_zero{{
    .name = "dual-build/skip-zero",
    .summary = "parallel, but a row solves only the trees that it moves",
    .claims = deterministic,
    .operands = {{"efc_A"}, {"efc_b"}, packable_rows()},
    .twins = {{"dual-build/parallel"}},
    .float32 = enqueue_parallel<true>,
}};

}  // namespace
}  // namespace truestep::gpu::dual_build
