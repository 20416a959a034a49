// How far rounding alone puts a correct solve from the minimiser. docs/solve.md gives the model and its measurements.
#pragma once

#include "reference/cholesky.hpp"
#include "reference/constraints.hpp"

namespace truestep::reference {

class SolveMetric {
 public:
  using Values = Vector<Wide>;

  // M must be positive definite.
  SolveMetric(ConstraintProblem<Wide> posed, Values solution, const Rounding& precision);

  // E = √(2(c(a) − c(a*))): the error in the norm of H, valid across kinks.
  [[nodiscard]] Wide error(const Values& a) const;

  // F: the typical E of rounding, for iterates of this size.
  [[nodiscard]] Wide floor(const Values& size) const;

  // The same errors in the norm of M⁻¹. CG steers by M⁻¹g, so it can see nothing below this.
  [[nodiscard]] Wide cg_floor(const Values& size) const;

  // ‖g‖ in the norm of H⁻¹ at a point, which is the E that Newton's stop test sees. A row within rounding of its kink
  // counts as quadratic, as it may for a kernel.
  [[nodiscard]] Wide apparent_error(const Values& a, const Values& size) const;

  // Whether rounding can change the state of a row at this point.
  [[nodiscard]] bool is_at_a_kink(const Values& a, const Values& size) const;

  // The signed error w·(a − a*) over the norm of w in H⁻¹, for w = H a* and for the constraint force. Neither exceeds
  // E.
  [[nodiscard]] std::array<Wide, 2> signed_errors(const Values& a) const;

  // The part of F that the long sums of Jᵀf add. It need not average to 0 over a run.
  [[nodiscard]] Wide lasting_error() const;

  // κ = Σ H[i, i]·H⁻¹[i, i] at a point. Infinite where H cannot be factored.
  [[nodiscard]] Wide conditioning(const Values& a) const;

  // At least κ, whichever rows are active.
  [[nodiscard]] Wide worst_conditioning() const;

  // ‖g‖ in the norm of M⁻¹ at a point, which is the slope that CG sees.
  [[nodiscard]] Wide steepness(const Values& a) const;

  // At least the size of the terms of the cost's slope at a point, along any direction of unit length in the norm of H.
  [[nodiscard]] Wide slope_terms(const Values& a) const;

  // At least the largest eigenvalue of M⁻¹H, which decides how fast CG must converge.
  [[nodiscard]] Wide stiffness(bool of_all_rows = false) const;  // or of those that push at a*

  // At least the cost's curvature along p = M⁻¹g at a point, which CG's first search has to hold in one number.
  [[nodiscard]] Wide curvature_of_descent(const Values& a) const;

  // What rounding can have done at worst to the products that a solver keeps up to date by increments.
  struct Drift {
    Values Ma, z;
  };
  [[nodiscard]] Drift drift(const Values& start, const Values& end, int iterations) const;

  // The most that each force can differ from f(z), if the solver's z is within `drift` of it.
  [[nodiscard]] Values force_slack(const Values& z, const Values& drift) const;

  const ConstraintProblem<Wide> problem;
  const Values minimiser;
  const Rounding rounding;
  const ListedMatrix<Wide> M_size, J_size;

 private:
  [[nodiscard]] Values reach_of_rounding(const Values& size) const;  // on each residual
  [[nodiscard]] Wide floor_in(const Matrix<Wide>& norm, const Values& size, bool capped) const;

  Values z_, force_, of_force_sums_;
  Matrix<Wide> H_, H_inverse_, M_inverse_;
};

}  // namespace truestep::reference
