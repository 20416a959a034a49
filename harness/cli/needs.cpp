// `truestep --needs COMMAND ...`: what `./run` has to build before the command can run.
#include "harness/cli/commands.hpp"
#include "harness/steppers/engine_process.hpp"

namespace truestep {
namespace {

bool names_a_model(const Options& options) {
  return std::ranges::any_of(options.names, [](const std::string& name) {
    return names_a_file(name) && fs::is_regular_file(name) && !names_a_golden(name);
  });
}

std::vector<std::string> pipelines_of(const Options& options) {
  std::vector<std::string> pipelines = options.pipelines;
  pipelines.insert(pipelines.end(),
                   {options.rollout.pipeline, options.rollout.against, options.bisect.good, options.bisect.bad});
  return pipelines;
}

bool may_use_a_gpu(const std::string& command, const Options& options) {
  if (command == "list") return options.names == std::vector<std::string>{"devices"} || !options.resources.empty();
  const auto names_a_card = [](const std::string& text) {
    return !names_an_engine(text) &&
           (text.find("@cuda") != std::string::npos || text.find("@hip") != std::string::npos);
  };
  return !options.device.starts_with("emu") || std::ranges::any_of(pipelines_of(options), names_a_card);
}

}  // namespace

// A line is a target of the build. In it, "gpu" stands for the back end of each card that the machine has.
void print_needs(const std::string& command, const Options& options) {
  if (command == "capture" || command == "regen") return fmt::print("capture\n");
  if (command == "check" || command == "report" || command == "diff") return;
  const bool of_catalogue = command == "bench" && options.names == std::vector<std::string>{"catalogue"};
  if (names_a_model(options) || command == "reduce" || (of_catalogue && may_use_a_gpu(command, options)))
    fmt::print("capture\n");
  // The fault in a recording is reduced under its engine.
  const auto needs_python = [&](const std::string& name) {
    return extension_of(name) == ".npz" || (command == "reduce" && names_a_file(name) && names_a_golden(name));
  };
  if (std::ranges::any_of(pipelines_of(options), names_an_engine) || std::ranges::any_of(options.names, needs_python))
    fmt::print("python\n");
  const bool lists_faults = command == "list" && options.names == std::vector<std::string>{"faults"};
  std::vector<std::string> modules{""};
  if (lists_faults || !options.verification.fault.empty()) modules.emplace_back("-faults");
  if (options.profile != "strict") modules.push_back("-" + options.profile);
  for (const std::string& suffix : modules) {
    if (!suffix.empty()) fmt::print("emulator{}\n", suffix);
    if (may_use_a_gpu(command, options)) fmt::print("gpu{}\n", suffix);
  }
  if (command == "bench" && may_use_a_gpu(command, options)) fmt::print("cusolver\n");
}

}  // namespace truestep
