#include "harness/report/plots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/report/xml.hpp"

namespace truestep {
namespace {

constexpr double plot_width = 560, plot_height = 300, left_margin = 64, bottom_margin = 44, thin_margin = 14;

// A logarithmic axis has whole decades, and a linear one whole numbers.
struct PlotAxis {
  bool logarithmic = true;
  double low = HUGE_VAL, high = -HUGE_VAL;

  [[nodiscard]] bool shows(double value) const { return std::isfinite(value) && (value > 0 || !logarithmic); }
  [[nodiscard]] double place(double value) const { return logarithmic ? std::log10(value) : value; }
  void include(double value) {
    low = std::min(low, std::floor(place(value)));
    high = std::max({high, std::ceil(place(value)), low + 1});
  }
  [[nodiscard]] double share(double value) const { return (place(value) - low) / (high - low); }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    const double stride = 1 + std::floor((high - low) / (logarithmic ? 9 : 6));
    for (int i = 0; i * stride <= high - low; ++i)
      values.push_back(logarithmic ? std::pow(10, low + i * stride) : low + i * stride);
    return values;
  }
};

std::string coordinate(double value) { return fmt::format("{:.1f}", value); }

// A linear axis across has all points, shown or not.
void fit_axes(const std::vector<PlotSeries>& series, PlotAxis& across, PlotAxis& up) {
  for (const PlotSeries& one : series) {
    for (const auto& [x, y] : one.points) {
      const bool is_shown = across.shows(x) && up.shows(y);
      if (is_shown || !across.logarithmic) across.include(x);
      if (is_shown) up.include(y);
    }
  }
}

// With a mark, the axis across is linear.
std::string plot_svg(const std::vector<PlotSeries>& series, const std::string& x_label, const std::string& y_label,
                     std::optional<double> mark) {
  PlotAxis across{!mark};
  PlotAxis up;
  if (mark) across.include(*mark);
  fit_axes(series, across, up);
  const auto is_shown = [&](const auto& point) { return across.shows(point.first) && up.shows(point.second); };
  if (up.low > up.high) return "";
  const double bottom = plot_height - bottom_margin;
  const double right = plot_width - 2 * thin_margin;
  const auto x = [&](double value) { return left_margin + across.share(value) * (right - left_margin); };
  const auto y = [&](double value) { return bottom - up.share(value) * (bottom - thin_margin); };

  pugi::xml_document document;
  const pugi::xml_node svg = add_element(document, "svg",
                                         {{"class", "plot"},
                                          {"role", "img"},
                                          {"width", fmt::format("{}", plot_width)},
                                          {"viewBox", fmt::format("0 0 {} {}", plot_width, plot_height)}});
  const auto add_label = [&](double at_x, double at_y, const char* anchor, const std::string& text) {
    return add_element(svg, "text", {{"x", coordinate(at_x)}, {"y", coordinate(at_y)}, {"text-anchor", anchor}}, text);
  };
  for (const double tick : across.ticks()) {
    add_element(svg, "path", {{"class", "grid"}, {"d", fmt::format("M{:.1f} {}V{}", x(tick), thin_margin, bottom)}});
    add_label(x(tick), bottom + 16, "middle", mark ? fmt::format("{:.0f}", tick) : fmt::format("{:g}", tick));
  }
  for (const double tick : up.ticks()) {
    add_element(svg, "path", {{"class", "grid"}, {"d", fmt::format("M{} {:.1f}H{}", left_margin, y(tick), right)}});
    add_label(left_margin - 6, y(tick) + 4, "end", fmt::format("{:g}", tick));
  }
  if (mark)
    add_element(svg, "path", {{"class", "mark"}, {"d", fmt::format("M{:.1f} {}V{}", x(*mark), thin_margin, bottom)}});
  add_label((left_margin + right) / 2, plot_height - 6, "middle", x_label);
  add_label(-bottom / 2, 12, "middle", y_label).append_attribute("transform") = "rotate(-90)";
  for (const PlotSeries& one : series) {
    const auto add_mark = [&](const char* name, const XmlAttributes& attributes) {
      add_element(add_element(svg, name, attributes), "title", {}, one.label);
    };
    std::string places;
    for (const auto& point : one.points) {
      if (!is_shown(point)) continue;
      places += fmt::format("{:.1f},{:.1f} ", x(point.first), y(point.second));
      if (one.style < PlotSeries::dots) continue;
      add_mark("circle", {{"cx", coordinate(x(point.first))},
                          {"cy", coordinate(y(point.second))},
                          {"r", one.style == PlotSeries::dots ? "5" : "2"},
                          {"fill", series_colour(one.colour)}});
    }
    if (one.style >= PlotSeries::dots) continue;
    add_mark("polyline", {{"class", one.style == PlotSeries::line ? "line" : "dashes"},
                          {"stroke", series_colour(one.colour)},
                          {"points", places}});
  }
  return xml_text(document);
}

}  // namespace

std::string colour_of(double ratio) {
  if (ratio <= 1)
    return fmt::format("hsl({:.0f} 62% 76%)", 50 - 30 * std::max(std::log10(std::max(ratio, 1e-9)), -3.0));
  const double depth = std::min(std::log10(ratio) / 4, 1.0);
  return fmt::format("hsl({:.0f} 85% {:.0f}%)", 18 * (1 - depth), 62 - 24 * depth);
}

std::string series_colour(int number) { return fmt::format("hsl({} 65% 42%)", (210 + number * 137) % 360); }

std::string heat_map_svg(const HeatMap& map) {
  if (map.cells.empty() || map.cells.front().empty()) return "";
  const std::size_t width = map.cells.front().size();
  const std::size_t side = std::clamp<std::size_t>(320 / std::max(width, map.cells.size()), 4, 18);
  pugi::xml_document document;
  const pugi::xml_node svg = add_element(document, "svg",
                                         {{"class", "heat"},
                                          {"role", "img"},
                                          {"width", std::to_string(side * width)},
                                          {"height", std::to_string(side * map.cells.size())},
                                          {"viewBox", fmt::format("0 0 {} {}", width, map.cells.size())}});
  for (std::size_t i = 0; i < map.cells.size(); ++i) {
    for (std::size_t j = 0; j < map.cells[i].size(); ++j) {
      if (map.cells[i][j] < 0) continue;
      const pugi::xml_node cell = add_element(svg, "rect",
                                              {{"x", std::to_string(j)},
                                               {"y", std::to_string(i)},
                                               {"width", "1"},
                                               {"height", "1"},
                                               {"fill", colour_of(map.cells[i][j])}});
      add_element(
          cell, "title", {},
          fmt::format("[{},{}]: {:.3g}", i * map.rows / map.cells.size(), j * map.columns / width, map.cells[i][j]));
    }
  }
  return xml_text(document);
}

std::string log_plot_svg(const std::vector<PlotSeries>& series, const std::string& x_label,
                         const std::string& y_label) {
  return plot_svg(series, x_label, y_label, std::nullopt);
}

std::string step_plot_svg(const PlotSeries& series, double marked) {
  return plot_svg({series, {series.label, series.points, series.colour, PlotSeries::specks}}, "step", series.label,
                  marked);
}

}  // namespace truestep
