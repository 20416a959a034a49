// The gates on a solve's qacc, and the named rules that excuse a miss. docs/solve.md derives them.
#pragma once

#include "harness/stages/solve/judge.hpp"

namespace truestep {

// What all the calls on one sample share.
struct SolveSample {
  explicit SolveSample(const Trial& judged);

  [[nodiscard]] SolveCall call(std::size_t index) const;

  const Trial& trial;
  const reference::ConstraintProblem<double> problem;
  const reference::SolveMetric metric;
  const Wide conditioning, least_floor;
};

bool is_gate(const std::string& call_name);
std::string gate_name(const std::string& call_name, const SolveCall& call);

// The finding, still without its check, of a sample whose inputs put it beyond float32.
std::optional<Finding> find_obstacle(const SolveSample& sample);

// Likewise of a call of CG whose first search cannot be held in float32.
std::optional<Finding> find_overflow(const SolveSample& sample, const SolveCall& call);

// The gate of a call whose qacc is finite, and the checks of the forces if it passes.
std::vector<Finding> judge_gate(const SolveSample& sample, const std::string& call_name, const SolveCall& call);

}  // namespace truestep
