// What the text of a pipeline names, ready to be started on any worlds.
#pragma once

#include "harness/steppers/engine.hpp"
#include "harness/steppers/pipeline.hpp"

namespace truestep {

class StepperChoice {
 public:
  using Start = std::function<std::unique_ptr<Stepper>(const Scenario&, WorldRange, Probes)>;

  // `text` is "reference", "dump:FILE", "engine:NAME", or that of a Pipeline. Throws InputError.
  StepperChoice(const std::string& text, Scenario given, const DeviceChoice& standard, const std::string& fault = "",
                const DumpOptions& options = {});
  StepperChoice(EngineLink link, Scenario given) : given_scenario(std::move(given)), scenario(given_scenario) {
    use_engine(std::move(link));
  }
  StepperChoice(const StepperChoice&) = delete;
  StepperChoice& operator=(const StepperChoice&) = delete;

  // The choice must outlive it.
  [[nodiscard]] std::unique_ptr<Stepper> start(WorldRange worlds, Probes probes) const {
    return start_(scenario, worlds, probes);
  }

  // Such as "solve/fast", or "solve/mujoco-warp".
  [[nodiscard]] std::string variant_of(const std::string& stage) const {
    return kernels && kernels->variants.contains(stage) ? kernels->variants.at(stage).name() : stage + "/" + name;
  }

  // Throws InputError if it is a recording that ends before.
  void require_steps(std::int64_t steps) const;
  // All of a recording, or else as many as suit the device.
  [[nodiscard]] WorldRange usual_worlds() const;

  std::string name;
  Scenario given_scenario, scenario;  // the second as the stepper takes it: with its solver, or an engine's model
  DeviceChoice device = no_device();
  std::optional<Pipeline> kernels;  // if it is a pipeline of variants
  std::optional<Engine> engine;
  std::optional<std::int64_t> recorded_steps;

 private:
  void use_engine(EngineLink link);

  std::optional<WorldRange> recorded_worlds_;
  Start start_;
};

// The file of "dump:FILE", or of a bare FILE.h5.
std::optional<fs::path> dump_named(const std::string& text);

bool names_kernels(const std::string& text);

}  // namespace truestep
