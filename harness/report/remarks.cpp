#include "harness/report/remarks.hpp"

#include <set>

#include "harness/core/text.hpp"
#include "harness/results/gaps.hpp"

namespace truestep {
namespace {

std::string describe_run(const RunName& run) {
  const std::string variant =
      run.precision == 0 ? run.variant : fmt::format("{} (float{})", run.variant, run.precision);
  return variant + (variant.empty() || run.case_name.empty() ? "" : " on ") + run.case_name;
}

// The library's manifests expect the same of many variants, so those with one reason share a line.
std::vector<std::string> describe_expected(const Tally& tally, bool singly) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<const Unjudged*>> by_reason;
  for (const Unjudged& part : tally.unjudged()) {
    if (part.known.empty()) continue;
    if (singly) lines.push_back(fmt::format("{}; expected because: {}", describe_unjudged(part), part.known));
    if (!singly) by_reason[part.known].push_back(&part);
  }
  for (const auto& [reason, parts] : by_reason) {
    const std::string others = parts.size() == 1 ? "" : fmt::format("; and {} more", parts.size() - 1);
    lines.push_back(fmt::format("{}{}; expected because: {}", describe_unjudged(*parts.front()), others, reason));
  }
  return lines;
}

std::vector<std::string> describe_known_failures(const Tally& tally) {
  std::vector<std::string> lines;
  for (const Failure& failure : tally.failures()) {
    if (failure.known.empty()) continue;
    lines.push_back(fmt::format("{}, check {}: {}; expected because: {}", describe_run(failure.run), failure.check,
                                split(failure.reason, '\n').front(), failure.known));
  }
  return lines;
}

std::vector<std::string> describe_rules(const Tally& tally) {
  std::map<std::string, std::int64_t> counts;
  for (const Outcome& outcome : tally.outcomes()) {
    for (const auto& [rule, count] : outcome.coverage.rules) counts[rule] += count;
  }
  std::vector<std::string> lines;
  lines.reserve(counts.size());
  for (const auto& [rule, count] : counts)
    lines.push_back(fmt::format("{} sample{}, by the rule {}", count, count == 1 ? "" : "s", rule));
  return lines;
}

}  // namespace

std::string describe_unjudged(const Unjudged& part) {
  const std::string run = describe_run({part.case_name, part.stage, part.variant, part.precision});
  return run.empty() ? part.reason : fmt::format("{}, {}: {}", run, part.what, part.reason);
}

std::vector<Remark> remarks_on(const Tally& tally, std::size_t most, bool with_counts) {
  std::vector<Remark> remarks;
  const auto add = [&](const char* label, const std::vector<std::string>& lines, bool grave = false) {
    for (std::size_t i = 0; i < std::min(most, lines.size()); ++i)
      remarks.push_back({fmt::format("{}: {}", label, lines[i]), grave});
    if (lines.size() > most)
      remarks.push_back(
          {fmt::format("{}: {} more, which --verbose and the JSON show", label, lines.size() - most), grave});
  };
  std::vector<std::string> gaps;
  std::vector<std::string> listed;
  // Two examinations of one engine leave out the same features.
  std::set<std::string> seen;
  for (const Unjudged& part : tally.unjudged()) {
    if (part.is_gap() && part.what != "shard") gaps.push_back(describe_unjudged(part));
    if (!part.asked && part.known.empty() && (with_counts || !is_a_count(part)) &&
        seen.insert(describe_unjudged(part)).second)
      listed.push_back(describe_unjudged(part));
  }
  std::vector<std::string> unmatched;
  for (const Known& entry : tally.known()) {
    if (entry.is_unmatched()) unmatched.push_back(fmt::format("{}: {}", entry.source, entry.reason));
  }
  add("Note", tally.json().at("assumed").get<std::vector<std::string>>());
  add("Excused", describe_rules(tally));
  add("Not covered", listed);
  add("Known to go unjudged", describe_expected(tally, with_counts));
  add("Known failure", describe_known_failures(tally));
  add("Known, but matches nothing", unmatched);
  add("Missing", tally.json().at("missing").get<std::vector<std::string>>(), true);
  add("Not judged", gaps, true);
  return remarks;
}

}  // namespace truestep
