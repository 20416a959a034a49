#include "harness/steppers/choice.hpp"

#include "harness/steppers/dump_stepper.hpp"
#include "harness/steppers/engine_process.hpp"
#include "harness/steppers/kernel_stepper.hpp"
#include "harness/steppers/reference_stepper.hpp"

namespace truestep {

std::optional<fs::path> dump_named(const std::string& text) {
  const std::string prefix = "dump:";
  if (text.starts_with(prefix)) return text.substr(prefix.size());
  const bool plain_file = !text.starts_with("trace:") && !names_an_engine(text) &&
                          (extension_of(text) == ".h5" || extension_of(text) == ".hdf5");
  return plain_file ? std::optional<fs::path>(text) : std::nullopt;
}

bool names_kernels(const std::string& text) {
  return text != "reference" && !names_an_engine(text) && !dump_named(text);
}

StepperChoice::StepperChoice(const std::string& text, Scenario given, const DeviceChoice& standard,
                             const std::string& fault, const DumpOptions& options)
    : name(text), given_scenario(std::move(given)), scenario(given_scenario) {
  if (names_kernels(text)) {
    const Pipeline& pipeline = kernels.emplace(text, scenario, standard, fault);
    name = pipeline.name;
    device = pipeline.device;
    scenario = pipeline.adapt(scenario);
    start_ = [&pipeline](const Scenario& run, WorldRange worlds, Probes probes) {
      return std::make_unique<KernelStepper>(run, pipeline, worlds, probes);
    };
    return;
  }
  if (!fault.empty()) throw InputError("a fault can be planted only in our kernels, and not in '{}'", text);
  if (names_an_engine(text)) {
    use_engine(start_engine(text, scenario, standard));
    return;
  }
  if (const std::optional<fs::path> path = dump_named(text)) {
    const auto recorded = std::make_shared<const RecordedSteps>(*path, options);
    name = "dump";
    recorded_steps = recorded->steps;
    recorded_worlds_ = recorded->worlds;
    start_ = [recorded](const Scenario& run, WorldRange worlds, Probes) {
      return std::make_unique<DumpStepper>(run, worlds, recorded);
    };
    return;
  }
  start_ = [](const Scenario& run, WorldRange worlds, Probes) {
    return std::make_unique<ReferenceStepper>(run, worlds);
  };
}

void StepperChoice::use_engine(EngineLink link) {
  const Engine& own = engine.emplace(std::move(link));
  name = own.name;
  device = own.device;
  scenario = own.scenario(given_scenario);
  if (given_scenario.model.empty()) {
    scenario.source = given_scenario.source;
    given_scenario = scenario;
  }
  start_ = [&own](const Scenario& run, WorldRange worlds, Probes probes) {
    return std::make_unique<EngineStepper>(run, worlds, own, probes.only_timed);
  };
}

void StepperChoice::require_steps(std::int64_t steps) const {
  if (recorded_steps && *recorded_steps < steps)
    throw InputError("the dump has {0} steps, and {1} are asked for; give --steps {0}", *recorded_steps, steps);
}

WorldRange StepperChoice::usual_worlds() const {
  return recorded_worlds_.value_or(WorldRange{0, device.kind == "none" || device.emulated() ? 8 : 256});
}

}  // namespace truestep
