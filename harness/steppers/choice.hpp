// What the text of a pipeline names, ready to be started on any worlds.
#pragma once

#include "harness/steppers/pipeline.hpp"
#include "harness/steppers/stepper.hpp"

namespace truestep {

class StepperChoice {
 public:
  using Start = std::function<std::unique_ptr<Stepper>(const Scenario&, WorldRange, Probes)>;

  // `text` is "reference", "dump:FILE", or that of a Pipeline. Throws InputError.
  StepperChoice(const std::string& text, Scenario given, const DeviceChoice& standard, const std::string& fault = "",
                const DumpOptions& options = {});
  // A stepper that the caller implements.
  StepperChoice(std::string kernel, Scenario given, Start start)
      : name(std::move(kernel)), given_scenario(std::move(given)), scenario(given_scenario), start_(std::move(start)) {}
  StepperChoice(const StepperChoice&) = delete;
  StepperChoice& operator=(const StepperChoice&) = delete;

  // The choice must outlive it.
  [[nodiscard]] std::unique_ptr<Stepper> start(WorldRange worlds, Probes probes) const {
    return start_(scenario, worlds, probes);
  }

  // Throws InputError if it is a recording that ends before.
  void require_steps(std::int64_t steps) const;
  // All of a recording, or else as many as suit the device.
  [[nodiscard]] WorldRange usual_worlds() const;

  std::string name;
  Scenario given_scenario, scenario;  // the second with a solver that the stepper takes
  DeviceChoice device = no_device();
  std::optional<Pipeline> kernels;  // if it is a pipeline of variants
  std::optional<std::int64_t> recorded_steps;

 private:
  std::optional<WorldRange> recorded_worlds_;
  Start start_;
};

// The file of "dump:FILE", or of a bare FILE.h5.
std::optional<fs::path> dump_named(const std::string& text);

bool names_kernels(const std::string& text);

}  // namespace truestep
