// One variant for each stage of a step, on one device.
#pragma once

#include "harness/device/device.hpp"
#include "harness/step/scenario.hpp"
#include "harness/steppers/nudge.hpp"

namespace truestep {

class Pipeline {
 public:
  // `text` is plain or fast, then any ",STAGE=VARIANT[:TUNABLE=VALUE]...", and then "@DEVICE" or "@MODULE" to run
  // elsewhere than on `standard`. Throws InputError, also for an override that the scenario would never run.
  Pipeline(const std::string& text, const Scenario& scenario, const DeviceChoice& standard,
           const std::string& fault_name = "");

  std::string name;  // without the place
  DeviceChoice device;
  std::optional<Nudge> nudge;
  Module module;
  const truestep_fault* fault = nullptr;
  std::map<std::string, Variant> variants;  // by stage; hessian and cholesky are tunables of the solve

  // The scenario with a solver that the pipeline takes.
  [[nodiscard]] Scenario adapt(Scenario scenario) const;

 private:
  void apply(const std::string& stage, const std::string& choice, const Scenario& scenario);
};

}  // namespace truestep
