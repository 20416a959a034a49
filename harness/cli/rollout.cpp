// `rollout`, and the rollouts of `baseline`.
#include "harness/report/rollout.hpp"

#include "harness/cases/goldens.hpp"
#include "harness/cases/scene.hpp"
#include "harness/cli/commands.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/core/text.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

// Baselines are of the two standard pipelines in the strict profile, at the first seed.
bool may_have_baseline(const RolloutReport& report, const Scenario& scenario) {
  const std::string& name = report.outcomes.back().variant;
  return (name == "step/plain" || name == "step/fast") && report.device.profile == "strict" && scenario.seed == 0 &&
         !report.measurement.hashes.empty();
}

// A pipeline or a case without a usable baseline gets `otherwise`.
void compare_with_baseline(RolloutReport& report, Baselines& baselines, Verdict otherwise) {
  Outcome& whole = report.outcomes.back();
  const Measurement* recorded = baselines.find(whole);
  const bool usable = recorded != nullptr && recorded->inputs_hash == report.measurement.inputs_hash;
  whole.results.push_back(usable ? compare_digests(*recorded, report.measurement)
                                 : without_baseline(recorded, otherwise));
}

NamedScenario find_scenario(const std::string& name, const Options& options) {
  if (names_a_file(name)) {
    require_file(name);
    const Golden golden = names_a_golden(name) ? load_golden(fs::path(name)) : capture_inputs(name, {.samples = 1});
    return {Scenario(fs::path(name).stem(), golden), shell_word(name)};
  }
  const std::vector<Case> cases = Library(options.library).select({name});
  if (cases.size() > 1) throw InputError("'{}' names {} cases, and a rollout takes one", name, cases.size());
  return {Scenario(cases[0].name, load_golden(cases[0])),
          shell_word(cases[0].name) + (options.library.empty() ? "" : " --library " + shell_word(options.library)),
          cases[0].rollout_golden, cases[0].beyond_float32};
}

}  // namespace

NamedScenario load_scenario(const std::string& name, const Options& options) {
  NamedScenario named = find_scenario(name, options);
  for (const auto& [flag, setting, value] :
       {std::tuple("contacts", "nconmax", options.contacts), std::tuple("rows", "njmax", options.rows)}) {
    if (!value) continue;
    named.scenario.start[setting] = filled(Type::int32, {}, *value);
    named.arguments += fmt::format(" --{} {}", flag, *value);
  }
  named.scenario.control_scale = options.control_scale;
  if (options.control_scale != 1) named.arguments += fmt::format(" --control-scale {}", options.control_scale);
  return named;
}

ExitStatus rollout_command(const Options& options) {
  RolloutPlan plan = options.rollout;
  if (!plan.record.empty()) require_writable(plan.record);
  plan.device = options.chosen_device();
  auto [scenario, arguments, envelope, may_go_unjudged] = load_scenario(options.names.front(), options);
  scenario.seed = options.capture.seed;
  plan.arguments = arguments;
  if (plan.worlds.count == 0) plan.worlds.count = plan.device.emulated() ? 8 : 256;
  const auto [skipped, count] = options.verification.shard.range(plan.worlds.count);
  if (count == 0)
    throw InputError("{} worlds cannot be split into {} shards", plan.worlds.count, options.verification.shard.count);
  plan.worlds = {plan.worlds.first + skipped, static_cast<int>(count)};
  plan.fault = options.verification.fault;
  plan.envelope = envelope;
  plan.interrupted = catch_first_interrupt();

  RolloutReport report = roll_out(scenario, plan);
  if (!envelope.empty() && may_have_baseline(report, scenario)) {
    Baselines baselines(Library(options.library).goldens() / "baselines");
    compare_with_baseline(report, baselines, Verdict::skipped);
  }
  print_rollout(report);
  Json body = results_as_json(report.outcomes, report.device.profile);
  body["rollout"] = report.details;
  body["rollout"]["case"] = scenario.name;
  write_reports(options, &report.device, body);
  if (report.failed()) return exit_failed;
  if (report.interrupted) end_as_interrupted();
  for (const Outcome& outcome : report.outcomes) {
    if (outcome.coverage.judged == 0 && !may_go_unjudged)
      throw InputError("nothing was judged of {}: every step was unconverged or beyond float32", outcome.variant);
  }
  return exit_held;
}

std::vector<Outcome> baseline_rollouts(const Options& options, const DeviceChoice& device, Baselines& baselines) {
  const std::vector<std::string>& patterns = options.verification.variants;
  std::vector<Outcome> outcomes;
  for (const Case& one : Library(options.library).select(options.names)) {
    if (!fs::exists(one.rollout_golden)) continue;
    for (const std::string pipeline : {"plain", "fast"}) {
      const auto is_wanted = [&](const std::string& pattern) { return matches_glob(pattern, "step/" + pipeline); };
      if (!patterns.empty() && std::ranges::none_of(patterns, is_wanted)) continue;
      const NamedScenario named = load_scenario(one.name, options);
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
      // The variants are shown by their own runs, unless they fail only here.
      std::ranges::copy_if(report.outcomes, std::back_inserter(outcomes), [](const Outcome& outcome) {
        return stage_of(outcome.variant) == "step" || outcome.verdict() == Verdict::fail;
      });
    }
  }
  return outcomes;
}

}  // namespace truestep
