// One world stepped by the reference, in float64.
#pragma once

#include "harness/rollout/scenario.hpp"
#include "harness/stages/model.hpp"

namespace truestep {

class ReferenceRun {
 public:
  // Each solve is the minimiser if `converged`, and else what the scenario's solver gives at its tolerance and cap.
  // `state` has qpos, qvel, tree_asleep and any other inputs that stay as they are.
  ReferenceRun(const Scenario& scenario, const Arrays& state, bool converged);

  void step(std::span<const double> controls);

  // qpos and qvel are the next step's, and the other arrays the last one's.
  reference::Sheet<double> sheet;

 private:
  void solve();

  const Scenario& scenario_;
  const ModelView model_;
  bool converged_;
};

}  // namespace truestep
