#include "reference/solve_floor.hpp"

#include "truestep/thresholds.hpp"

namespace truestep::reference {
namespace {

using Values = SolveMetric::Values;

// For A = L D Lᵀ, the rows of L⁻ᵀ D^−½, whose products are the entries of A⁻¹. Row i is 0 before column i.
std::optional<Matrix<Wide>> inverse_root(const Matrix<Wide>& A) {
  const auto factored = factor(A);
  if (!factored) return std::nullopt;
  const auto& [L, D, first] = *factored;
  Matrix<Wide> R = Matrix<Wide>::Identity(A.rows(), A.cols());
  for (Index i = 0; i < A.rows(); ++i) {
    for (Index j = i + 1; j < A.rows(); ++j) {
      Wide sum = 0;
      for (Index k = std::max(i, first[j]); k < j; ++k) sum -= L(j, k) * R(i, k);
      R(i, j) = sum;
    }
  }
  for (Index j = 0; j < A.rows(); ++j) R.col(j).head(j + 1) *= 1 / sqrt(D[j]);
  return R;
}

Values diagonal_of_inverse(const Matrix<Wide>& A) {
  const auto R = inverse_root(A);
  return R ? Values(R->rowwise().squaredNorm()) : Values::Constant(A.rows(), infinity);
}

Matrix<Wide> inverse_of(const Matrix<Wide>& A) {
  const auto R = inverse_root(A);
  Matrix<Wide> inverse = Matrix<Wide>::Constant(A.rows(), A.cols(), infinity);
  for (Index i = 0; i < A.rows() && R; ++i) {
    for (Index j = 0; j <= i; ++j)
      inverse(i, j) = inverse(j, i) = R->row(i).tail(A.rows() - i).dot(R->row(j).tail(A.rows() - i));
  }
  return inverse;
}

// J[a] B J[b]ᵀ.
Wide bilinear_form(const ListedMatrix<Wide>& J, Index a, const Matrix<Wide>& B, Index b) {
  Wide sum = 0;
  for (const Index i : J.columns(a)) {
    for (const Index j : J.columns(b)) sum += J.dense(a, i) * B(i, j) * J.dense(b, j);
  }
  return sum;
}

// The variance, over u², that each entry of A x + c gains in a running sum. A rounding has a variance of 0.18 u² times
// the square of the partial sum, which is about the largest term's if that comes first, and a third of the total's if
// the terms have one sign. Terms that cancel only after a long run of one sign, as those of two fingers pressed
// together do, have larger partial sums than both, so those of the given order count too. Equal terms, as the edges of
// a resting pyramid give, are rounded alike, so their errors add up and not their variances. Only a long sum of these
// kinds exceeds the square of its terms' size.
Values running_sum_variance(const ListedMatrix<Wide>& A, const Values& x, const Values& c, Wide unit) {
  const Values totals = A.times(x) + c;
  Values variance = Values::Zero(c.size());
  std::vector<Wide> terms;
  for (Index i = 0; i < c.size(); ++i) {
    terms.clear();
    for (const Index j : A.columns(i)) {
      if (x[j] != 0) terms.push_back(A.dense(i, j) * x[j]);
    }
    if (terms.empty()) continue;
    Wide sum = 0;
    Wide squares = 0;
    for (const Wide term : terms) {
      sum += term;
      squares += sum * sum;
    }
    std::sort(terms.begin(), terms.end());
    const Wide partial = std::max({-terms.front(), terms.back(), abs(c[i]), abs(totals[i]) / sqrt(3.0L),
                                   sqrt(squares / static_cast<Wide>(terms.size()))});
    for (auto term = terms.begin(); term != terms.end();) {
      Wide alike = 0;
      // No addition can lose more than its term.
      for (const Wide first = *term; term != terms.end() && *term - first <= unit * partial; ++term)
        alike += std::min(partial, abs(*term) / unit);
      variance[i] += 0.18L * alike * alike;
    }
  }
  return variance;
}

// The square of the norm of Jᵀ·weights, over one constraint's rows.
Wide squared_force_norm(const ListedMatrix<Wide>& J, Index first, const Values& weights, const Matrix<Wide>& norm) {
  Wide sum = 0;
  for (Index j = 0; j < weights.size(); ++j) {
    for (Index k = 0; k < weights.size(); ++k) {
      if (weights[j] != 0 && weights[k] != 0)
        sum += weights[j] * weights[k] * bilinear_form(J, first + j, norm, first + k);
    }
  }
  return sum;
}

}  // namespace

SolveMetric::SolveMetric(ConstraintProblem<Wide> posed, Values solution, const Rounding& precision)
    : problem(std::move(posed)),
      minimiser(std::move(solution)),
      rounding(precision),
      M_size(problem.M.magnitudes()),
      J_size(problem.J.magnitudes()),
      z_(problem.residuals(minimiser)),
      force_(problem.forces(z_)),
      of_force_sums_(running_sum_variance(ListedMatrix<Wide>(problem.J.dense.transpose()), force_,
                                          Values::Zero(minimiser.size()), rounding.unit)),
      H_(problem.hessian(z_)),
      H_inverse_(inverse_of(H_)),
      M_inverse_(inverse_of(problem.M.dense)) {}

// The gradient at a* is 0, so the cost's rise is ½dᵀMd plus what each constraint's cost lies above its tangent. That
// is between 0 and (f* − f)·Jd by convexity, which keeps the rounding of two large costs out of a small error.
Wide SolveMetric::error(const Values& a) const {
  const Values d = a - minimiser;
  const Values move = problem.J.times(d);
  const Values z = z_ + move;
  Wide rise = d.dot(problem.M.times(d)) / 2;
  for (const Constraint<Wide>& c : problem.constraints) {
    const Response<Wide> before = problem.respond(c, &z_[c.first]);
    const Response<Wide> after = problem.respond(c, &z[c.first]);
    Wide above = after.cost - before.cost;
    Wide most = 0;
    for (Index k = 0; k < c.size; ++k) {
      above += before.force[k] * move[c.first + k];
      most += (before.force[k] - after.force[k]) * move[c.first + k];
    }
    const bool quadratic = before.state == zone::quadratic && after.state == zone::quadratic;
    rise += quadratic ? most / 2 : std::max(Wide{0}, std::min(above, most));
  }
  return sqrt(2 * rise);
}

Values SolveMetric::reach_of_rounding(const Values& size) const {
  return thresholds::solve::kink_roundings * rounding.unit * (J_size.times(size) + problem.aref.cwiseAbs());
}

bool SolveMetric::is_at_a_kink(const Values& a, const Values& size) const {
  const Values z = problem.residuals(a);
  const Values reach = reach_of_rounding(size);
  return std::any_of(problem.constraints.begin(), problem.constraints.end(), [&](const Constraint<Wide>& c) {
    return problem.is_near_a_kink(c, z, reach.segment(c.first, c.size));
  });
}

// Three sources of error, taken as independent: each sum of the gradient is off by u times its terms' size s; each
// entry of a by u times its own; and each residual z[k] by u·t[k], which moves the forces by that times column k of W.
//
// Every row type has the same three, and differs only in W and f. W is D on an equality row, and on the others in their
// quadratic zone. It is 0 on a friction-loss row that slides, whose constant force still counts in s. On a cone it is
// the cone's block, whose own rounding, u(|N| + μT), is no more than that of the residuals. Each force is a projection
// in the metric of D, so W ≤ D everywhere, and D stands in wherever rounding can reach a kink. No error in z[k] can
// cost more than D[k] times its square.
Wide SolveMetric::floor_in(const Matrix<Wide>& norm, const Values& size, bool capped) const {
  const Values t = J_size.times(size) + problem.aref.cwiseAbs();
  const Values reach = reach_of_rounding(size);
  const Values s = M_size.times(size) + problem.qfrc_smooth.cwiseAbs() + J_size.transposed_times(force_.cwiseAbs());
  const Values a = (minimiser.array() < 0).select(-size, size);
  const Values of_residuals = t.cwiseAbs2().cwiseMax(running_sum_variance(problem.J, a, -problem.aref, rounding.unit));
  const Values of_gradient =
      s.cwiseAbs2().cwiseMax(running_sum_variance(problem.M, a, -problem.qfrc_smooth, rounding.unit) + of_force_sums_);
  Wide squares = of_gradient.dot(norm.diagonal()) + size.cwiseAbs2().dot(H_.diagonal());
  for (const Constraint<Wide>& c : problem.constraints) {
    Response<Wide> r = problem.respond(c, &z_[c.first]);
    if (problem.is_near_a_kink(c, z_, reach.segment(c.first, c.size))) r.state = zone::quadratic;
    for (Index k = 0; k < c.size; ++k) {
      Values column(c.size);
      for (Index j = 0; j < c.size; ++j) column[j] = problem.weight(c, r, j, k);
      squares += of_residuals[c.first + k] * std::min(capped ? problem.D[c.first + k] : infinity,
                                                      squared_force_norm(problem.J, c.first, column, norm));
    }
  }
  // A solver takes no step along a direction that is shorter than the model's guard.
  return rounding.unit * sqrt(squares) + model_guard * sqrt(H_.trace());
}

Wide SolveMetric::floor(const Values& size) const { return floor_in(H_inverse_, size, true); }
Wide SolveMetric::cg_floor(const Values& size) const { return floor_in(M_inverse_, size, false); }

Wide SolveMetric::apparent_error(const Values& a, const Values& size) const {
  const Values z = problem.residuals(a);
  const Values reach = reach_of_rounding(size);
  Matrix<Wide> H = problem.hessian(z);
  for (const Constraint<Wide>& c : problem.constraints) {
    if (problem.respond(c, &z[c.first]).state == zone::quadratic ||
        !problem.is_near_a_kink(c, z, reach.segment(c.first, c.size)))
      continue;
    const auto rows = problem.J.dense.middleRows(c.first, c.size);
    H += rows.transpose().lazyProduct(problem.D.segment(c.first, c.size).asDiagonal() * rows);
  }
  const Values g = problem.gradient(a);
  const auto factored = factor(H);
  return factored ? sqrt(g.dot(solve(*factored, g))) : infinity;
}

std::array<Wide, 2> SolveMetric::signed_errors(const Values& a) const {
  const auto along = [&](const Values& w) {
    const Wide norm = sqrt(w.dot(H_inverse_.lazyProduct(w)));
    return norm > 0 ? w.dot(a - minimiser) / norm : 0;
  };
  return {along(H_.lazyProduct(minimiser)), along(problem.J.transposed_times(force_))};
}

// Adding the same term to sums of one binade rounds it the same way each time, and so for any term within an ulp of the
// sum. A long run of equal forces, as a body at rest on many points has, thus keeps its error from step to step and
// from world to world.
Wide SolveMetric::lasting_error() const {
  const Values s = problem.qfrc_smooth.cwiseAbs() + J_size.transposed_times(force_.cwiseAbs());
  return rounding.unit * sqrt((of_force_sums_ - s.cwiseAbs2()).cwiseMax(0).dot(H_inverse_.diagonal()));
}

Wide SolveMetric::conditioning(const Values& a) const {
  if (a == minimiser) return H_.diagonal().dot(H_inverse_.diagonal());
  const Matrix<Wide> H = problem.hessian(problem.residuals(a));
  return H.diagonal().dot(H == H_ ? Values(H_inverse_.diagonal()) : diagonal_of_inverse(H));
}

// M ≤ H ≤ M + JᵀDJ.
Wide SolveMetric::worst_conditioning() const {
  return (problem.M.dense.diagonal() + problem.J.dense.cwiseAbs2().transpose().lazyProduct(problem.D))
      .dot(M_inverse_.diagonal());
}

Wide SolveMetric::steepness(const Values& a) const {
  const Values g = problem.gradient(a);
  return sqrt(g.dot(M_inverse_.lazyProduct(g)));
}

// The slope along p is p·(M a − qfrc_smooth) − Σ f[k]·(J p)[k]. A quadratic row's term is √(2·cost·curvature), so by
// Cauchy–Schwarz the rows' terms sum to at most √(2 Σ cost) times the length of p.
Wide SolveMetric::slope_terms(const Values& a) const {
  const Values z = problem.residuals(a);
  Wide cost = 0;
  for (const Constraint<Wide>& c : problem.constraints) cost += problem.respond(c, &z[c.first]).cost;
  const Values smooth = problem.M.times(a) - problem.qfrc_smooth;
  return sqrt(2 * cost) + sqrt(smooth.dot(H_inverse_.lazyProduct(smooth)));
}

// The trace of M⁻¹JᵀDJ.
Wide SolveMetric::stiffness(bool of_all_rows) const {
  Wide trace = 1;
  for (Index row = 0; row < z_.size(); ++row) {
    if (of_all_rows || force_[row] != 0) trace += problem.D[row] * bilinear_form(problem.J, row, M_inverse_, row);
  }
  return trace;
}

Wide SolveMetric::curvature_of_descent(const Values& a) const {
  const Values p = M_inverse_.lazyProduct(problem.gradient(a));
  return p.dot(problem.M.times(p)) + problem.D.dot(problem.J.times(p).cwiseAbs2());
}

// The cost never rises, so every iterate is within E(start) of a* in the norm of M, and entry i within √M⁻¹[i, i] times
// that. The first product rounds once for each of its terms. Each iteration rounds a and the product once more, and
// adds the product with a step of at most twice that distance.
SolveMetric::Drift SolveMetric::drift(const Values& start, const Values& end, int iterations) const {
  const Values distance = (iterations > 0 ? std::max(error(start), error(end)) : 0) * M_inverse_.diagonal().cwiseSqrt();
  const Values size =
      (iterations > 0 ? Values(minimiser.cwiseAbs() + distance) : end.cwiseAbs()).array() + rounding.underflow;
  const auto of = [&](const ListedMatrix<Wide>& A, const Values& offset) {
    Values bound = A.times(size) + offset.cwiseAbs();
    const Values steps = 2 * iterations * A.times(distance);
    for (Index i = 0; i < bound.size(); ++i) {
      const Index terms = std::ssize(A.columns(i)) + 2;
      bound[i] = rounding.gamma(terms + 2 * iterations) * bound[i] + rounding.gamma(terms) * steps[i] +
                 (terms + iterations) * rounding.underflow;
    }
    return bound;
  };
  return {of(M_size, problem.qfrc_smooth), of(J_size, problem.aref)};
}

// The force of a single row is monotone in z. That of a cone is D^½ times a projection of D^½z, so it moves by no more
// than z in that metric; its own arithmetic takes at most 16 roundings of terms of that size. A cone that stays clear
// of contact has no force at all.
Values SolveMetric::force_slack(const Values& z, const Values& drift) const {
  Values slack(z.size());
  for (const Constraint<Wide>& c : problem.constraints) {
    const Values root_D = problem.D.segment(c.first, c.size).cwiseSqrt();
    const Values own = z.segment(c.first, c.size);
    const Values reach = drift.segment(c.first, c.size) + rounding.gamma(c.size > 1 ? 16 : 2) * own.cwiseAbs();
    Values lowest = own.cwiseAbs() + reach;
    lowest[0] = own[0] - reach[0];
    const Response<Wide> at_lowest = problem.respond(c, lowest.data());
    if (c.size > 1) {
      slack.segment(c.first, c.size) =
          (at_lowest.state == zone::satisfied ? 0 : root_D.cwiseProduct(reach).norm()) * root_D;
    } else {
      const Wide highest = own[0] + reach[0];
      const Wide force = problem.respond(c, own.data()).force[0];
      slack[c.first] = std::max(at_lowest.force[0] - force, force - problem.respond(c, &highest).force[0]) +
                       rounding.gamma(2) * abs(force);
    }
  }
  return slack.array() + rounding.underflow;
}

}  // namespace truestep::reference
