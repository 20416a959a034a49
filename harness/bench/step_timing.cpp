#include "harness/bench/step_timing.hpp"

#include "harness/core/hash.hpp"
#include "harness/results/gaps.hpp"
#include "harness/rollout/rollout.hpp"
#include "harness/steppers/kernel_stepper.hpp"

namespace truestep {
namespace {

constexpr int most_turns = 10, shadowed_steps = 32;

std::string trouble_in(int world, int step) {
  return fmt::format("by step {1}, world {0} is not finite, is past 1e10, or has a full buffer", world, step);
}

// An engine may number the joints in its own way.
bool has_the_same_state(const Scenario& one, const Scenario& other) {
  const auto layout = [](const Scenario& scenario) {
    return hash_arrays(pick(scenario.model, {"dof_parentid", "jnt_type", "qpos0"}));
  };
  return layout(one) == layout(other);
}

void share_state(const std::vector<std::unique_ptr<Stepper>>& steppers) {
  for (const auto& leader : steppers) {
    const Arrays state = steppers.size() > 1 ? leader->next_state() : Arrays{};
    if (state.empty()) continue;
    for (const auto& other : steppers) {
      if (other != leader && has_the_same_state(leader->scenario(), other->scenario())) other->take_state(state);
    }
    return;
  }
}

void add_share(std::optional<double>& mean, const std::optional<double>& value, int turns) {
  if (value) mean = mean.value_or(0) + *value / turns;
}

}  // namespace

std::vector<StepTiming> time_in_turns(const std::vector<const StepperChoice*>& choices, int worlds, int steps) {
  std::vector<std::unique_ptr<Stepper>> steppers;
  // The first step is off the clock, since it may compile or record a graph.
  for (const StepperChoice* choice : choices)
    steppers.emplace_back(choice->start({0, worlds}, {.only_timed = true}))->time_steps(1);
  std::vector<StepTiming> timings(choices.size());
  const int turns = std::min(steps, most_turns);
  for (int turn = 0, done = 0; turn < turns; ++turn) {
    const int length = (steps - done) / (turns - turn);
    done += length;
    share_state(steppers);
    for (std::size_t i = 0; i < steppers.size(); ++i) {
      StepTiming& timing = timings[i];
      if (!timing.trouble.empty()) continue;
      const Lap lap = steppers[i]->time_steps(length);
      timing.seconds += lap.seconds / steps;
      timing.bytes = steppers[i]->bytes();
      add_share(timing.rows, lap.rows, turns);
      add_share(timing.iterations, lap.iterations, turns);
      timing.troubled_world = lap.troubled_world.value_or(0);
      if (lap.troubled_world) timing.trouble = trouble_in(*lap.troubled_world, done);
    }
  }
  return timings;
}

JudgedSteps judge_steps(const StepperChoice& choice, WorldRange worlds, int steps) {
  const RolloutPlan plan{.device = choice.device,
                         .steps = steps + std::int64_t{1},
                         .worlds = worlds,
                         .shadowed = shadowed_steps,
                         .with_envelope = false};
  JudgedSteps judged;
  for (const Outcome& outcome : roll_out(choice, plan).outcomes) {
    const auto found = std::ranges::find(outcome.results, Verdict::fail, &Result::verdict);
    if (found != outcome.results.end()) {
      const std::string place =
          found->step && found->world ? fmt::format(" in step {} of world {}", *found->step, *found->world) : "";
      return {.failure = fmt::format("{} fails {}{}: {}", outcome.variant, found->check, place, found->reason)};
    }
    for (Unjudged& part : unjudged_of(outcome, false)) {
      // A benchmark does not list the runs of this rollout.
      part.precision = 0;
      if (part.is_gap()) judged.gaps.push_back(part);
    }
  }
  return judged;
}

ScreenedTiming time_screened(const StepperChoice& choice, int worlds, int steps) {
  KernelStepper stepper(choice.scenario, choice.kernels.value(), {0, worlds}, {.screen = true});
  stepper.step();
  ScreenedTiming timing;
  const int turns = std::min(steps, most_turns);
  for (int step = 1; step <= steps; ++step) {
    const Lap lap = stepper.time_steps(1);
    timing.seconds += lap.seconds / steps;
    if (lap.troubled_world) return {.trouble = trouble_in(*lap.troubled_world, step)};
    if (step * turns / steps == (step - 1) * turns / steps) continue;
    const auto parts = stepper.time_parts();
    timing.seconds_of_parts.resize(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      auto& [name, seconds] = timing.seconds_of_parts[i];
      name = parts[i].first;
      seconds += parts[i].second * choice.scenario.evaluations() / turns;
    }
  }
  return timing;
}

}  // namespace truestep
