// `explain`.
#include "harness/cli/inquiries.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/core/text.hpp"
#include "harness/reduce/reduction.hpp"
#include "harness/report/explanation.hpp"
#include "harness/results/runs_json.hpp"

namespace truestep {
namespace {

// An explanation counts as one run, whose check is named for the cause.
Outcome outcome_of_explanation(const Inquired& inquired) {
  const Recording& recording = *inquired.run.recording;
  const Explanation& found = inquired.run.explanation;
  const std::string stage = found.stage.empty() ? "step" : found.stage;
  Outcome outcome{.case_name = inquired.case_name, .variant = stage + "/" + recording.engine, .samples = 1};
  outcome.coverage.judged = 1;
  outcome.unjudged = recording.unknown;
  if (!found.gap.empty()) outcome.unjudged.push_back({"cause", found.gap});
  if (found.cause == Trouble::none) return outcome;
  outcome.results = {{.check = name_of(found.cause),
                      .verdict = Verdict::fail,
                      .reason = join(found.sentences, "\n"),
                      .step = recording.first_step + found.step,
                      .world = recording.world}};
  return outcome;
}

void add_reproducer(const Options& options, const Inquired& inquired, Json& json) {
  const std::optional<StageFailure>& failure = inquired.run.explanation.failure;
  if (inquired.run.explanation.cause != Trouble::fault) return;
  if (inquired.is_recorded) json["reproducer"] = fs::absolute(options.names.front()).string();
  if (!failure) return;
  for (const Outcome& outcome : inquired.run.report ? inquired.run.report->outcomes : std::vector<Outcome>{}) {
    const Result result{.check = failure->finding.check, .step = failure->step, .world = inquired.run.recording->world};
    if (const std::string command = outcome.command_for(result); !command.empty()) json["repeat"] = command;
  }
  if (!failure->dump.contains(failure->stage)) return;
  const fs::path path = reproducer_path(options, inquired.case_name, failure->stage, failure->step);
  try {
    write_dump(path, failure->dump, {}, true);
    json["reproducer"] = path.string();
    if (!json.contains("repeat")) json["repeat"] = "truestep check " + shell_word(path);
  } catch (const InputError& error) {
    json["sentences"].push_back(fmt::format("There is no reproducer: {}", error.what()));
  }
}

}  // namespace

ExitStatus explain_command(const Options& options) {
  const Reporter reporter(options);
  const auto interrupted = catch_first_interrupt();
  Inquired inquired = inquire(options, Detail::full, interrupted);
  if (inquired.is_recorded && (options.given.contains("pipeline") || !inquired.plan.fault.empty())) {
    inquired.plan.device = options.chosen_device();
    inquired.run = run_again(*inquired.run.recording, inquired.run.explanation, inquired.plan);
    inquired.is_recorded = false;
  }
  const auto& [recording, found, report] = inquired.run;
  const bool has_trouble = found.cause != Trouble::none || !found.gap.empty();
  Json explanation = explanation_as_json(inquired.case_name, recording ? &*recording : nullptr, found);
  add_reproducer(options, inquired, explanation);

  std::vector<Outcome> outcomes =
      has_trouble || !report ? std::vector{outcome_of_explanation(inquired)} : report->outcomes;
  Json body = results_as_json(outcomes, "unknown");
  if (report && !has_trouble) {
    for (Outcome& outcome : outcomes) {
      outcome.demand = Demand::in_run;
      outcome.expected = inquired.expected;
    }
    body = results_as_json(outcomes, report->device.profile);
    body["rollout"] = report->details;
    body["rollout"]["case"] = inquired.case_name;
    if (!recording) {
      explanation["sentences"].push_back(
          fmt::format("In {} steps nothing has blown up in any world, and no stage has failed.",
                      to_text(report->details.at("steps"))));
    }
  }
  for (const char* key : {"cause", "step", "world", "stage", "names"}) body[key] = explanation.at(key);
  body["explanation"] = explanation;
  DeviceChoice device = report ? report->device : inquired.plan.device;
  if (inquired.is_recorded) device.engine = recording->description;
  const ExitStatus status =
      reporter.finish(device, body, [&](const Tally&) { fmt::print("{}", describe_explanation(explanation)); });
  if (report && report->interrupted && status != exit_failed) end_as_interrupted();
  return status;
}

}  // namespace truestep
