#include "harness/report/plots.hpp"

#include <cmath>

#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

constexpr double plot_width = 560, plot_height = 300, left_margin = 64, bottom_margin = 44, thin_margin = 14;

// Whole decades.
struct LogAxis {
  double low = HUGE_VAL, high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, std::floor(std::log10(value)));
    high = std::max({high, std::ceil(std::log10(value)), low + 1});
  }
  [[nodiscard]] double share(double value) const { return (std::log10(value) - low) / (high - low); }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    const int stride = 1 + static_cast<int>(high - low) / 9;
    for (auto decade = static_cast<int>(low); decade <= high; decade += stride) values.push_back(std::pow(10, decade));
    return values;
  }
};

bool is_shown(const std::pair<double, double>& point) {
  return point.first > 0 && point.second > 0 && std::isfinite(point.first) && std::isfinite(point.second);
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
  std::string svg = fmt::format(R"(<svg class="heat" role="img" width="{}" height="{}" viewBox="0 0 {} {}">)",
                                side * width, side * map.cells.size(), width, map.cells.size());
  for (std::size_t i = 0; i < map.cells.size(); ++i) {
    for (std::size_t j = 0; j < map.cells[i].size(); ++j) {
      if (map.cells[i][j] < 0) continue;
      svg += fmt::format(R"(<rect x="{}" y="{}" width="1" height="1" fill="{}"><title>[{},{}]: {:.3g}</title></rect>)",
                         j, i, colour_of(map.cells[i][j]), i * map.rows / map.cells.size(), j * map.columns / width,
                         map.cells[i][j]);
    }
  }
  return svg + "</svg>";
}

std::string log_plot_svg(const std::vector<PlotSeries>& series, const std::string& x_label,
                         const std::string& y_label) {
  LogAxis across;
  LogAxis up;
  for (const PlotSeries& one : series) {
    for (const auto& point : one.points) {
      if (!is_shown(point)) continue;
      across.include(point.first);
      up.include(point.second);
    }
  }
  if (across.low > across.high) return "";
  const double bottom = plot_height - bottom_margin;
  const double right = plot_width - 2 * thin_margin;
  const auto x = [&](double value) { return left_margin + across.share(value) * (right - left_margin); };
  const auto y = [&](double value) { return bottom - up.share(value) * (bottom - thin_margin); };

  std::string svg =
      fmt::format(R"(<svg class="plot" role="img" width="{0}" viewBox="0 0 {0} {1}">)", plot_width, plot_height);
  for (const double tick : across.ticks())
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)",
        x(tick), thin_margin, bottom, bottom + 16, tick);
  for (const double tick : up.ticks())
    svg += fmt::format(
        R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text x="{3}" y="{0:.1f}" dy="4" text-anchor="end">{4:g}</text>)",
        y(tick), left_margin, right, left_margin - 6, tick);
  svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", (left_margin + right) / 2,
                     plot_height - 6, escaped(x_label));
  svg += fmt::format(R"x(<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{}</text>)x", bottom / 2,
                     escaped(y_label));
  for (const PlotSeries& one : series) {
    const std::string title = "<title>" + escaped(one.label) + "</title>";
    std::string places;
    for (const auto& point : one.points) {
      if (!is_shown(point)) continue;
      places += fmt::format("{:.1f},{:.1f} ", x(point.first), y(point.second));
      if (one.style == PlotSeries::dots)
        svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="5" fill="{}">{}</circle>)", x(point.first),
                           y(point.second), series_colour(one.colour), title);
    }
    if (one.style != PlotSeries::dots)
      svg += fmt::format(R"(<polyline class="{}" stroke="{}" points="{}">{}</polyline>)",
                         one.style == PlotSeries::line ? "line" : "dashes", series_colour(one.colour), places, title);
  }
  return svg + "</svg>";
}

}  // namespace truestep
