// Keeps L between calls, and updates or downdates it for each row that flipped.
#include "gpu/cholesky/crout.hpp"
#include "gpu/cholesky/problem.hpp"
#include "gpu/common/flips.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

// L Lᵀ += sign·v vᵀ. Returns false, leaving L half changed, if a pivot falls under its floor.
SIMT_DEVICE bool change_by_rank_one(const Matrix<float>& L, const Vector<float>& v, float sign,
                                    const Matrix<const float>& H, int n) {
  for (int k = 0; k < n; ++k) {
    if (v[k] == 0) continue;
    const float pivot = multiply_add(sign * v[k], v[k], L(k, k) * L(k, k));
    if (is_bad_pivot(pivot, pivot_floor(H(k, k)))) return false;
    const float root = simt::sqrt(pivot);
    const float c = root / L(k, k);
    const float s = v[k] / L(k, k);
    const float reciprocal = 1 / c;
    L(k, k) = root;
    for (int i = k + 1; i < n; ++i) {
      const float old = L(i, k);
      L(i, k) = multiply_add(sign * s, v[i], old) * reciprocal;
      // The two forms are equal. The second is the stable one for a downdate, but when a stiff row is added it
      // cancels and loses a factor of c.
      v[i] = sign > 0 ? multiply_add(-s, old, v[i]) * reciprocal : multiply_add(-s, L(i, k), c * v[i]);
    }
  }
  return true;
}

struct RankOne {
  static constexpr int max_threads = 32;
  Problem<float> problem;
  Rows rows;
  FlipLog log;
  Vectors<float> churn, scratch;
  Scalars<std::int32_t> changes, rebuilt;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const Matrix<float> L = problem.L[world];
    const bool rebuild = !update(world);
    bool broke = false;
    if (rebuild) {
      copy_lower(problem.H[world], L, problem.n, 0, 1);
      broke = factor_serially(L, problem.n);
      if (broke) log.forget(world);
      changes[world] = 0;
      for (int dof = 0; dof < problem.n; ++dof) churn[world][dof] = 0;
    }
    rebuilt[world] = rebuild ? 1 : 0;
    problem.breakdown[world] = broke ? 1 : 0;
    substitute_serially(L, problem.b[world], problem.x[world], problem.n);
  }

  // Returns whether L is now the factor of H.
  [[nodiscard]] SIMT_DEVICE bool update(int world) const {
    const int flips = log.advance(world, rows);
    if (flips == FlipLog::unknown) return false;
    changes[world] += flips;
    if (changes[world] > rank_one_limit) return false;

    const WorldRows own = rows[world];
    const Vector<float> v = scratch[world];
    for (int flip = 0; flip < flips; ++flip) {
      const int row = log.flipped(world)[flip];
      const float scale = simt::sqrt(own.D[row]);
      for (int dof = 0; dof < problem.n; ++dof) {
        v[dof] = scale * own.J(row, dof);
        churn[world][dof] = multiply_add(v[dof], v[dof], churn[world][dof]);
        if (!churn_is_tolerable(churn[world][dof], problem.H[world](dof, dof))) return false;
      }
      if (!change_by_rank_one(problem.L[world], v, flip_sign(own, row), problem.H[world], problem.n)) return false;
    }
    return true;
  }
};

void enqueue(Call& call) {
  const Problem<float> problem(call);
  const Rows rows(call, Call::optional);
  call.launch(
      thread_per_world(problem.worlds, RankOne::max_threads),
      RankOne{problem, rows, FlipLog(call, rows), call.workspace<float>(problem.n), call.workspace<float>(problem.n),
              call.workspace<std::int32_t>(), call.scalars<std::int32_t>("rebuilt")});
}

const Registration registration{{
    .name = "cholesky/rank-one",
    .summary = "one thread for each world keeps L and changes it by rank one for each flipped row",
    .claims = deterministic | TRUESTEP_STATEFUL,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER, TRUESTEP_KEPT}, {"x"}, {"breakdown"}, {"rebuilt"}},
    .twins = {{.variant = "cholesky/serial", .where = "rebuilt"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
