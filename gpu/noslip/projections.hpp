// The new forces of one block of friction rows, given their residuals. Every lane of a team repeats this.
#pragma once

#include "gpu/noslip/problem.hpp"

namespace truestep::gpu::noslip {

inline constexpr int max_block = max_contact_dim - 1;
inline constexpr auto guard = static_cast<float>(noslip_guard);

// With a `Size` that is Fixed it stays in registers.
template <class Size, int Most>
struct SizedBlock {
  Size size;
  float Q[Most][Most];  // its part of A
  float residual[Most], old[Most], fresh[Most];

  // The gradient with the block's own forces taken out.
  [[nodiscard]] SIMT_DEVICE float linear_term(int i) const {
    float term = residual[i];
    for (int j = 0; j < size; ++j) term = multiply_add(-Q[i][j], old[j], term);
    return term;
  }

  [[nodiscard]] SIMT_DEVICE float cost_change() const {
    float change = 0;
    for (int i = 0; i < size; ++i) {
      float slope = residual[i];
      for (int j = 0; j < size; ++j) slope = multiply_add(Q[i][j] / 2, fresh[j] - old[j], slope);
      change = multiply_add(slope, fresh[i] - old[i], change);
    }
    return change;
  }
};

using Block = SizedBlock<int, max_block>;
using PairBlock = SizedBlock<Fixed<2>, 2>;

SIMT_DEVICE void project_friction_loss(Block& block, float loss) {
  block.fresh[0] = clamped(block.old[0] - block.residual[0] / block.Q[0][0], -loss, loss);
}

// Two opposite edges of a pyramid keep their sum.
SIMT_DEVICE void project_pair(PairBlock& block) {
  const auto& Q = block.Q;
  const float middle = (block.old[0] + block.old[1]) / 2;
  const float curvature = (Q[0][0] + Q[1][1]) - (Q[0][1] + Q[1][0]);
  const float slope = multiply_add(middle, Q[0][0] - Q[1][1], block.linear_term(0) - block.linear_term(1));
  const float y = curvature < static_cast<float>(model_guard) ? 0 : clamped(-slope / curvature, -middle, middle);
  block.fresh[0] = middle + y;
  block.fresh[1] = middle - y;
  if (planted(Fault::slipping_normal)) block.fresh[0] *= 1.0001F;
}

// P = E Q E + λ·1 = L D Lᵀ, with D on the diagonal of L.
class ScaledBlock {
 public:
  // Returns false if P counts as singular: by its determinant up to 3 rows, and by its pivots above.
  SIMT_DEVICE bool factor(const Block& block, const Vector<const float>& mu, float multiplier) {
    size_ = block.size;
    float determinant = 1;
    for (int j = 0; j < size_; ++j) {
      for (int i = j; i < size_; ++i) {
        float rest = multiply_add(block.Q[i][j], mu[i] * mu[j], i == j ? multiplier : 0.0F);
        for (int k = 0; k < j; ++k) rest = multiply_add(-L_[i][k], L_[j][k] * L_[k][k], rest);
        L_[i][j] = i == j ? rest : rest / L_[j][j];
      }
      if (L_[j][j] < (size_ > 3 ? guard : 0)) return false;
      determinant *= L_[j][j];
    }
    return size_ > 3 || determinant >= guard;
  }

  SIMT_DEVICE void solve(float* x) const {
    for (int i = 0; i < size_; ++i) {
      for (int k = 0; k < i; ++k) x[i] = multiply_add(-L_[i][k], x[k], x[i]);
    }
    for (int i = size_ - 1; i >= 0; --i) {
      x[i] /= L_[i][i];
      for (int k = i + 1; k < size_; ++k) x[i] = multiply_add(-L_[k][i], x[k], x[i]);
    }
  }

 private:
  float L_[max_block][max_block];
  int size_;
};

// The friction of an elliptic contact, by Newton's method on the multiplier of Σ (x / μ)² ≤ normal².
SIMT_OUTLINE void project_ellipse(Block& block, const Vector<const float>& mu, float normal, bool relative) {
  for (int i = 0; i < block.size; ++i) block.fresh[i] = 0;
  if (normal < static_cast<float>(model_guard)) return;
  float w[max_block];
  float solved[max_block];
  float multiplier = 0;
  float squares = 0;
  bool on_rim = false;
  for (int step = 0; step < noslip_multiplier_steps; ++step) {
    ScaledBlock P;
    if (!P.factor(block, mu, multiplier)) return;
    for (int i = 0; i < block.size; ++i) w[i] = -mu[i] * block.linear_term(i);
    P.solve(w);
    squares = dot(Vector<float>{w}, Vector<float>{w}, block.size);
    const float excess = multiply_add(-normal, normal, squares);
    on_rim = on_rim || (relative && excess > 0);
    if (relative ? excess <= static_cast<float>(noslip_tolerance_32) * normal * normal : excess < guard) break;
    for (int i = 0; i < block.size; ++i) solved[i] = w[i];
    P.solve(solved);
    const float slope = dot(Vector<float>{w}, Vector<float>{solved}, block.size);
    const float increase =
        relative ? squares / slope * ((simt::sqrt(squares) - normal) / normal) : excess / (2 * slope);
    if (relative ? !(multiplier + increase > multiplier && increase < 1e38F) : increase < guard) break;
    multiplier += increase;
    on_rim = true;
  }
  // A pivot that is only rounding noise ends the iteration at once, far outside the cone. That block is singular.
  if (!on_rim && squares > multiply_add(4 * normal, normal, guard)) return;
  const float shrink = on_rim ? normal / simt::sqrt(at_least(squares, static_cast<float>(model_guard))) : 1;
  for (int i = 0; i < block.size; ++i) block.fresh[i] = mu[i] * w[i] * shrink;
}

}  // namespace truestep::gpu::noslip
