// Updates or downdates a factor for each row that has flipped, by one thread.
#pragma once

#include "gpu/cholesky/crout.hpp"
#include "gpu/common/flips.hpp"

namespace truestep::gpu::cholesky {

// L Lᵀ += sign·v vᵀ. Returns false, leaving L half changed, if a pivot falls under its floor.
template <class Size>
SIMT_DEVICE bool change_by_rank_one(const Matrix<float>& L, const Vector<float>& v, float sign,
                                    const Vector<const float>& diagonal, Size n) {
  for (int k = 0; k < n; ++k) {
    if (v[k] == 0) continue;
    const float pivot = multiply_add(sign * v[k], v[k], L(k, k) * L(k, k));
    if (is_bad_pivot(pivot, pivot_floor(diagonal[k]))) return false;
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

class RankOneUpdates {
 public:
  RankOneUpdates(Call& call, const Rows& rows, int n, const Scalars<std::int32_t>& primed)
      : log(call, rows, primed),
        churn_(call.workspace<float>(n)),
        scratch_(call.workspace<float>(n)),
        changes_(call.workspace<std::int32_t>()) {}

  // Takes what FlipLog::advance returned, and the diagonal of the new H. Returns whether L is now the factor of H.
  template <class Size>
  [[nodiscard]] SIMT_DEVICE bool apply(int world, int flips, const WorldRows& rows, const Matrix<float>& L,
                                       const Vector<const float>& diagonal, Size n) const {
    if (flips == FlipLog::unknown) return false;
    changes_[world] += flips;
    if (changes_[world] > rank_one_limit) return false;

    const Vector<float> v = scratch_[world];
    const Vector<float> churn = churn_[world];
    for (int flip = 0; flip < flips; ++flip) {
      const int row = log.flipped(world)[flip];
      const float scale = simt::sqrt(rows.D[row]);
      for (int dof = 0; dof < n; ++dof) {
        v[dof] = scale * rows.J(row, dof);
        churn[dof] = multiply_add(v[dof], v[dof], churn[dof]);
        if (!churn_is_tolerable(churn[dof], diagonal[dof])) return false;
      }
      if (!change_by_rank_one(L, v, flip_sign(rows, row), diagonal, n)) return false;
    }
    return true;
  }

  // L holds H. Returns whether the factorisation broke down.
  template <class Size>
  [[nodiscard]] SIMT_DEVICE bool factor_afresh(int world, const Matrix<float>& L, Size n) const {
    const bool broke = factor_serially(L, n);
    if (broke) log.forget(world);
    changes_[world] = 0;
    for (int dof = 0; dof < n; ++dof) churn_[world][dof] = 0;
    return broke;
  }

  FlipLog log;

 private:
  Vectors<float> churn_, scratch_;
  Scalars<std::int32_t> changes_;
};

}  // namespace truestep::gpu::cholesky
