// What a rollout runs: a model, its options, and for each world a start and controls that depend on its number alone.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

struct Scenario {
  static constexpr int steps_per_control = 25;

  // Throws InputError, naming the feature, if the golden has no whole step.
  Scenario(std::string case_name, const Golden& golden);

  std::string name;
  Arrays model, start;                                    // without a sample axis
  std::map<std::string, std::vector<std::string>> names;  // of each body, joint, geom, equality and actuator
  std::int64_t seed = 0;
  double control_scale = 1;  // of the random part of the controls
  bool driven = true;        // or else each world holds its first controls, which lie within 0.1 of the keyframe's

  [[nodiscard]] int setting(const std::string& key) const { return static_cast<int>(start.at(key).get(0)); }

  // qpos, qvel, tree_asleep and any mocap poses.
  [[nodiscard]] Arrays initial_state(std::int64_t world) const;

  // Writes those of the step, one for each actuator.
  void write_controls(std::int64_t world, std::int64_t step, std::span<float> controls) const;
  [[nodiscard]] std::vector<double> controls(std::int64_t world, std::int64_t step) const;
  [[nodiscard]] bool changes_controls(std::int64_t step) const;

  // Of all that decides the trajectories. The capacities do not.
  [[nodiscard]] std::string hash() const;
};

}  // namespace truestep
