// `rollout`, and the rollouts of `baseline`.
#include "harness/report/rollout.hpp"

#include "harness/cases/goldens.hpp"
#include "harness/cases/scene.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/core/text.hpp"
#include "harness/results/runs_json.hpp"
#include "harness/step/dialects.hpp"
#include "harness/steppers/engine_process.hpp"

namespace truestep {
namespace {

// Baselines are of the two standard pipelines in the strict profile, at the first seed and the standard controls.
bool may_have_baseline(const RolloutReport& report, const Scenario& scenario) {
  const std::string& name = report.outcomes.back().variant;
  return (name == "step/plain" || name == "step/fast") && report.device.profile == "strict" && scenario.seed == 0 &&
         scenario.control_scale == 1 && !report.measurement.hashes.empty();
}

// A pipeline or a case without a usable baseline gets `otherwise`.
void compare_with_baseline(RolloutReport& report, Baselines& baselines, Verdict otherwise) {
  Outcome& whole = report.outcomes.back();
  const Measurement* recorded = baselines.find(whole);
  const bool usable = recorded != nullptr && recorded->inputs_hash == report.measurement.inputs_hash;
  whole.results.push_back(usable ? compare_digests(*recorded, report.measurement)
                                 : without_baseline(recorded, otherwise));
}

// An engine reads the model itself, and may take one that our own steppers cannot.
Scenario scenario_of(const std::string& name, const fs::path& source, const std::function<Golden()>& golden,
                     bool only_engines) {
  if (only_engines) return {name, source};
  Scenario scenario(name, golden());
  scenario.source = source;
  return scenario;
}

Scenario uncaptured_scenario(const fs::path& path) {
  const Golden golden = compile_model(path);
  if (const auto features = golden.features_against_rollouts(); !features.empty())
    throw InputError("{} cannot be rolled out: the step does not cover {}", path.string(), join(features, "; "));
  Scenario scenario = scenario_in(golden, path.stem());
  scenario.source = path;
  return scenario;
}

NamedScenario find_scenario(const std::string& name, const Options& options, bool only_engines, Sizing sizing) {
  if (names_a_file(name)) {
    require_file(name);
    const bool stored = names_a_golden(name);
    if (!stored && !only_engines && sizing == Sizing::by_its_start)
      return {uncaptured_scenario(name), shell_word(name)};
    const auto golden = [&] { return stored ? load_golden(fs::path(name)) : capture_inputs(name, {.samples = 1}); };
    return {scenario_of(fs::path(name).stem(), stored ? "" : name, golden, only_engines), shell_word(name)};
  }
  const std::vector<Case> cases = Library(options.library).select({name});
  if (cases.size() > 1) throw InputError("'{}' names {} cases, and a rollout takes one", name, cases.size());
  const auto golden = [&] { return load_golden(cases[0]); };
  return {scenario_of(cases[0].name, cases[0].scene, golden, only_engines),
          shell_word(cases[0].name) + (options.library.empty() ? "" : " --library " + shell_word(options.library)),
          cases[0].rollout_golden, cases[0].expectation()};
}

}  // namespace

NamedScenario load_scenario(const std::string& name, const Options& options, std::vector<std::string> pipelines,
                            Sizing sizing) {
  std::erase_if(pipelines, [](const std::string& text) { return text.empty() || text.starts_with("trace:"); });
  NamedScenario named =
      find_scenario(name, options, !pipelines.empty() && std::ranges::all_of(pipelines, names_an_engine), sizing);
  for (const auto& [flag, setting, value] :
       {std::tuple("contacts", "nconmax", options.contacts), std::tuple("rows", "njmax", options.rows)}) {
    if (!value) continue;
    named.scenario.choose_capacity(setting, *value);
    named.arguments += fmt::format(" --{} {}", flag, *value);
  }
  if (!options.dialect.empty()) {
    const std::int32_t rules = rules_named(named.scenario.chosen_dialect = options.dialect);
    if (!named.scenario.model.empty()) set_dialect(named.scenario.model, rules, {});
    named.arguments += " --dialect " + options.dialect;
  }
  named.scenario.control_scale = options.control_scale;
  if (options.control_scale != 1) named.arguments += fmt::format(" --control-scale {}", options.control_scale);
  return named;
}

ExitStatus rollout_command(const Options& options) {
  const Reporter reporter(options);
  RolloutPlan plan = options.rollout;
  plan.device = options.chosen_device();
  auto [scenario, arguments, envelope, expected] =
      load_scenario(options.names.front(), options, {plan.pipeline, plan.against});
  scenario.seed = options.capture.seed;
  plan.arguments = arguments;
  const StepperChoice choice(plan.pipeline, scenario, plan.device, options.verification.fault, options.dump_options());
  if (plan.worlds.count == 0) {
    const WorldRange usual = choice.usual_worlds();
    plan.worlds = {plan.worlds.first != 0 ? plan.worlds.first : usual.first, usual.count};
  }
  const auto [skipped, count] = options.verification.shard.range(plan.worlds.count);
  if (count == 0)
    throw InputError("{} worlds cannot be split into {} shards", plan.worlds.count, options.verification.shard.count);
  plan.worlds_of_all_shards = plan.worlds.count;
  plan.worlds = {plan.worlds.first + skipped, static_cast<int>(count)};
  plan.fault = options.verification.fault;
  plan.envelope = envelope;
  // A failure that is expected must not end the run.
  for (const Known& entry : reporter.known())
    plan.keep_going = plan.keep_going || (entry.failure && matches_glob(entry.case_name, scenario.name));
  plan.interrupted = catch_first_interrupt();

  RolloutReport report = roll_out(choice, plan);
  if (!envelope.empty() && may_have_baseline(report, scenario)) {
    Baselines baselines(Library(options.library).goldens() / "baselines");
    compare_with_baseline(report, baselines, Verdict::skipped);
  }
  for (Outcome& outcome : report.outcomes) {
    outcome.demand = Demand::in_run;
    outcome.expected = expected;
  }
  Json body = results_as_json(report.outcomes, report.device.profile);
  if (!report.assumed.empty()) body["assumed"] = report.assumed;
  body["rollout"] = report.details;
  body["rollout"]["case"] = scenario.name;
  const ExitStatus status =
      reporter.finish(report.device, body, [&](const Tally& tally) { print_rollout(report, tally); });
  if (report.interrupted && status != exit_failed) end_as_interrupted();
  return status;
}

std::vector<Outcome> baseline_rollouts(const Options& options, const DeviceChoice& device, Baselines& baselines) {
  const std::vector<std::string>& patterns = options.verification.variants;
  std::vector<Outcome> outcomes;
  for (const Case& one : Library(options.library).select(options.names)) {
    if (!fs::exists(one.rollout_golden)) continue;
    for (const std::string pipeline : {"plain", "fast"}) {
      const auto is_wanted = [&](const std::string& pattern) { return matches_glob(pattern, "step/" + pipeline); };
      if (!patterns.empty() && std::ranges::none_of(patterns, is_wanted)) continue;
      const NamedScenario named = load_scenario(one.name, options, {pipeline});
      RolloutReport report = roll_out(named.scenario, {.device = device,
                                                       .pipeline = pipeline,
                                                       .steps = baseline_steps,
                                                       .worlds = {0, baseline_worlds},
                                                       .shadowed = 32,
                                                       .hash_only = !options.update,
                                                       .envelope = named.envelope,
                                                       .arguments = named.arguments});
      if (!options.update) compare_with_baseline(report, baselines, Verdict::fail);
      report.outcomes.back().measurement = report.measurement;
      // The variants are shown by their own runs, unless they fail or leave a gap only here.
      std::ranges::copy_if(report.outcomes, std::back_inserter(outcomes), [](const Outcome& outcome) {
        return stage_of(outcome.variant) == "step" || outcome.verdict() == Verdict::fail || !outcome.unjudged.empty();
      });
    }
  }
  return outcomes;
}

}  // namespace truestep
