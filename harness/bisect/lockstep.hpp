// The bad pipeline's rollout, in which each stage is also run by the good pipeline's variant on the same inputs. Up to
// the first difference this is the good pipeline's rollout too, and after it chaos never enters the comparison.
#pragma once

#include "harness/rollout/shadow.hpp"
#include "harness/steppers/choice.hpp"
#include "harness/steppers/kernel_stepper.hpp"

namespace truestep {

// Both sides are pipelines of variants.
class Lockstep {
 public:
  Lockstep(const StepperChoice& good, const StepperChoice& bad, WorldRange worlds);

  // Takes a step, or under RK4 one evaluation. Throws KernelError.
  void evaluate();
  // On the emulator, the order in which the bad side's lanes and blocks run.
  void shuffle(std::uint64_t seed) const;

  // For each of the wiring's compared buffers; 0 means the same bits.
  [[nodiscard]] std::span<const float> scores(int world) const { return scores_[world].values<float>(); }
  [[nodiscard]] const std::vector<Compared>& compared() const { return good.wiring().compared; }
  [[nodiscard]] bool differs(int world, std::size_t segment) const;
  [[nodiscard]] std::size_t segments() const { return bad.wiring().segments.size(); }
  [[nodiscard]] std::int64_t last_evaluation() const { return evaluations_ - 1; }
  [[nodiscard]] std::int64_t last_step() const { return last_evaluation() / bad_side.scenario.evaluations(); }

  // What the stage's judge says of one side's outputs, in these worlds.
  [[nodiscard]] std::vector<std::vector<Finding>> judge(const KernelStepper& stepper, std::size_t segment,
                                                        const std::vector<int>& worlds) const;

  const StepperChoice &good_side, &bad_side;
  KernelStepper bad, good;
  std::span<const Watched> watched;

 private:
  Array scores_;
  std::int64_t evaluations_ = 0;
};

}  // namespace truestep
