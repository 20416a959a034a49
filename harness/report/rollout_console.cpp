#include "harness/core/text.hpp"
#include "harness/report/rollout.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

std::vector<std::string> row_of(const Outcome& outcome) {
  const Result* worst = nullptr;
  for (const Result& result : outcome.results) {
    if (result.ratio && (worst == nullptr || result.ratio > worst->ratio)) worst = &result;
  }
  const auto number = [](std::int64_t value) { return std::to_string(value); };
  return {outcome.variant,
          number(outcome.coverage.judged),
          number(outcome.coverage.beyond_float32),
          number(outcome.coverage.unconverged),
          worst != nullptr ? fmt::format("{:.3g}", *worst->ratio) : "-",
          worst != nullptr ? worst->check + worst->place() : "",
          label_of({&outcome})};
}

}  // namespace

void print_rollout(const RolloutReport& report, const Tally& tally) {
  Table table({"variant", ">judged", ">beyond", ">unconverged", ">error/bound", "worst in", "verdict"});
  std::string notes;
  for (const Outcome& outcome : tally.outcomes()) {
    table.add(row_of(outcome));
    for (const Result& result : outcome.results) {
      if (result.fails()) {
        fmt::print("{}\n\n", describe_failure(outcome, result));
      } else if (!result.reason.empty() && result.known.empty()) {
        notes +=
            fmt::format("{} ({}{}): {}\n", result.check, name_of(result.verdict),
                        result.rule.empty() ? "" : ", by the rule " + result.rule, split(result.reason, '\n').front());
      }
    }
  }
  table.print();
  fmt::print("\n{}", notes);

  const Json& details = report.details;
  for (const Json& note : details.value("conventions", Json::array()))
    fmt::print("Convention: {}.\n", note.get<std::string>());
  const auto number = [&](const char* key) { return details.at(key).get<std::int64_t>(); };
  for (const Outcome& outcome : report.outcomes) {
    const Stage* stage = find_stage(stage_of(outcome.variant));
    if (stage == nullptr || !stage->is(step::iterative) || number("screened") == 0 || outcome.samples == 0) continue;
    fmt::print(
        "The screen looked at {} solves and flagged {}; {:.3g}% were left unjudged. The reference judged those it had "
        "to, and a sample of {} steps.\n",
        outcome.samples, number("flagged"), 100.0 * (outcome.samples - outcome.coverage.judged) / outcome.samples,
        number("sampled"));
  }
  fmt::print("On {}, {} of {} of {} took {:.1f} s, and have the digest {}.\n", report.device.description(),
             counted(number("steps"), "step", "steps"), counted(number("worlds"), "world", "worlds"),
             report.outcomes.back().case_name, details.at("seconds").get<double>(),
             details.at("digest").get<std::string>());
  if (report.interrupted) fmt::print("The run was interrupted, and this is what had been judged.\n");
}

}  // namespace truestep
