#include "reference/cholesky_bound.hpp"

#include "reference/islands.hpp"

namespace truestep::reference {
namespace {

// Column j, counted from 0, solves H[i, j] = Σ_{k ≤ j} L[i, k]·L[j, k] for its last term. In any order each term is
// rounded at most j + 2 times, a reciprocal or the diagonal's square root included. A root-free kernel forms a term
// as W[i, k]·(W[j, k]·(1 / pivot)) and shows L as W / √pivot, which costs up to four more.
Index column_roundings(Index j) { return j + 6; }

// With r = (1 + δ)/√pivot and |δ| ≤ 4u, L[i, j]·L[j, j] is (sum·r)·(pivot·r). That is the sum within 10u, in place of
// the 6u above. In another order, any of the n columns may come last.
Index column_roundings(Index j, Index n, Liberties liberties) {
  return column_roundings(liberties.any_order ? n - 1 : j) + (liberties.reciprocal_root ? 4 : 0);
}

// A rank-one change turns (L[i, k], v[i]) by one plane rotation for each column k, to within γ(12) of the pair's
// length: 8 roundings in the coefficients and their use, times √2. That holds for an update in its orthogonal form and
// for a downdate in its mixed form. Entry (i, j ≤ i) of L Lᵀ ± v vᵀ meets j + 1 rotations from each side, and
// v = √D·J brings 4 roundings of its own.
Index rank_one_roundings(Index j) { return 24 * (j + 1) + 4; }

// Fills both triangles from entry(i, j), j ≤ i.
template <class Entry>
Matrix<Wide> symmetric(Index n, const Entry& entry) {
  Matrix<Wide> A(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) A(i, j) = A(j, i) = entry(i, j);
  }
  return A;
}

// Each product may underflow, and so may a quotient, whose error comes back times the divisor.
Wide underflow(Index terms, Wide diagonal, const Rounding& rounding) {
  return static_cast<Wide>(terms) * (1 + diagonal) * rounding.underflow;
}

// Scaled to a unit diagonal, the computed factor is the exact one of a matrix within γ / (1 − γ) of H in every entry,
// and so within n times that in norm.
Wide scaled_perturbation(Index n, const Rounding& rounding) {
  const Wide gamma = rounding.gamma(column_roundings(n - 1));
  return static_cast<Wide>(n) * gamma / (1 - gamma);
}

// Whether every eigenvalue of H, scaled to a unit diagonal, exceeds `least`.
bool eigenvalues_exceed(const Matrix<Wide>& H, Wide least) {
  Matrix<Wide> shifted = H;
  shifted.diagonal() *= 1 - least;
  return factor(shifted).has_value();
}

// Another order fills in other entries, but never one between unknowns that no chain of entries of H joins.
Matrix<Wide> within_blocks(const Matrix<Wide>& H, const Matrix<Wide>& magnitude) {
  const auto n = static_cast<int>(H.rows());
  Islands blocks(n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) {
      if (H(i, j) != 0) blocks.join(i, j);
    }
  }
  return symmetric(n, [&](int i, int j) { return blocks.of(i) == blocks.of(j) ? magnitude(i, j) : 0; });
}

}  // namespace

Matrix<Wide> gram(const Matrix<Wide>& L) {
  return symmetric(L.rows(), [&](Index i, Index j) { return L.row(i).head(j + 1).dot(L.row(j).head(j + 1)); });
}

Matrix<Wide> true_gram(const Factor<Wide>& factored) {
  return gram(factored.L.cwiseAbs() * factored.D.cwiseSqrt().asDiagonal());
}

// By Cauchy–Schwarz (|L||L|ᵀ)[i, j] ≤ ‖L[i]‖‖L[j]‖, and ‖L[i]‖² ≤ H[i, i] / (1 − γ) by the factor's bound.
Matrix<Wide> largest_gram(const Matrix<Wide>& H, const Rounding& rounding) {
  const Vector<Wide> length = H.diagonal().cwiseAbs().cwiseSqrt();
  const Wide slack = 1 / (1 - rounding.gamma(column_roundings(H.rows())));
  return symmetric(H.rows(), [&](Index i, Index j) { return slack * length[i] * length[j]; });
}

// The computed factor is L(1 + G), where G + Gᵀ + GGᵀ = L⁻¹ΔH L⁻ᵀ has a Frobenius norm x of at most the scaled
// perturbation over the least eigenvalue. G is triangular, so ‖G‖ ≤ (x + ‖G‖²) / √2, and for x ≤ ½ that gives
// ‖G‖ ≤ ε = √2·x. Each row of L then moves by at most ε of its length.
Matrix<Wide> expected_gram(const Matrix<Wide>& H, const Rounding& rounding, Liberties liberties) {
  Matrix<Wide> largest = largest_gram(H, rounding);
  if (liberties.any_order) return within_blocks(H, largest);
  const Wide perturbation = scaled_perturbation(H.rows(), rounding);
  for (int halvings = 2; halvings <= 14; halvings += 2) {
    const Wide least = std::ldexp(1.0L, -halvings);
    if (2 * perturbation > least) break;
    if (!eigenvalues_exceed(H, least)) continue;
    const Wide epsilon = sqrt(Wide{2}) * perturbation / least;
    return largest.cwiseMin(true_gram(factor(H).value()) + (2 + epsilon) * epsilon * largest);
  }
  return largest;
}

Matrix<Wide> factor_bound(const Matrix<Wide>& magnitude, const Rounding& rounding, Liberties liberties) {
  const Wide largest = magnitude.diagonal().maxCoeff();
  return symmetric(magnitude.rows(), [&](Index i, Index j) {
    const Index roundings = column_roundings(j, magnitude.rows(), liberties);
    return rounding.gamma(roundings) * magnitude(i, j) + underflow(roundings, largest, rounding);
  });
}

// No row of (L, v) is ever longer than ρ, where ρ² is the diagonal at the last rebuild plus the churn. The errors of
// that factor, of each change, and of rounding both Hessians to float32 are all multiples of ρ[i]·ρ[j].
Matrix<Wide> updated_factor_bound(const Matrix<Wide>& magnitude, std::span<const Vector<Wide>> diagonals,
                                  std::span<const Update> calls, const Rounding& rounding, Liberties liberties) {
  Matrix<Wide> bound = factor_bound(magnitude, rounding, liberties);
  const Index n = magnitude.rows();
  for (const History& history : admissible_histories(calls, diagonals.back())) {
    const Index flips = history.churn.flips;
    if (flips == 0 || flips > rank_one_limit) continue;
    const Vector<Wide> rho = (diagonals[history.rebuilt_at] + history.churn.size.diagonal()).cwiseSqrt();
    const Wide input_rounding = 2 * Rounding::of<float>().unit;
    bound = bound.cwiseMax(symmetric(rho.size(), [&](Index i, Index j) {
      const Index of_a_flip = rank_one_roundings(liberties.any_order ? n - 1 : j);
      const Wide gamma = rounding.gamma(column_roundings(j, n, liberties) + flips * of_a_flip);
      return (gamma / (1 - gamma) + input_rounding) * rho[i] * rho[j];
    }));
  }
  return bound;
}

// Each substitution solves a triangle within γ(n + 2) of L: n − 1 sums, a product, and a reciprocal with its
// product. So (H + ΔH)x = b, where |ΔH| is at most the factor's bound plus γ(2n + 4)|L||L|ᵀ. A reciprocal
// root r is 1/L[j, j] within 9u, which adds 8 roundings to each substitution.
Vector<Wide> residual_bound(const Matrix<Wide>& of_factor, const Matrix<Wide>& magnitude, const Vector<Wide>& x,
                            const Rounding& rounding, Liberties liberties) {
  const Index n = x.size();
  const Index of_substitution = n + 2 + (liberties.reciprocal_root ? 8 : 0);
  const Matrix<Wide> perturbation = of_factor + rounding.gamma(2 * of_substitution) * magnitude;
  const Wide lost = underflow((n + 2) * (n + 2), magnitude.diagonal().maxCoeff(), rounding);
  return perturbation.lazyProduct(x.cwiseAbs()).array() + lost;
}

// No pivot of the scaled H is smaller than its least eigenvalue, and a kernel's own floor may be up to 2nu. So only an
// eigenvalue within θ of zero leaves the outcome open, in any order. A reciprocal root acts as a change of 8u to the
// diagonal. θ has room for that, since no pivot meets the four roundings that a root-free kernel takes to show L.
Definiteness definiteness(const Matrix<Wide>& H, const Rounding& rounding) {
  const Wide theta = scaled_perturbation(H.rows(), rounding) + static_cast<Wide>(2 * H.rows()) * rounding.unit;
  if (eigenvalues_exceed(H, theta)) return Definiteness::definite;
  return eigenvalues_exceed(H, -theta) ? Definiteness::marginal : Definiteness::indefinite;
}

}  // namespace truestep::reference
