// What a rollout runs: a model, its options, and for each world a start and controls that depend on its number alone.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

struct Scenario {
  static constexpr int steps_per_control = 25;
  static constexpr double share_of_control_range = 0.3;

  // Throws InputError, naming the features, if the step does not cover the golden's model.
  Scenario(std::string case_name, const Golden& golden);

  std::string name;
  Arrays model, start;  // without a sample axis
  std::map<std::string, std::vector<std::string>>
      names;                                   // of each body, joint, geom, equality, tendon, actuator and sensor
  std::vector<std::string> uncovered_sensors;  // the features that cost the model its stage `sensors`
  Arrays given_states;                         // with a row for each world from 0 on, in place of the start's
  std::int64_t seed = 0;
  double control_scale = 1;  // of the random part of the controls
  bool driven = true;        // or else each world holds its first controls, which lie within 0.1 of the keyframe's

  [[nodiscard]] int setting(const std::string& key) const { return static_cast<int>(start.at(key).get(0)); }

  [[nodiscard]] bool has_noslip() const { return setting("noslip_iterations") > 0; }
  [[nodiscard]] bool has_sensors() const { return model.contains("sensor_type"); }

  // How often a step runs its stages, which is more than once only under RK4.
  [[nodiscard]] int evaluations() const;
  // `dynamics` then runs before `collision` for the frames, and again after it with the contacts.
  [[nodiscard]] bool has_adhesion() const;

  // The length of each axis that the model or the capacities fix.
  [[nodiscard]] std::map<std::string, std::int64_t> extents() const;

  // All that is carried, and whatever else the start has. The second has a row for each world.
  [[nodiscard]] Arrays initial_state(std::int64_t world) const;
  [[nodiscard]] Arrays initial_states(std::int64_t first_world, int count) const;

  // Writes those of the step, one for each actuator.
  void write_controls(std::int64_t world, std::int64_t step, std::span<float> controls) const;
  [[nodiscard]] std::vector<double> controls(std::int64_t world, std::int64_t step) const;
  [[nodiscard]] bool changes_controls(std::int64_t step) const;

  // Of all that decides the trajectories. The capacities do not.
  [[nodiscard]] std::string hash() const;
};

}  // namespace truestep
