// The reference as a pipeline: each stage is computed in 113 bits from float32 inputs, and rounded once. No float32
// kernel can do better, so it is the good side when there is no other.
#pragma once

#include "harness/steppers/host_stepper.hpp"

namespace truestep {

class ReferenceStepper final : public HostStepper {
 public:
  ReferenceStepper(const Scenario& scenario, WorldRange worlds);

  [[nodiscard]] StageRunner runner(const Stage& stage) const override;

 private:
  void start(const Arrays& state) override;
  std::vector<std::vector<StageCall>> advance(std::int64_t step, int evaluation, const Array& controls) override;

  std::vector<Arrays> states_;
};

}  // namespace truestep
