#include <algorithm>
#include <set>

#include "harness/core/text.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

constexpr int failures_shown_per_check = 2;

// The outcomes of one variant in one precision, added up.
struct Tally {
  std::int64_t samples = 0;
  int failed_cases = 0;
  Coverage coverage;
  double worst_ratio = -1;
  std::string worst_case;
  std::set<std::string> failed_checks, held_checks;
  std::map<std::string, int> skips;  // by reason

  void add(const Outcome& outcome) {
    samples += outcome.samples;
    coverage += outcome.coverage;
    failed_cases += outcome.verdict() == Verdict::fail ? 1 : 0;
    for (const Result& result : outcome.results) {
      if (result.verdict == Verdict::fail) failed_checks.insert(result.check);
      if (result.verdict == Verdict::pass) held_checks.insert(result.check);
      if (result.verdict == Verdict::skipped) ++skips[result.check + ": " + result.reason];
      if (result.ratio > worst_ratio) std::tie(worst_ratio, worst_case) = std::pair(*result.ratio, outcome.case_name);
    }
  }

  [[nodiscard]] std::int64_t skipped() const { return samples - coverage.seen(); }

  [[nodiscard]] std::string also_held() const {
    std::vector<std::string> held;
    for (const std::string check : {"repeat", "batch", "exact", "devices", "baseline-bits"}) {
      if (held_checks.contains(check) && !failed_checks.contains(check)) held.push_back(split(check, '-').front());
    }
    return join(held, " ");
  }

  [[nodiscard]] std::string verdict() const {
    if (failed_cases > 0) return "FAIL " + join({failed_checks.begin(), failed_checks.end()}, " ");
    return name_of(coverage.verdict());
  }
};

std::string describe_failures(const std::vector<const Outcome*>& outcomes, bool verbose) {
  std::string text;
  std::map<std::string, int> counts;
  for (const Outcome* outcome : outcomes) {
    for (const Result& result : outcome->results) {
      if (result.verdict != Verdict::fail || (++counts[result.check] > failures_shown_per_check && !verbose)) continue;
      text += fmt::format("{}\n\n", describe_failure(*outcome, result));
    }
  }
  for (const auto& [check, count] : counts) {
    if (verbose || count <= failures_shown_per_check) continue;
    text += fmt::format("{} (float{}) fails {} on {} more cases; --verbose shows them\n\n", outcomes[0]->variant,
                        outcomes[0]->precision, check, count - failures_shown_per_check);
  }
  return text;
}

}  // namespace

std::string describe_failure(const Outcome& outcome, const Result& result) {
  const std::string command = outcome.command_for(result);
  return fmt::format("FAIL {} (float{}) on {}{}, check {}: {}{}", outcome.variant, outcome.precision, outcome.case_name,
                     result.place(), result.check, join(split(result.reason, '\n'), "\n  "),
                     command.empty() ? "" : "\n  repeat: " + command);
}

std::vector<std::vector<const Outcome*>> by_variant(const std::vector<Outcome>& outcomes) {
  std::vector<std::vector<const Outcome*>> groups;
  std::vector<std::string> stages = stage_names();
  stages.emplace_back("step");
  for (const std::string& stage : stages) {
    std::map<std::pair<std::string, int>, std::vector<const Outcome*>> of_stage;
    for (const Outcome& outcome : outcomes) {
      if (stage_of(outcome.variant) == stage) of_stage[{outcome.variant, outcome.precision}].push_back(&outcome);
    }
    for (auto& [key, group] : of_stage) groups.push_back(std::move(group));
  }
  return groups;
}

std::string describe_outcomes(const std::vector<Outcome>& outcomes, const std::string& device, bool verbose) {
  if (outcomes.empty()) return "There is nothing to run in this part.\n";
  std::string text;
  Table table({"variant", ">bits", ">cases", ">judged", ">beyond", ">unconverged", ">skipped", ">error/bound",
               "worst on", "also held", "verdict"});
  std::vector<std::string> skips;
  Tally total;
  for (const auto& group : by_variant(outcomes)) {
    text += describe_failures(group, verbose);
    Tally tally;
    for (const Outcome* outcome : group) {
      tally.add(*outcome);
      total.add(*outcome);
    }
    const auto number = [](auto value) { return std::to_string(value); };
    table.add({group[0]->variant, number(group[0]->precision), number(group.size()), number(tally.coverage.judged),
               number(tally.coverage.beyond_float32), number(tally.coverage.unconverged), number(tally.skipped()),
               tally.worst_ratio < 0 ? "-" : fmt::format("{:.3g}", tally.worst_ratio), tally.worst_case,
               tally.also_held(), tally.verdict()});
    for (const auto& [reason, count] : tally.skips) {
      skips.push_back(
          fmt::format("  {} (float{}), {} of its cases, {}", group[0]->variant, group[0]->precision, count, reason));
    }
  }
  text += table.text();
  constexpr std::size_t skips_shown = 4;
  if (!skips.empty()) text += "\nSkipped checks:\n";
  for (std::size_t i = 0; i < skips.size() && (verbose || i < skips_shown); ++i) text += fmt::format("{}\n", skips[i]);
  if (!verbose && skips.size() > skips_shown)
    text += fmt::format("  and {} more; --verbose shows them\n", skips.size() - skips_shown);

  const auto share = [&](std::int64_t count) { return 100.0 * count / std::max<std::int64_t>(total.samples, 1); };
  text += fmt::format(
      "\nOf {} samples {:.1f}% were judged, {:.1f}% beyond-float32, {:.1f}% unconverged and {:.1f}% skipped.\n",
      total.samples, share(total.coverage.judged), share(total.coverage.beyond_float32),
      share(total.coverage.unconverged), share(total.skipped()));
  text +=
      fmt::format("On {}, {} of {} runs of a variant on a case failed.\n", device, total.failed_cases, outcomes.size());
  return text;
}

}  // namespace truestep
