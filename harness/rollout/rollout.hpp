// Runs a stepper for many steps, and judges it.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/results/result.hpp"
#include "harness/rollout/shadow.hpp"
#include "harness/steppers/choice.hpp"

namespace truestep {

// A baseline holds the digest of the first worlds after each of the first steps.
inline constexpr int baseline_worlds = 8, baseline_steps = 200;

struct RolloutPlan {
  DeviceChoice device;
  std::string pipeline = "fast", against{}, fault{};
  std::int64_t steps = 1000;
  WorldRange worlds{};
  int worlds_of_all_shards = 0;  // if these worlds are one shard of a run
  std::int64_t shadowed = 2048;  // world-steps that the reference judges, besides the flagged ones
  bool hash_only = false, keep_going = false, with_envelope = true;
  fs::path record{}, envelope{};        // the golden of the envelope, if there may be one
  std::string arguments{};              // that name the scenario on the command line, if a command can repeat the run
  std::function<bool()> interrupted{};  // asked before each step
  std::function<void(const ShadowedStep&)> on_departure{};  // gets each judged step that does not simply pass
  // Returns whether the run should end. Whoever gives it finds out for itself why a world has blown up.
  std::function<bool(const Stepper&, std::span<const Watched>)> after_step{};
};

struct RolloutReport {
  DeviceChoice device;
  // One for each variant, and last one for the pipeline as a whole, whose variant is step/PIPELINE.
  std::vector<Outcome> outcomes{};
  Json details{};
  Measurement measurement{};  // for a baseline; without hashes if the run lacks its worlds
  std::set<std::string> assumed{};
  bool interrupted = false;

  [[nodiscard]] bool failed() const;
};

// The first runs the plan's pipeline. A stepper without a screen has every step of every world judged.
RolloutReport roll_out(const Scenario& scenario, const RolloutPlan& plan);
RolloutReport roll_out(const StepperChoice& choice, const RolloutPlan& plan);

// The check "baseline-bits", over the steps that both have.
Result compare_digests(const Measurement& recorded, const Measurement& now);

}  // namespace truestep
