// The solve's truth: the one minimiser of the cost, with a certificate.
#pragma once

#include "reference/cholesky.hpp"
#include "reference/constraints.hpp"

namespace truestep::reference {

// The root of φ′, by Newton's method inside a bracket. Half of the digits are enough for the outer iteration.
template <class Real>
Real exact_step(const Line<Real>& line) {
  const Real enough = -line.at(0).slope * root(std::numeric_limits<Real>::epsilon());
  Real below = 0;
  std::optional<Real> above;
  Real alpha = 1;
  for (int pass = 0; pass < 200; ++pass) {
    const auto point = line.at(alpha);
    if (abs(point.slope) <= enough) break;
    if (point.slope < 0)
      below = alpha;
    else
      above = alpha;
    Real next = point.newton_step();
    // Every third step bisects, so a cycle between two kinks cannot last.
    if (above && (next <= below || next >= *above || pass % 3 == 2)) next = (below + *above) / 2;
    if (next == alpha) break;
    alpha = next;
  }
  return alpha;
}

// Newton's method with exact steps, until three quarters of the type's digits stand.
template <class Real>
Vector<Real> minimise(const ConstraintProblem<Real>& problem, Vector<Real> a) {
  const Real epsilon = std::numeric_limits<Real>::epsilon();
  const Real of_rows = dot<Real>(problem.aref, problem.D.cwiseProduct(problem.aref));
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Matrix<Real> H = problem.hessian(problem.residuals(a));
    const auto factored = factor(H);
    if (!factored) break;
    const Vector<Real> g = problem.gradient(a);
    const Vector<Real> p = -solve(*factored, g);
    const Real size = of_rows + dot<Real>(a, H.diagonal().cwiseProduct(a));
    if (!(-dot(g, p) > size * epsilon * root(epsilon))) break;
    a += exact_step(Line(problem, a, p)) * p;
  }
  return a;
}

// ‖g‖ in the norm of M⁻¹. The cost is at least as convex as M, so that bounds the distance to the minimiser in the
// norm of M, and also √(2(c(a) − c(a*))).
template <class Real>
Real certificate(const ConstraintProblem<Real>& problem, const Factor<Real>& of_M, const Vector<Real>& a) {
  const Vector<Real> g = problem.gradient(a);
  return root(dot(g, solve(of_M, g)));
}

}  // namespace truestep::reference
