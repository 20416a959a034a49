// One world stepped by the reference, in float64.
#pragma once

#include "harness/rollout/scenario.hpp"
#include "harness/stages/model.hpp"
#include "reference/constraints.hpp"

namespace truestep {

class ReferenceRun {
 public:
  // Each solve is the minimiser if `converged`, and else what the scenario's solver gives at its tolerance and cap.
  // `state` has qpos, qvel, tree_asleep and any other inputs that stay as they are. Its qacc is the warm start.
  ReferenceRun(const Scenario& scenario, const Arrays& state, bool converged);

  // What the noise of a nearby trajectory reaches: M and the next state, or also every value on the way to them.
  enum class Disturbed { state, everything };
  void disturb(Disturbed reach, const reference::Noise& noise);

  void step(std::span<const double> controls);

  // Whether the last step's solve was too ill-conditioned for float32.
  [[nodiscard]] bool is_beyond_float32() const;

  // qpos and qvel are the next step's, and the other arrays the last one's.
  reference::Sheet<double> sheet;

 private:
  void solve();

  const Scenario& scenario_;
  const ModelView model_;
  bool converged_;
  reference::Noise noise_;
  reference::ConstraintProblem<double> problem_;
  reference::Vector<double> answer_;
};

}  // namespace truestep
