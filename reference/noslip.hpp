// No-slip: Gauss–Seidel on ½fᵀAf + bᵀf over the friction forces alone.
#pragma once

#include <map>

#include "reference/cholesky.hpp"
#include "truestep/contract.hpp"
#include "truestep/dialect.hpp"

namespace truestep::reference {

// Rows that change together: one friction-loss row, two opposite edges of a pyramid, or the friction of a cone.
template <class Real>
struct FrictionBlock {
  std::int32_t type;
  Index first, size;
  Vector<Real> limits;  // the loss, or a cone's coefficients

  [[nodiscard]] bool is_single() const { return type < row_type::joint_limit; }
};

template <class Real>
struct NoslipProblem {
  Matrix<Real> A;
  Vector<Real> b, D, primal;
  std::vector<FrictionBlock<Real>> blocks;
  std::vector<Index> island;  // of each row; rows of one island stop together
  int most_sweeps;
  std::map<Index, Real> least_improvement;  // of each island
  bool relative = false;                    // rule::relative_noslip

  [[nodiscard]] Matrix<Real> diagonal_block(const FrictionBlock<Real>& block) const {
    Matrix<Real> Q = A.block(block.first, block.first, block.size, block.size);
    const Real least = block.is_single() ? model_guard : noslip_guard;
    for (Index i = 0; i < block.size; ++i) Q(i, i) = std::max(Q(i, i), least);
    return Q;
  }

  [[nodiscard]] Vector<Real> residual(const FrictionBlock<Real>& block, const Vector<Real>& f) const {
    Vector<Real> r = b.segment(block.first, block.size);
    for (Index i = 0; i < block.size; ++i) {
      for (Index j = 0; j < f.size(); ++j) {
        if (A(block.first + i, j) != 0) r[i] += A(block.first + i, j) * f[j];
      }
    }
    return r;
  }

  // ½ Σ R f² of each island, which its first sweep counts as an improvement.
  [[nodiscard]] std::map<Index, Real> credits() const {
    std::map<Index, Real> sums;
    for (Index row = 0; row < b.size(); ++row) sums[island[row]] += primal[row] * primal[row] / D[row] / 2;
    return sums;
  }
};

template <class Real>
Real cost_change(const Matrix<Real>& Q, const Vector<Real>& residual, const Vector<Real>& change) {
  return dot<Real>(change, Q.lazyProduct(change) / 2 + residual);
}

template <class Real>
struct EllipseSolution {
  Vector<Real> x;
  Real multiplier = 0;
  bool singular = false, exhausted = false;
};

template <class Real>
Matrix<Real> scaled_block(const Matrix<Real>& Q, const Vector<Real>& mu, const Real& multiplier) {
  Matrix<Real> P = mu.asDiagonal() * Q * mu.asDiagonal();
  P.diagonal().array() += multiplier;
  return P;
}

template <class Real>
bool counts_as_singular(const std::optional<Factor<Real>>& P) {
  return !P || (P->D.size() > 3 ? P->D.minCoeff() : P->D.prod()) < noslip_guard;
}

// Minimises ½xᵀQx + lᵀx subject to Σ (x / μ)² ≤ normal², by MuJoCo's iteration on the multiplier. That is Newton's
// method on ‖w‖², with absolute guards; or, if it is `relative`, on 1 / ‖w‖, which is nearly linear in the multiplier.
template <class Real>
EllipseSolution<Real> solve_ellipse(const Matrix<Real>& Q, const Vector<Real>& l, const Vector<Real>& mu,
                                    const Real& normal, bool relative) {
  EllipseSolution<Real> solution{.x = Vector<Real>::Zero(l.size()), .exhausted = normal >= model_guard};
  Vector<Real> w = solution.x;
  bool on_rim = false;
  for (int step = 0; step < noslip_multiplier_steps && solution.exhausted; ++step) {
    const auto P = factor(scaled_block(Q, mu, solution.multiplier));
    if (counts_as_singular(P)) return {.x = solution.x, .singular = true};
    w = -solve<Real>(*P, mu.cwiseProduct(l));
    const Real excess = dot(w, w) - normal * normal;
    Real increase = 0;
    if (relative && excess > normal * normal * noslip_tolerance_64)
      increase = dot(w, w) / dot(w, solve(*P, w)) * (root(dot(w, w)) - normal) / normal;
    if (!relative && excess >= noslip_guard) increase = excess / (2 * dot(w, solve(*P, w)));
    solution.exhausted = relative ? increase > 0 : increase >= noslip_guard;
    if (solution.exhausted) solution.multiplier += increase;
    on_rim = on_rim || solution.exhausted || (relative && excess > 0);
  }
  solution.x = mu.cwiseProduct(w);
  if (on_rim) solution.x *= normal / root(std::max(Real(model_guard), dot(w, w)));
  return solution;
}

// A block's new forces, before the test that undoes a rise of the cost.
template <class Real>
Vector<Real> project(const FrictionBlock<Real>& block, const Matrix<Real>& Q, const Vector<Real>& residual,
                     const Vector<Real>& f, bool relative) {
  Vector<Real> x = f.segment(block.first, block.size);
  const Vector<Real> l = residual - Q.lazyProduct(x);
  if (block.type == row_type::elliptic) return solve_ellipse(Q, l, block.limits, f[block.first - 1], relative).x;
  if (block.is_single()) return x.setConstant(std::clamp<Real>(-l[0] / Q(0, 0), -block.limits[0], block.limits[0]));
  const Real middle = (x[0] + x[1]) / 2;
  const Real curvature = Q(0, 0) + Q(1, 1) - Q(0, 1) - Q(1, 0);
  const Real y = curvature < model_guard
                     ? Real(0)
                     : std::clamp<Real>(-(middle * (Q(0, 0) - Q(1, 1)) + l[0] - l[1]) / curvature, -middle, middle);
  x << middle + y, middle - y;
  return x;
}

// One sweep over the islands that are keys of `improvement`, to which it adds their gains.
template <class Real>
void sweep(const NoslipProblem<Real>& problem, Vector<Real>& f, std::map<Index, Real>& improvement) {
  for (const FrictionBlock<Real>& block : problem.blocks) {
    if (!improvement.contains(problem.island[block.first])) continue;
    const Matrix<Real> Q = problem.diagonal_block(block);
    const Vector<Real> residual = problem.residual(block, f);
    const Vector<Real> x = project(block, Q, residual, f, problem.relative);
    const Real change = cost_change<Real>(Q, residual, x - f.segment(block.first, block.size));
    if (!block.is_single() && change > noslip_guard) continue;
    f.segment(block.first, block.size) = x;
    improvement[problem.island[block.first]] -= change;
  }
}

template <class Real>
struct NoslipResult {
  Vector<Real> force;
  std::vector<std::int32_t> sweeps;  // of each row's island
};

template <class Real>
NoslipResult<Real> noslip(const NoslipProblem<Real>& problem) {
  NoslipResult<Real> result{problem.primal, std::vector<std::int32_t>(problem.b.size())};
  std::map<Index, Real> improvement = problem.credits();
  for (int count = 0; count < problem.most_sweeps && !improvement.empty(); ++count) {
    sweep(problem, result.force, improvement);
    for (Index row = 0; row < problem.b.size(); ++row)
      result.sweeps[row] += improvement.contains(problem.island[row]) ? 1 : 0;
    std::erase_if(improvement,
                  [&](const auto& entry) { return entry.second < problem.least_improvement.at(entry.first); });
    for (auto& entry : improvement) entry.second = 0;
  }
  return result;
}

}  // namespace truestep::reference
