#include <nlohmann/json.hpp>

#include "harness/core/text.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/remarks.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

constexpr int most_listed_failures = 20;

// A name from a model must not become a link, a tag or a new cell.
std::string as_plain_markdown(const std::string& text) {
  std::string plain;
  for (const char letter : Json::parse(to_text(text)).get<std::string>()) {
    if (std::string_view("\\`*_[]<>|&#!~@").find(letter) != std::string_view::npos) plain += '\\';
    plain += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return plain;
}

std::string table_row(std::vector<std::string> cells) {
  std::ranges::transform(cells, cells.begin(), as_plain_markdown);
  return "| " + join(cells, " | ") + " |\n";
}

std::string stage_table(const std::vector<Outcome>& outcomes) {
  std::string text =
      "\n| Stage | Runs | Failed | Samples | Judged | Worst error / bound |\n|---|--:|--:|--:|--:|--:|\n";
  std::vector<std::string> stages = stage_names();
  stages.emplace_back("step");
  for (const std::string& stage : stages) {
    std::array<std::int64_t, 4> counts{};
    double worst = 0;
    for (const Outcome& outcome : outcomes) {
      if (stage_of(outcome.variant) != stage) continue;
      counts = {counts[0] + 1, counts[1] + (outcome.verdict() == Verdict::fail ? 1 : 0), counts[2] + outcome.samples,
                counts[3] + outcome.coverage.judged};
      for (const Result& result : outcome.results) worst = std::max(worst, result.ratio.value_or(0));
    }
    if (counts[0] > 0)
      text += fmt::format("| {} | {} | {} | {} | {} | {:.3g} |\n", stage, counts[0], counts[1], counts[2], counts[3],
                          worst);
  }
  return text;
}

std::string failure_table(const std::vector<Outcome>& outcomes) {
  std::string text;
  int failures = 0;
  for (const Outcome& outcome : outcomes) {
    for (const Result& result : outcome.results) {
      if (!result.fails() || ++failures > most_listed_failures) continue;
      if (failures == 1) text += "\n| Variant | Case | Check | Why | Repeat |\n|---|---|---|---|---|\n";
      text +=
          table_row({outcome.variant, outcome.case_name + result.place(), result.check, result.reason, result.repeat});
    }
  }
  if (failures > most_listed_failures)
    text += fmt::format("\nThere are {} more failures.\n", failures - most_listed_failures);
  return text;
}

}  // namespace

std::string as_markdown(const Tally& tally) {
  std::string text = fmt::format("## truestep\n\n**{}**, on {}.\n", as_plain_markdown(tally.headline()),
                                 as_plain_markdown(tally.device()));
  const std::vector<Outcome>& outcomes = tally.outcomes();
  text += failure_table(outcomes);
  for (const Remark& remark : remarks_on(tally, most_listed_failures))
    text += fmt::format("\n{}\n", as_plain_markdown(remark.text));
  if (!outcomes.empty()) text += stage_table(outcomes);
  return text;
}

}  // namespace truestep
