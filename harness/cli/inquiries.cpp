#include "harness/cli/inquiries.hpp"

#include "harness/reduce/scene_text.hpp"
#include "harness/step/dialects.hpp"
#include "harness/steppers/engine_process.hpp"

namespace truestep {
namespace {

constexpr int usual_inquired_worlds = 8;

ExplainedRun explain_file(const fs::path& path, const Options& options, Detail detail) {
  Recording recording = read_recording(path);
  if (recording.has_inputs && options.speed_limit > recording.speed_limit) {
    throw InputError("--speed-limit is {:g}, and {} ends at its own limit of {:g}; it can only be lowered",
                     *options.speed_limit, path.string(), recording.speed_limit);
  }
  recording.speed_limit = options.speed_limit.value_or(recording.speed_limit);
  if (!options.dialect.empty()) set_dialect(recording.scenario.model, rules_named(options.dialect), {});
  return {recording, explain(recording, detail)};
}

// The first world that has a cause speaks for the dump.
ExplainedRun explain_mjlab_dump(const fs::path& path, const Options& options, Detail detail) {
  const TemporaryFolder folder;
  const std::vector<fs::path> files = convert_mjlab_dump(path, options.model, folder.path());
  if (options.rollout.worlds.first >= std::ssize(files))
    throw InputError("{} has {} worlds, and --first-world is {}", path.string(), files.size(),
                     options.rollout.worlds.first);
  std::optional<ExplainedRun> first;
  for (const fs::path& file : std::span(files).subspan(options.rollout.worlds.first)) {
    ExplainedRun run = explain_file(file, options, detail);
    if (run.explanation.cause != Trouble::none) return run;
    if (!first) first = run;
  }
  return *first;
}

}  // namespace

Inquired inquire(const Options& options, Detail detail, const std::function<bool()>& interrupted) {
  const std::string& name = options.names.front();
  RolloutPlan plan = options.rollout;
  plan.fault = options.verification.fault;
  plan.interrupted = interrupted;
  if (names_a_file(name)) require_file(name);
  const bool is_mjlab = extension_of(name) == ".npz";
  if (!is_mjlab && !options.model.empty()) throw InputError("--model is for mjlab's dump, and {} is none", name);
  if (is_mjlab || (names_a_file(name) && is_recording(name))) {
    for (const std::string option : {"steps", "worlds", "seed", "control-scale", "contacts", "rows"}) {
      if (options.given.contains(option))
        throw InputError("--{} is for a model to run, and {} has been run", option, name);
    }
    plan.device = no_device();
    return {fs::path(name).stem(), (is_mjlab ? explain_mjlab_dump : explain_file)(name, options, detail), plan, true};
  }

  plan.device = options.chosen_device();
  auto [scenario, arguments, envelope, expected] = load_scenario(name, options, {plan.pipeline}, Sizing::by_its_start);
  scenario.seed = options.capture.seed;
  scenario.starts_exactly = is_reduced_model(scenario.source);
  if (plan.worlds.count == 0) plan.worlds.count = scenario.starts_exactly ? 1 : usual_inquired_worlds;
  plan.arguments = scenario.starts_exactly ? "" : arguments;
  return {scenario.name, explain_run(scenario, plan, options.speed_limit.value_or(usual_speed_limit), detail), plan,
          false, expected};
}

}  // namespace truestep
