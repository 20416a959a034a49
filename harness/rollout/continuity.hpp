// Whether the stages of an engine or a dump belong together. Each is judged from its own inputs, so all may be right
// though one has ignored what came before it.
#pragma once

#include "harness/results/result.hpp"
#include "harness/steppers/stepper.hpp"

namespace truestep {

class ContinuityTest {
 public:
  // The stepper must be at its start, and outlive this.
  explicit ContinuityTest(const Stepper& stepper);

  // After each of the stepper's steps, which are counted from 0.
  void observe(std::int64_t step);
  // The stepper has been given a state, so its next step need not start where the last one ended.
  void forget_state() { states_.assign(states_.size(), {}); }

  [[nodiscard]] const Result& result() const { return result_; }

 private:
  // The values that an array of the step has at present, and where they are from.
  struct Source {
    Array values;
    std::string origin;
  };
  using Sources = std::map<std::string, Source>;

  // Returns the first input of the call that is not its source's, in words, or nothing.
  static std::string first_break(const StageCall& call, const Sources& sources);
  void take_outputs(const StageCall& call, Sources& sources) const;
  std::string observe_world(std::int64_t step, int world, const DumpOptions& options);

  const Stepper& stepper_;
  std::vector<Sources> states_;  // by world
  Result result_{.check = "continuity"};
};

}  // namespace truestep
