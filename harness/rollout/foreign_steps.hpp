// One stage of steps that were taken elsewhere. Each is judged by itself, since each world may have a model of its own.
#pragma once

#include "harness/rollout/shadow.hpp"

namespace truestep {

class ForeignJudge {
 public:
  // Has the stepper make the further calls that the stage needs. The steps must outlive this.
  ForeignJudge(ShownStage shown, const Stepper& stepper, std::vector<ShadowedStep>& steps);

  // Fills in the stage's findings, once the earlier stages have theirs, and returns what had to be assumed. The stepper
  // may have gone on by then.
  std::set<std::string> judge();

 private:
  struct Sample {
    ShadowedStep* step;
    StageCall* call;
    bool is_finite = true;
    std::string refusal{};
    Samples prepared{};
    Arrays truth{};
    std::set<std::string> assumed{};
  };
  class Bench;

  void prepare(Sample& sample, Bench& bench) const;
  void make_further_calls(const Stepper& stepper);
  void judge(Sample& sample, Bench& bench) const;
  void for_each_sample(const std::function<void(Sample&, Bench&)>& work);

  ShownStage shown_;
  const Stage& stage_;
  const Scenario& scenario_;
  std::vector<Sample> samples_;
  Type precision_ = Type::float32;
};

}  // namespace truestep
