// The solver that a kernel declares, run in float64 with its tolerance and its cap.
#pragma once

#include "reference/constraints.hpp"

namespace truestep::reference {

struct SolverOptions {
  std::int32_t solver, cg_rule, stop_rule;
  bool islands;
  int iterations, ls_iterations;
  double tolerance, ls_tolerance, meaninertia;
  std::span<const std::int32_t> dof_parentid;  // an island has whole trees
  bool always_warm = false;                    // it starts from the warm start, whatever that costs
  // Rounds the iterate, the gradient and the direction to float32. CG then loses its conjugacy as a kernel does.
  bool narrow_vectors = false;
  bool gives_up = false;                               // a line search that ends uphill ends the solve
  std::function<void(const Vector<double>&)> visit{};  // sees each iterate, unless there are islands
};

struct Solution {
  Vector<double> qacc;
  int iterations = 0;  // of the island that took most
};

// The warm start, unless the smooth acceleration is cheaper or there are no rows.
Vector<double> choose_start(const ConstraintProblem<double>& problem, const Vector<double>& smooth,
                            const Vector<double>& warm);

// M must be positive definite.
Solution run_solver(const ConstraintProblem<double>& problem, const SolverOptions& options,
                    const Vector<double>& smooth, const Vector<double>& warm);

// On the line from the minimiser to `start`, at most halfway to the first change of a state. One Newton step leads
// back.
Vector<double> within_one_step(const ConstraintProblem<double>& problem, const Vector<double>& minimiser,
                               const Vector<double>& start);

}  // namespace truestep::reference
