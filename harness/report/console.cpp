#include <algorithm>
#include <set>

#include "harness/core/text.hpp"
#include "harness/report/remarks.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

constexpr int failures_shown_per_check = 2;
constexpr std::size_t remarks_shown_per_kind = 12;

// The outcomes of one variant in one precision, added up.
struct VariantRow {
  std::int64_t samples = 0;
  Coverage coverage;
  double worst_ratio = -1;
  std::string worst_case;
  std::set<std::string> failed_checks, held_checks;
  std::map<std::string, int> skips;  // by reason

  void add(const Outcome& outcome) {
    samples += outcome.samples;
    coverage += outcome.coverage;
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
};

std::string describe_failures(const std::vector<const Outcome*>& outcomes, bool verbose) {
  std::string text;
  std::map<std::string, int> counts;
  for (const Outcome* outcome : outcomes) {
    for (const Result& result : outcome->results) {
      if (!result.fails() || (++counts[result.check] > failures_shown_per_check && !verbose)) continue;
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

std::string label_of(const std::vector<const Outcome*>& outcomes) {
  std::set<std::string> failed;
  Coverage coverage;
  bool incomplete = false;
  bool known = false;
  for (const Outcome* outcome : outcomes) {
    coverage += outcome->coverage;
    incomplete = incomplete || std::ranges::any_of(outcome->unjudged, &Unjudged::is_gap);
    for (const Result& result : outcome->results) {
      if (result.fails()) failed.insert(result.check);
      known = known || !result.known.empty();
    }
  }
  if (!failed.empty()) return "FAIL " + join({failed.begin(), failed.end()}, " ");
  if (incomplete) return name_of(Ending::incomplete);
  return known ? "known" : name_of(coverage.verdict());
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

std::string describe_outcomes(const std::vector<Outcome>& outcomes, bool verbose) {
  if (outcomes.empty()) return "There is nothing to run in this part.\n";
  std::string text;
  Table table({"variant", ">bits", ">cases", ">judged", ">beyond", ">unconverged", ">skipped", ">error/bound",
               "worst on", "also held", "verdict"});
  std::vector<std::string> skips;
  VariantRow total;
  for (const auto& group : by_variant(outcomes)) {
    text += describe_failures(group, verbose);
    VariantRow row;
    for (const Outcome* outcome : group) {
      row.add(*outcome);
      total.add(*outcome);
    }
    const auto number = [](auto value) { return std::to_string(value); };
    table.add({group[0]->variant, number(group[0]->precision), number(group.size()), number(row.coverage.judged),
               number(row.coverage.beyond_float32), number(row.coverage.unconverged), number(row.skipped()),
               row.worst_ratio < 0 ? "-" : fmt::format("{:.3g}", row.worst_ratio), row.worst_case, row.also_held(),
               label_of(group)});
    for (const auto& [reason, count] : row.skips) {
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
  return text;
}

std::string describe_ending(const Tally& tally, bool verbose) {
  std::string text;
  for (const Remark& remark : remarks_on(tally, verbose ? SIZE_MAX : remarks_shown_per_kind, verbose))
    text += join(split(remark.text, '\n'), "\n  ") + ".\n";
  return fmt::format("{}{}, on {}.\n", text, tally.headline(), tally.device());
}

}  // namespace truestep
