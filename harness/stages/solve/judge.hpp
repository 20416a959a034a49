// The acceptance rule of the `solve` stage.
#pragma once

#include "harness/stages/common/constraints.hpp"
#include "reference/float64_solver.hpp"
#include "reference/solve_floor.hpp"

namespace truestep {

std::vector<Finding> judge_solve(const Trial& trial);

reference::SolverOptions solver_options(const Arrays& sample);
reference::Vector<double> solve_start(const reference::ConstraintProblem<double>& problem, const Arrays& sample);

// One call on one sample.
struct SolveCall {
  const reference::SolveMetric& metric;
  const Arrays &in, &out;
  WideVector start, qacc;
  int iterations;  // the cap, for a kernel that does not say
  bool foreign;
  mutable std::optional<reference::SolveMetric::Drift> known_drift{};

  [[nodiscard]] bool is_cg() const { return integer(in, "solver") == solver::cg; }
  [[nodiscard]] const reference::SolveMetric::Drift& drift() const {
    return known_drift ? *known_drift : known_drift.emplace(metric.drift(start, qacc, iterations));
  }
};

// The outputs against each other, whatever qacc is.
std::vector<Finding> judge_identities(const SolveCall& call);

// The forces against the truth, given the most that the error of qacc may be.
std::vector<Finding> judge_forces(const SolveCall& call, const Arrays& truth, Wide allowed_error);

// One iteration, from the outputs before and after it.
Finding judge_line_search(const SolveCall& before, const SolveCall& after);
Finding judge_direction(const SolveCall& before, const SolveCall& after);

}  // namespace truestep
