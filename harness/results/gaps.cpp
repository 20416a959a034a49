#include "harness/results/gaps.hpp"

#include <algorithm>

#include "harness/core/text.hpp"
#include "harness/results/scorecard.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// A run that fails has a verdict, even if it crashed before any sample was counted.
bool has_a_verdict(const Outcome* outcome) {
  return outcome->coverage.judged > 0 || std::ranges::count(outcome->results, Verdict::fail, &Result::verdict) > 0;
}

// "; sample 3, by the rule R: REASON", to end a message with.
std::string example_of(const Result* result) {
  if (result == nullptr || result->reason.empty()) return "";
  return fmt::format("; {}{}{}: {}", result->check, result->place(),
                     result->rule.empty() ? "" : ", by the rule " + result->rule, split(result->reason, '\n').front());
}

std::string example_of(const Outcome& outcome, Verdict verdict) {
  const auto result = std::ranges::find(outcome.results, verdict, &Result::verdict);
  return example_of(result == outcome.results.end() ? nullptr : &*result);
}

// A manifest speaks of samples that float32 cannot take, and not of variants that skip its case.
std::string expectation_of(const Outcome& outcome) { return outcome.coverage.seen() > 0 ? outcome.expected : ""; }

}  // namespace

std::vector<Unjudged> unjudged_of(const Outcome& outcome, bool of_a_shard) {
  const Coverage& counts = outcome.coverage;
  // Each shard of `verify` has whole runs, whereas those of `check` and `rollout` share the samples of each run.
  const bool whole = !of_a_shard || outcome.demand != Demand::in_run;
  const std::int64_t chosen = counts.seen() - counts.unexamined;
  const std::int64_t excused = counts.unconverged - counts.unexamined + counts.broke_down;
  const bool too_many =
      whole && static_cast<double>(excused) > thresholds::tally::most_excused * static_cast<double>(chosen);

  std::vector<Unjudged> parts = outcome.unjudged;
  const auto add = [&](const char* what, std::int64_t count, const char* how, Verdict verdict, bool asked) {
    if (count <= 0) return;
    const std::string why =
        asked ? fmt::format(", so its own outputs excuse {} of the {} that were chosen for judging", excused, chosen)
              : "";
    parts.push_back({.what = what,
                     .reason = fmt::format("{} of {} samples {}{}{}", count, outcome.samples, how, why,
                                           example_of(outcome, verdict)),
                     .asked = asked,
                     .known = asked ? outcome.expected : ""});
  };
  if (whole && outcome.demand == Demand::in_run && !has_a_verdict(&outcome)) {
    parts.push_back({.what = "samples",
                     .reason = "nothing was judged" + example_of(worst_result(outcome.results)),
                     .known = expectation_of(outcome)});
  }
  add("unconverged", counts.unconverged, "are unconverged", Verdict::unconverged,
      too_many && counts.unconverged > counts.unexamined);
  add("breakdowns", counts.broke_down, "broke down", Verdict::beyond_float32, too_many);
  add("beyond-float32", counts.beyond_float32 - counts.broke_down, "are beyond float32", Verdict::beyond_float32,
      false);
  if (outcome.unjudged.empty())
    add("skipped", outcome.samples - counts.seen(), "were skipped", Verdict::skipped, false);
  for (Unjudged& part : parts) {
    part.case_name = outcome.case_name;
    part.stage = stage_of(outcome.variant);
    part.variant = outcome.variant;
    part.precision = outcome.precision;
  }
  return parts;
}

std::vector<Unjudged> unjudged_cases(const std::vector<const Outcome*>& outcomes) {
  std::map<std::string, std::vector<const Outcome*>> cases;
  for (const Outcome* outcome : outcomes) cases[outcome->case_name].push_back(outcome);
  std::vector<Unjudged> parts;
  for (const auto& [name, runs] : cases) {
    if (std::ranges::count(runs, Demand::in_case, &Outcome::demand) == 0 || std::ranges::any_of(runs, has_a_verdict))
      continue;
    const Outcome& example =
        **std::ranges::max_element(runs, {}, [](const Outcome* run) { return run->coverage.seen(); });
    const bool of_one_variant = std::ranges::count(runs, example.variant, &Outcome::variant) == std::ssize(runs);
    const bool of_one_stage = std::ranges::all_of(
        runs, [&](const Outcome* run) { return stage_of(run->variant) == stage_of(example.variant); });
    parts.push_back({.what = "samples",
                     .reason = fmt::format("nothing was judged in {}: every sample was skipped, unconverged or beyond "
                                           "float32{}",
                                           name, example_of(example, example.verdict())),
                     .case_name = name,
                     .stage = of_one_stage ? stage_of(example.variant) : "",
                     .variant = of_one_variant ? example.variant : "",
                     .known = expectation_of(example)});
  }
  const auto is_accounted_for = [](const Outcome* run) { return has_a_verdict(run) || run->demand != Demand::nowhere; };
  if (!outcomes.empty() && std::ranges::none_of(outcomes, is_accounted_for))
    parts.push_back({"samples", "nothing was judged: every variant skipped or was excused on every case"});
  return parts;
}

bool is_a_count(const Unjudged& part) {
  constexpr std::array counts{"unconverged", "breakdowns", "beyond-float32", "skipped"};
  return !part.asked && std::ranges::find(counts, part.what) != counts.end();
}

}  // namespace truestep
