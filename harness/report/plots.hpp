// The pictures of a report, as inline SVG.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

// From green, far inside the bound, to yellow at it, and then from orange to dark red.
std::string colour_of(double ratio);

std::string heat_map_svg(const HeatMap& map);

struct PlotSeries {
  std::string label;
  std::vector<std::pair<double, double>> points;  // any that are not positive are left out
  int colour = 0;
  enum { line, dashes, dots, specks } style = line;
};

// Both axes are logarithmic. Empty if there is no point to show.
std::string log_plot_svg(const std::vector<PlotSeries>& series, const std::string& x_label, const std::string& y_label);

// The steps across, with one of them marked, and a logarithmic axis upwards. Empty if there is no point to show.
std::string step_plot_svg(const PlotSeries& series, double marked);

std::string series_colour(int number);

}  // namespace truestep
