// What a rollout runs: a model, its options, and for each world a start and controls that depend on its number alone.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

struct Scenario {
  static constexpr int steps_per_control = 25;
  static constexpr double share_of_control_range = 0.3;

  // An engine takes the steps of any model, of which only the covered stages are judged.
  enum class Stages { all, any };

  // Throws InputError, naming the features, if the step does not cover the golden's model in the stages that it must.
  Scenario(std::string case_name, const Golden& golden, Stages covered = Stages::all);
  // For an engine, which reads the model itself.
  Scenario(std::string case_name, fs::path model_file) : name(std::move(case_name)), source(std::move(model_file)) {}

  std::string name;
  fs::path source;                   // the model's file, if there is one
  Arrays model, start;               // without a sample axis
  std::vector<Arrays> world_models;  // of each world from 0 on, if they differ
  // Of each body, joint, geom, equality, tendon, actuator and sensor.
  std::map<std::string, std::vector<std::string>> names;
  std::map<std::string, std::vector<std::string>> uncovered;  // the features that cost the model each stage
  Arrays given_states;  // with a row for each world from 0 on, in place of the start's
  // What the command line has chosen, which holds for an engine's own model too.
  Arrays chosen_capacities;
  std::string chosen_dialect;
  bool whole_steps = false;  // under RK4 only the first evaluation and the end of a step can be seen
  std::int64_t seed = 0;
  double control_scale = 1;     // of the random part of the controls
  bool starts_exactly = false;  // every world has the keyframe's velocities, and holds its controls
  bool driven = true;           // or else each world holds its first controls, which lie within 0.1 of the keyframe's

  [[nodiscard]] int setting(const std::string& key) const { return static_cast<int>(start.at(key).get(0)); }

  [[nodiscard]] bool has_noslip() const { return setting("noslip_iterations") > 0; }
  [[nodiscard]] bool has_sensors() const { return model.contains("sensor_type"); }

  [[nodiscard]] const Arrays& model_of(std::int64_t world) const {
    return world_models.empty() ? model : world_models.at(world);
  }

  // Whether the reference can take a whole step. No state depends on the sensors.
  [[nodiscard]] bool is_covered() const { return uncovered.size() == uncovered.count("sensors"); }
  [[nodiscard]] bool is_rk4() const;
  // How often a step shows its stages, which is more than once only under RK4.
  [[nodiscard]] int evaluations() const;
  // `dynamics` then runs before `collision` for the frames, and again after it with the contacts.
  [[nodiscard]] bool has_adhesion() const;

  // The length of each axis that the model or the capacities fix.
  [[nodiscard]] std::map<std::string, std::int64_t> extents() const;

  // Sets `names`, from the attributes KIND_names of a golden.
  void take_names(const std::map<std::string, std::string>& provenance);
  // Sets `given_states`. Throws InputError for an array that is no part of this model's state.
  void give_states(const Arrays& states);

  // All that is carried, and whatever else the start has. The second has a row for each world.
  [[nodiscard]] Arrays initial_state(std::int64_t world) const;
  // Gives nconmax or njmax this size, whatever the golden has found enough.
  void choose_capacity(const std::string& buffer, double size);
  [[nodiscard]] Arrays initial_states(std::int64_t first_world, int count) const;

  // Writes those of the step, one for each actuator.
  void write_controls(std::int64_t world, std::int64_t step, std::span<float> controls) const;
  [[nodiscard]] std::vector<double> controls(std::int64_t world, std::int64_t step) const;
  [[nodiscard]] bool changes_controls(std::int64_t step) const;

  // Of all that decides the trajectories. The capacities do not.
  [[nodiscard]] std::string hash() const;
};

}  // namespace truestep
