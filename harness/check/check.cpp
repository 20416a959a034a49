#include "harness/check/check.hpp"

#include "harness/check/judging.hpp"
#include "harness/core/hash.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/rollout/tail.hpp"
#include "harness/verify/judgement.hpp"

namespace truestep {
namespace {

// One wide value anywhere makes it a float64 kernel, so only then can the samples be judged.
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

// The worst sample of each check; in a rollout, the first that fails.
class Scorecard {
 public:
  explicit Scorecard(const Dump& dump) : dump_(dump) {}

  void add(std::int64_t sample, const std::vector<Finding>& findings) {
    Verdict verdict = Verdict::pass;
    for (const Finding& finding : findings) {
      if (finding.call == 0 && finding.verdict != Verdict::fail) verdict = std::max(verdict, finding.verdict);
      const bool rare = finding.verdict == Verdict::fail && finding.rare;
      early_stops_ += rare ? 1 : 0;
      keep(rare ? rare_ : worst_, sample, finding);
    }
    coverage_ += {verdict == Verdict::pass ? 1 : 0, verdict == Verdict::beyond_float32 ? 1 : 0,
                  verdict == Verdict::unconverged ? 1 : 0};
  }

  void fill(Outcome& outcome) {
    outcome.samples = coverage_.seen();
    const bool tolerated = early_stops_ <= tolerated_early_stops(outcome.samples);
    for (auto& [check, result] : rare_) {
      if (tolerated) result.verdict = Verdict::unconverged;
      if (tolerated) result.ratio.reset();
      if (worst_[check].verdict != Verdict::fail) worst_[check] = result;
    }
    if (tolerated) coverage_ += {-early_stops_, 0, early_stops_};
    outcome.coverage = coverage_;
    for (const auto& [check, result] : worst_) outcome.results.push_back(result);
  }

 private:
  void keep(std::map<std::string, Result>& results, std::int64_t sample, const Finding& finding) const {
    const auto known = results.find(finding.check);
    if (known != results.end() &&
        (!is_worse(finding, known->second) || (dump_.steps && known->second.verdict == Verdict::fail)))
      return;
    Result& result = results[finding.check] = {
        finding.check, finding.verdict, finding.ratio, finding.reason, static_cast<int>(sample), {}, {}, finding.map};
    if (dump_.steps) std::tie(result.step, result.world) = step_and_world(dump_, sample);
  }

  const Dump& dump_;
  std::map<std::string, Result> worst_, rare_;
  Coverage coverage_;
  std::int64_t early_stops_ = 0;
};

}  // namespace

std::pair<std::int64_t, std::int64_t> step_and_world(const Dump& dump, std::int64_t sample) {
  const auto label = [&](const std::optional<Array>& labels, const char* name, std::int64_t otherwise) {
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
    Progress progress("check", (count + reader.batch() - 1) / reader.batch());
    for (std::int64_t first = start; first < start + count; first += reader.batch()) {
      const Samples samples = reader.read(first, std::min(reader.batch(), start + count - first), assumed);
      if (!visit(first, samples, judge_samples(*stage.stage, samples, precision, first, assumed))) break;
      hint.clear();
      progress.advance(stage.stage->name());
    }
    return precision;
  } catch (const InputError& error) {
    const std::string text = error.what();
    const bool of_shape = text.find("shape") != std::string::npos || text.find("symmetric") != std::string::npos ||
                          text.find("reaches") != std::string::npos;
    throw InputError("{}{}{}", text.starts_with(dump.source) ? "" : dump.source + ": ", text, of_shape ? hint : "");
  }
}

std::string command_to_check(const std::string& path, const DumpOptions& options) {
  std::string command = "truestep check " + shell_word(path);
  if (options.world_last) command += " --world-last";
  if (!options.triangle.empty()) command += " --triangle " + options.triangle;
  if (options.dofs) command += fmt::format(" --dofs {}", *options.dofs);
  if (options.precision) command += fmt::format(" --precision {}", *options.precision);
  return command;
}

CheckReport check_dump(const Dump& dump, const CheckPlan& plan) {
  CheckReport report;
  for (const StageDump& stage : dump.stages) {
    Outcome outcome{
        .case_name = dump.name, .variant = stage.stage->name() + "/" + plan.kernel, .command = plan.command};
    Scorecard card(dump);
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
    card.fill(outcome);
    if (outcome.samples > 0) report.outcomes.push_back(std::move(outcome));
  }
  return report;
}

}  // namespace truestep
