// Times whole steps of several pipelines in turns, from the same states.
#pragma once

#include "harness/results/result.hpp"
#include "harness/steppers/choice.hpp"

namespace truestep {

struct StepTiming {
  double seconds = 0;  // of one step, on average
  std::size_t bytes = 0;
  // Means over the worlds and over the last step of each turn, if the stepper shows them.
  std::optional<double> rows{}, iterations{};
  std::string trouble{};
  int troubled_world = 0;
};

// The steps are dealt into at most ten turns. Before each, every pipeline that can takes the state of the first one
// that shows its own, so that the chaos of a scene cannot give one of them easier steps.
std::vector<StepTiming> time_in_turns(const std::vector<const StepperChoice*>& choices, int worlds, int steps);

struct JudgedSteps {
  std::string failure{};  // the first
  std::vector<Unjudged> gaps{};
};

// Judges those steps, and the one off the clock before them, as a rollout does.
JudgedSteps judge_steps(const StepperChoice& choice, WorldRange worlds, int steps);

struct ScreenedTiming {
  double seconds = 0;
  std::vector<std::pair<std::string, double>> seconds_of_parts{};  // each run alone, in the order of the step
  std::string trouble{};
};

// Of a pipeline of kernels. This run reads the record of every step, off the clock, so it misses no trouble.
ScreenedTiming time_screened(const StepperChoice& choice, int worlds, int steps);

}  // namespace truestep
