#include <nlohmann/json.hpp>
#include <set>

#include "harness/core/text.hpp"
#include "harness/report/drawings.hpp"
#include "harness/report/explanation.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/plots.hpp"
#include "harness/report/remarks.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/scorecard.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr int most_shown_failures = 40;

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>truestep report</title><style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; margin: 24px auto; max-width: 1180px; padding: 0 16px }
h1 { font-size: 24px; margin: 0 } h1.bad, .missing { color: #b3261e } h1.good { color: #1b6e3c }
h2 { font-size: 19px; border-bottom: 1px solid #d5dae1; margin: 28px 0 8px } h3 { font-size: 15px; margin: 16px 0 4px }
p, pre, li { overflow-wrap: anywhere } .note { color: #566070; margin: 4px 0 }
pre { background: #f4f6f8; padding: 10px; white-space: pre-wrap; font-size: 13px; margin: 0; flex: 1 1 420px }
.wide { overflow-x: auto } table { border-collapse: collapse; font-size: 12px }
th { font-weight: 500; text-align: right; padding: 1px 8px; white-space: nowrap }
thead th { writing-mode: vertical-rl; transform: rotate(180deg); text-align: left; padding: 6px 1px }
td { border: 1px solid #fff; min-width: 38px; text-align: center; background: #eceff3; padding: 1px 3px; white-space: nowrap }
td.incomplete, td.known { background: #f3d9a4 }
td.fail { color: #fff; font-weight: 700; background: #b3261e }
.failure, .pair { display: flex; flex-wrap: wrap; gap: 14px; align-items: flex-start; margin: 12px 0 }
figure { margin: 0; max-width: 100% } figcaption { font-size: 12px; color: #566070 } svg { max-width: 100% }
.heat { shape-rendering: crispEdges; background: #f4f6f8 } .plot text { font-size: 11px; fill: #566070 }
.grid { stroke: #e1e5ea } polyline { fill: none; stroke-width: 1.6 } .dashes { stroke-dasharray: 4 3; opacity: .6 }
.legend { list-style: none; padding: 0; font-size: 13px; margin: 8px 0 } .path li { margin: 6px 0 }
.drawing { background: #f4f6f8 } .drawing polygon { fill-opacity: .22; stroke-width: 1.2 } .drawing path { stroke-width: 1.8 }
.mark { stroke: #b3261e; stroke-dasharray: 4 3 } .words { white-space: pre-wrap; margin: 6px 0 } .history .plot { width: 480px }
</style></head><body>
)";

std::string text_at(const Json& json, const char* key) {
  const Json& value = json.at(key);
  return escaped(value.is_string() ? value.get<std::string>() : to_text(value));
}

std::string matrix_cell(const Outcome* outcome) {
  if (outcome == nullptr) return "<td></td>";
  // A cell shows a failure, or else the largest ratio.
  const Result* worst = worst_result(outcome->results);
  if (worst != nullptr && worst->verdict != Verdict::fail)
    worst = &*std::ranges::max_element(outcome->results, {}, &Result::ratio);
  const Verdict verdict = outcome->verdict();
  const std::string label = label_of({outcome});
  const std::string title = escaped(fmt::format("{} on {}: {}{}", outcome->variant, outcome->case_name, label,
                                                worst != nullptr ? ", " + worst->check + worst->place() : ""));
  const double ratio = worst != nullptr ? worst->ratio.value_or(0) : 0;
  if (verdict == Verdict::fail)
    return fmt::format(R"(<td class="fail" title="{}">{}</td>)", title,
                       ratio > 1 && ratio < 1e30 ? fmt::format("{:.2g}", ratio) : "fail");
  if (label == "incomplete" || label == "known")
    return fmt::format(R"(<td class="{}" title="{}">{}</td>)", label, title, label == "known" ? "known" : "!");
  if (verdict != Verdict::pass)
    return fmt::format(R"(<td title="{}">{}</td>)", title, verdict == Verdict::skipped ? "–" : "?");
  return fmt::format(R"(<td title="{}" style="background:{}">{:.2f}</td>)", title, colour_of(ratio), ratio);
}

// Merged commands may each have a run on the case. Null if none has.
const Outcome* gravest_on(const std::string& case_name, const std::vector<const Outcome*>& group) {
  const auto gravity = [&](const Outcome* one) {
    return std::tuple(one->case_name == case_name, one->verdict() == Verdict::fail,
                      std::ranges::any_of(one->unjudged, &Unjudged::is_gap));
  };
  const Outcome* gravest = *std::ranges::max_element(group, {}, gravity);
  return gravest->case_name == case_name ? gravest : nullptr;
}

std::string stage_matrix(const std::string& stage, const std::vector<std::vector<const Outcome*>>& variants) {
  std::set<std::string> cases;
  std::string html = fmt::format(R"(<div><h3>{}</h3><table class="matrix"><thead><tr><th></th>)", escaped(stage));
  for (const auto& group : variants) {
    for (const Outcome* outcome : group) cases.insert(outcome->case_name);
    html += fmt::format("<th>{}{}</th>", escaped(group[0]->variant.substr(stage.size() + 1)),
                        group[0]->precision == 64 ? " (64)" : "");
  }
  html += "</tr></thead><tbody>";
  for (const std::string& name : cases) {
    html += "<tr><th>" + escaped(name) + "</th>";
    for (const auto& group : variants) {
      html += matrix_cell(gravest_on(name, group));
    }
    html += "</tr>";
  }
  return html + "</tbody></table></div>\n";
}

std::string matrix_section(const std::vector<Outcome>& outcomes) {
  if (outcomes.empty()) return "";
  std::string html =
      R"(<h2>Error over bound</h2><p class="note">The worst of each run; above 1 fails. “?” is beyond float32 or )"
      R"(unconverged, “!” incomplete, and “–” skipped.</p><div class="wide pair">)";
  const auto groups = by_variant(outcomes);
  for (auto first = groups.begin(); first != groups.end();) {
    const std::string stage = stage_of(first->front()->variant);
    const auto end =
        std::find_if(first, groups.end(), [&](const auto& group) { return stage_of(group[0]->variant) != stage; });
    html += stage_matrix(stage, {first, end});
    first = end;
  }
  return html + "</div>";
}

std::string failure_section(const std::vector<Outcome>& outcomes) {
  std::string html;
  int count = 0;
  for (const Outcome& outcome : outcomes) {
    for (const Result& result : outcome.results) {
      if (!result.fails() || ++count > most_shown_failures) continue;
      html += R"(<div class="failure"><pre>)" + escaped(describe_failure(outcome, result)) + "</pre>";
      if (const auto& map = result.map)
        html +=
            fmt::format("<figure>{}<figcaption>{}, {} × {}: orange and red are over the bound</figcaption></figure>",
                        heat_map_svg(*map), escaped(map->name), map->rows, map->columns);
      html += "</div>\n";
      if (result.drawing) html += drawing_figure(*result.drawing);
    }
  }
  if (count > most_shown_failures)
    html += fmt::format("<p>There are {} more failures.</p>", count - most_shown_failures);
  return html.empty() ? "" : "<h2>Failures</h2>" + html;
}

std::string with_legend(const std::string& plot, const std::vector<PlotSeries>& series) {
  std::string legend;
  for (const PlotSeries& one : series) {
    if (one.style != PlotSeries::dashes)
      legend +=
          fmt::format(R"(<li><span style="color:{}">●</span> {}</li>)", series_colour(one.colour), escaped(one.label));
  }
  return fmt::format(R"(<div class="pair">{}<ul class="legend">{}</ul></div>)", plot, legend);
}

std::string drift_section(const Json& rollout) {
  std::vector<PlotSeries> series;
  for (const Json& world : rollout.value("envelope", Json::array())) {
    const int colour = static_cast<int>(series.size() / 2);
    PlotSeries drift{
        fmt::format("world {}, horizon {}", to_text(world.at("world")), to_text(world.at("horizon"))), {}, colour};
    PlotSeries envelope{"the envelope of " + drift.label, {}, colour, PlotSeries::dashes};
    for (std::size_t i = 0; i < world.at("steps").size(); ++i) {
      const double step = world.at("steps").at(i);
      if (world.at("distance").at(i).is_number()) drift.points.emplace_back(step, world.at("distance").at(i));
      envelope.points.emplace_back(step,
                                   thresholds::envelope::tolerated_widths * world.at("width").at(i).get<double>());
    }
    series.insert(series.end(), {drift, envelope});
  }
  const std::string plot = log_plot_svg(series, "steps", "distance of qpos from the reference");
  if (plot.empty()) return "";
  return fmt::format(
      R"(<h2>Drift of {} under {}</h2><p class="note">A dashed line is a world’s envelope. Past its horizon it says nothing.</p>{})",
      text_at(rollout, "case"), text_at(rollout, "pipeline"), with_legend(plot, series));
}

std::string divergence_item(const char* title, const Json& found) {
  if (found.is_null()) return "";
  std::string html = fmt::format("<li><b>{}</b>: step {}, world {}, stage {}", title, text_at(found, "step"),
                                 text_at(found, "world"), text_at(found, "stage"));
  if (found.contains("phase"))
    html += fmt::format(", iteration {}, {}", text_at(found, "iteration"), text_at(found, "phase"));
  html += "<ul>";
  if (found.contains("value")) {
    const Json& value = found.at("value");
    html += fmt::format("<li>{} {}: good {}, bad {}{}</li>", text_at(value, "entry"), text_at(value, "of"),
                        text_at(value, "good"), text_at(value, "bad"),
                        value.contains("truth") ? ", truth " + text_at(value, "truth") : "");
  }
  if (found.contains("check"))
    html += fmt::format("<li>{}: {}</li>", text_at(found, "check"),
                        escaped(join(split(found.at("reason").get<std::string>(), '\n'), "; ")));
  if (found.contains("drawing")) html += "<li>" + drawing_figure(found.at("drawing").get<Drawing>()) + "</li>";
  for (const Json& experiment : found.at("experiments"))
    html += fmt::format("<li>Tried: {}. It {}.</li>", text_at(experiment, "what"),
                        experiment.at("shows") == true ? "shows" : "does not show");
  return html + fmt::format("<li>Cause: <b>{}</b>, in <b>{}</b></li></ul></li>", text_at(found, "cause"),
                            escaped(join(found.at("culprits").get<std::vector<std::string>>(), " with ")));
}

std::string bisect_section(const Json& bisect) {
  std::string html = fmt::format(
      R"(<h2>Bisect of {}</h2><ol class="path"><li>{} against {}: {} steps of {} worlds, with {} world-steps that differ</li>)",
      text_at(bisect, "case"), text_at(bisect, "bad"), text_at(bisect, "good"), text_at(bisect, "steps"),
      text_at(bisect, "worlds"), text_at(bisect, "differing"));
  if (bisect.at("first_bit") != bisect.at("first_violation"))
    html += divergence_item("First changed bit", bisect.at("first_bit"));
  for (const Json& flip : bisect.at("flips"))
    html += fmt::format("<li>Step {} flips a branch: {}</li>", text_at(flip, "step"), text_at(flip, "description"));
  html += divergence_item("First violation", bisect.at("first_violation"));
  if (bisect.contains("replay")) html += fmt::format("<li>Replay: <code>{}</code></li>", text_at(bisect, "replay"));
  return html + "</ol>";
}

std::string speed_section(const Json& timings) {
  constexpr double least_ratio = 1e-4;
  std::map<std::string, std::vector<PlotSeries>> plots;
  for (const Json& timing : timings) {
    if (!timing.contains("median_us") && !timing.contains("mean_us")) continue;
    const double time = timing.value("median_us", timing.value("mean_us", 0.0));
    auto& series =
        plots[fmt::format("{} {}, {}, {} worlds", text_at(timing, "stage"), escaped(timing.value("solver", "")),
                          text_at(timing, "case"), text_at(timing, "worlds"))];
    series.push_back({fmt::format("{}: {:.4g} µs", timing.at("variant").get<std::string>(), time),
                      {{time, std::max(timing.value("ratio", 0.0), least_ratio)}},
                      static_cast<int>(series.size()),
                      PlotSeries::dots});
  }
  std::string html =
      plots.empty()
          ? ""
          : R"(<h2>Speed against error</h2><p class="note">An error under 0.0001 of the bound, or none, is shown there.</p>)";
  for (const auto& [title, series] : plots)
    html += "<h3>" + title + "</h3>" + with_legend(log_plot_svg(series, "microseconds", "error over bound"), series);
  return html;
}

}  // namespace

std::string as_html(const Tally& tally) {
  const Json& merged = tally.json();
  const std::vector<Outcome>& outcomes = tally.outcomes();
  std::string html = page_head;
  html += fmt::format(R"(<h1 class="{}">{}</h1><p class="note">truestep {}, on {}</p>)",
                      tally.ending() == Ending::pass ? "good" : "bad", escaped(tally.headline()), TRUESTEP_VERSION,
                      escaped(tally.device()));
  for (const Remark& remark : remarks_on(tally, most_shown_failures))
    html += fmt::format(R"(<p class="{}">{}</p>)", remark.grave ? "missing" : "note", escaped(remark.text));
  for (const Json& explanation : merged.at("explanations")) html += explanation_section(explanation);
  // An explanation has its one failure in its own words.
  if (outcomes.size() > merged.at("explanations").size()) html += failure_section(outcomes);
  for (const Json& bisect : merged.at("bisects")) html += bisect_section(bisect);
  if (outcomes.size() > merged.at("explanations").size()) html += matrix_section(outcomes);
  for (const Json& rollout : merged.at("rollouts")) html += drift_section(rollout);
  return html + speed_section(merged.at("timings")) + "\n</body></html>\n";
}

}  // namespace truestep
