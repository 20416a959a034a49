// The problem and the acceptance rule of the `noslip` stage.
#pragma once

#include "harness/stages/common/constraints.hpp"
#include "harness/step/dialects.hpp"
#include "reference/noslip.hpp"

namespace truestep {

// A call of this name runs as many sweeps as its cap says. Such calls come with caps of 1, 2, 3 and so on.
inline const std::string unstopped_sweeps = "with no early stop";

// Rows share an island if they move a common tree or belong to one contact. Without `islands`, all share one.
std::vector<Index> islands_of(const Arrays& sample, bool islands);

// What the tolerance is multiplied by, for each island.
std::map<Index, double> scales_of_stop(const Arrays& sample, const std::vector<Index>& island_of_row, bool islands);

template <class Real>
reference::NoslipProblem<Real> noslip_problem(const Arrays& sample, bool islands) {
  const Index rows = integer(sample, "nefc");
  const Array& A = sample.at("efc_A");
  reference::NoslipProblem<Real> problem{to_matrix<Real>(A, rows, A.extent(1)).leftCols(rows),
                                         to_vector<Real>(sample.at("efc_b"), rows),
                                         to_vector<Real>(sample.at("efc_D"), rows),
                                         to_vector<Real>(sample.at("efc_force_primal"), rows),
                                         {},
                                         islands_of(sample, islands),
                                         integer(sample, "noslip_iterations"),
                                         {},
                                         (rules_of(sample) & rule::relative_noslip) != 0};
  for (const auto& [island, scale] : scales_of_stop(sample, problem.island, islands))
    problem.least_improvement[island] = Real(sample.at("noslip_tolerance").get(0)) * scale;
  bool second_edge = false;
  for (const reference::Constraint<Real>& c : constraints_of<Real>(sample)) {
    using Limits = reference::Vector<Real>;
    if (c.is_lossy()) problem.blocks.push_back({c.type, c.first, 1, Limits::Constant(1, c.loss)});
    if (c.type == row_type::elliptic)
      problem.blocks.push_back({c.type, c.first + 1, c.size - 1, Eigen::Map<const Limits>(&c.scales[1], c.size - 1)});
    if (c.type == row_type::pyramidal && !std::exchange(second_edge, !second_edge))
      problem.blocks.push_back({c.type, c.first, 2, {}});
  }
  return problem;
}

std::vector<Finding> judge_noslip(const Trial& trial);

// Stage::distance, for the forces.
std::optional<double> noslip_distance(const Arrays& sample, const Array& before, const Array& after);

}  // namespace truestep
