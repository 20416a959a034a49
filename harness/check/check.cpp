#include "harness/check/check.hpp"

#include <nlohmann/json.hpp>

#include "harness/check/judging.hpp"
#include "harness/core/hash.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/results/runs_json.hpp"
#include "harness/results/scorecard.hpp"
#include "harness/results/tail.hpp"

namespace truestep {
namespace {

// Whether early stops are rare enough to be tolerated shows only at the end, so there is a scorecard for either case.
class DumpScore {
 public:
  explicit DumpScore(const Dump& dump) : dump_(dump) {}

  void add(std::int64_t sample, std::vector<Finding> findings) {
    SamplePlace place{static_cast<int>(sample)};
    if (dump_.steps) std::tie(place.step, place.world) = step_and_world(dump_, sample);
    strict_.add(findings, place);
    for (Finding& finding : findings) early_stops_ += excuse_early_stop(finding) ? 1 : 0;
    lenient_.add(findings, place);
  }

  void fill(Outcome& outcome, std::int64_t whole_run) const {
    const std::int64_t tolerated = tolerated_early_stops(whole_run);
    if (early_stops_ == 0 || early_stops_ > tolerated) return strict_.fill(outcome);
    lenient_.fill(outcome);
    outcome.coverage.early_stops = early_stops_;
    outcome.tolerated_early_stops = tolerated;
  }

 private:
  const Dump& dump_;
  Scorecard strict_, lenient_;
  std::int64_t early_stops_ = 0;
};

// An array that is no output of the stage, and not nearly one, is somebody's own business.
void list_unrelated_outputs(const StageDump& stage, Outcome& outcome) {
  const std::vector<Field>& fields = dump_outputs(*stage.stage);
  for (const auto& [name, array] : stage.out) {
    if (std::ranges::count(fields, name, &Field::name) == 0)
      outcome.unjudged.push_back({name, "it is no output of this stage", false});
  }
}

// Whoever wrote such a dump did not ask for its probes to be judged.
void only_list_probes(Outcome& outcome) {
  for (Unjudged& part : outcome.unjudged) {
    if (part.what == "Mgrad" || part.what == "search" || part.what == "alpha") part.asked = false;
  }
}

// Padding that passes for dofs makes every matrix singular.
bool may_have_padded_dofs(const Outcome& outcome) {
  const Result* worst = worst_result(outcome.results);
  return outcome.coverage.judged == 0 && worst != nullptr &&
         (worst->check == "breakdown" || worst->rule == "indefinite-mass");
}

}  // namespace

Type find_precision(const StageDump& stage, const DumpReader& reader, const DumpOptions& options) {
  if (options.precision) return real_type(*options.precision);
  const auto is_narrow = [](const auto& entry) { return entry.second.type != Type::float64; };
  if (std::ranges::all_of(stage.in, is_narrow) && std::ranges::all_of(stage.out, is_narrow)) return Type::float32;
  std::optional<InputError> doubt;
  std::set<std::string> ignored;
  for (std::int64_t first = 0; first < reader.count(); first += reader.batch()) {
    const Samples samples = reader.read(first, std::min(reader.batch(), reader.count() - first), ignored);
    try {
      if (precision_of(*stage.stage, samples, options) == Type::float64) return Type::float64;
    } catch (const InputError& error) {
      if (!doubt) doubt.emplace(error);
    }
  }
  if (doubt) throw InputError(*doubt);
  return Type::float32;
}

std::pair<std::int64_t, std::int64_t> step_and_world(const Dump& dump, std::int64_t sample) {
  const auto label = [&](const std::optional<Array>& labels, const char* name, std::int64_t otherwise) {
    if (labels && labels->shape().empty()) return static_cast<std::int64_t>(labels->get(0));
    if (labels && static_cast<std::size_t>(sample) >= labels->size())
      throw InputError("/{} has {} entries, and there is a sample {}", name, labels->size(), sample);
    return labels ? static_cast<std::int64_t>(labels->get(sample)) : otherwise;
  };
  return {label(dump.steps, "step", sample), label(dump.worlds, "world", 0)};
}

Type judge_stage_dump(const Dump& dump, const StageDump& stage, const CheckPlan& plan, std::set<std::string>& assumed,
                      const BatchVisitor& visit) {
  std::string hint;
  try {
    const DumpReader reader(stage, plan.options);
    hint = reader.world_last_hint();
    const Type precision = find_precision(stage, reader, plan.options);
    if (plan.sample >= reader.count())
      throw InputError("--sample is {}, and /{} has the samples 0 to {}", *plan.sample, stage.stage->name(),
                       reader.count() - 1);
    const auto [start, count] =
        plan.sample ? std::pair<std::int64_t, std::int64_t>(*plan.sample, 1) : plan.shard.range(reader.count());
    std::optional<Progress> progress;
    if (!plan.quiet) progress.emplace("check", (count + reader.batch() - 1) / reader.batch());
    for (std::int64_t first = start; first < start + count; first += reader.batch()) {
      const Samples samples = reader.read(first, std::min(reader.batch(), start + count - first), assumed);
      if (!visit(first, samples, judge_samples(*stage.stage, samples, precision, plan.options.sharp, first, assumed)))
        break;
      hint.clear();
      if (progress) progress->advance(stage.stage->name());
    }
    return precision;
  } catch (const ShapeError& error) {
    throw InputError("{}: {}{}", dump.source, error.what(), hint);
  } catch (const InputError& error) {
    throw InputError("{}: {}", dump.source, error.what());
  }
}

std::string command_to_check(const std::string& path, const DumpOptions& options) {
  std::string command = "truestep check " + shell_word(path);
  if (options.world_last) command += " --world-last";
  if (!options.triangle.empty()) command += " --triangle " + options.triangle;
  if (options.dofs) command += fmt::format(" --dofs {}", *options.dofs);
  if (options.precision) command += fmt::format(" --precision {}", *options.precision);
  if (options.sharp) command += " --sharp";
  if (!options.dialect.empty()) command += " --dialect " + options.dialect;
  return command;
}

CheckReport check_dump(const Dump& dump, const CheckPlan& plan) {
  CheckReport report;
  for (const StageDump& stage : dump.stages) {
    Outcome outcome{.case_name = dump.name,
                    .variant = stage.stage->name() + "/" + plan.kernel,
                    .command = plan.command,
                    .demand = Demand::in_run};
    DumpScore card(dump);
    std::string hash;
    const Type precision = judge_stage_dump(dump, stage, plan, report.assumed,
                                            [&](std::int64_t first, const Samples& samples, const auto& findings) {
                                              for (std::size_t i = 0; i < findings.size(); ++i)
                                                card.add(first + static_cast<std::int64_t>(i), findings[i]);
                                              hash = hash_text(hash.append(hash_arrays(samples.out)));
                                              return true;
                                            });
    outcome.precision = 8 * static_cast<int>(size_of(precision));
    outcome.measurement = {.hashes = {hash}};
    card.fill(outcome, plan.sample ? 1 : DumpReader(stage, plan.options).count());
    if (dump.by_first_release) only_list_probes(outcome);
    list_unrelated_outputs(stage, outcome);
    if (may_have_padded_dofs(outcome) && plan.shard.count == 1)
      report.assumed.insert(fmt::format("if the last dofs of /{} are padding, give --dofs N", stage.stage->name()));
    if (outcome.samples > 0) report.outcomes.push_back(std::move(outcome));
  }
  return report;
}

Json check_as_json(const CheckReport& report) {
  Json json = results_as_json(report.outcomes, "unknown");
  json["assumed"] = report.assumed;
  return json;
}

}  // namespace truestep
