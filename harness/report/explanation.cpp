#include "harness/report/explanation.hpp"

#include "harness/core/text.hpp"
#include "harness/report/drawings.hpp"
#include "harness/report/plots.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

std::string title_of(const Json& explanation) {
  const std::string name = explanation.at("case");
  if (explanation.at("cause") == "none") return name + ": no cause";
  return fmt::format("{}, world {}: {}, from step {} on", name, to_text(explanation.at("world")),
                     explanation.at("cause").get<std::string>(), to_text(explanation.at("step")));
}

std::vector<std::string> paragraphs_of(const Json& explanation) {
  std::vector<std::string> lines = explanation.at("sentences");
  if (!explanation.at("cures").empty()) {
    lines.push_back("Each of these was tried, and keeps 2,000 true steps sound:\n- " +
                    join(explanation.at("cures").get<std::vector<std::string>>(), "\n- "));
  }
  if (explanation.contains("reproducer"))
    lines.push_back("reproducer: " + explanation.at("reproducer").get<std::string>());
  if (explanation.contains("repeat")) lines.push_back("repeat: " + explanation.at("repeat").get<std::string>());
  return lines;
}

}  // namespace

Json explanation_as_json(const std::string& case_name, const Recording* recording, const Explanation& found) {
  Json json{{"case", case_name},
            {"cause", name_of(found.cause)},
            {"step", nullptr},
            {"world", nullptr},
            {"stage", nullptr},
            {"names", found.names},
            {"sentences", found.sentences},
            {"cures", found.cures}};
  if (recording == nullptr) return json;
  json.update({{"engine", recording->description}, {"speed_limit", recording->speed_limit}});
  if (found.cause != Trouble::none)
    json.update({{"step", recording->first_step + found.step}, {"world", recording->world}, {"stage", found.stage}});
  if (found.growth) json["growth"] = *found.growth;
  if (found.failure) json["check"] = found.failure->finding.check;
  if (const auto& full = found.overflow)
    json.update({{"buffer", full->buffer}, {"capacity", full->capacity}, {"needed", full->wanted}});
  // A value that is not finite becomes null.
  for (const auto& [step, energy, speed, depth, conditioning] : found.history) {
    Json& moment = json["history"].emplace_back(Json{{"step", step}});
    for (const auto& [key, value] : {std::pair("energy", energy), std::pair("speed", speed), std::pair("depth", depth),
                                     std::pair("conditioning", conditioning)})
      moment[key] = std::isfinite(value) ? Json(value) : Json();
  }
  if (found.drawing) json["drawing"] = *found.drawing;
  return json;
}

std::string describe_explanation(const Json& explanation) {
  std::string text = title_of(explanation) + "\n";
  for (const std::string& paragraph : paragraphs_of(explanation))
    text += fmt::format("  {}\n", join(split(paragraph, '\n'), "\n    "));
  return text + "\n";
}

std::string explanation_section(const Json& explanation) {
  std::string html = fmt::format("<h2>{}</h2>", escaped(title_of(explanation)));
  for (const std::string& paragraph : paragraphs_of(explanation))
    html += fmt::format(R"(<p class="words">{}</p>)", escaped(paragraph));
  if (explanation.contains("drawing")) html += drawing_figure(explanation.at("drawing").get<Drawing>());
  if (!explanation.contains("history")) return html;
  const Json& history = explanation.at("history");
  const double marked = (explanation.at("step").is_null() ? history.back() : explanation).at("step");
  html += R"(<h3>The last steps</h3><p class="note">Each point is of the state before its step. The dashed line marks )"
          R"(the first bad step. A value that is 0 or not finite has no point.</p><div class="pair history">)";
  int colour = 0;
  for (const auto& [key, label] :
       {std::pair("energy", "kinetic energy, J"), std::pair("speed", "fastest dof, over its limit"),
        std::pair("depth", "deepest contact, m"), std::pair("conditioning", "conditioning of H, times 2⁻²⁴")}) {
    PlotSeries series{label, {}, colour++};
    for (const Json& moment : history)
      series.points.emplace_back(moment.at("step"), moment.at(key).is_number() ? moment.at(key).get<double>() : NAN);
    const std::string plot = step_plot_svg(series, marked);
    html += plot.empty() ? fmt::format(R"(<p class="note">There is no {} to show.</p>)", key) : plot;
  }
  return html + "</div>";
}

}  // namespace truestep
