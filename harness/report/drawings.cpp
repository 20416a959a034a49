#include "harness/report/drawings.hpp"

#include "harness/core/text.hpp"
#include "harness/report/plots.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/report/xml.hpp"

namespace truestep {
namespace {

constexpr double half_a_view = 130, length_of_a_normal = 36;

std::string view_svg(const Drawing& drawing, int view, const std::vector<Drawing::Contact>& contacts,
                     const char* colour) {
  const double scale = half_a_view / drawing.half_width;
  const int upwards = view == 0 ? 2 : 1;
  pugi::xml_document document;
  const pugi::xml_node svg = add_element(document, "svg",
                                         {{"class", "drawing"},
                                          {"role", "img"},
                                          {"width", fmt::format("{}", 2 * half_a_view)},
                                          {"viewBox", fmt::format("{0} {0} {1} {1}", -half_a_view, 2 * half_a_view)}});
  for (int geom = 0; geom < std::ssize(drawing.geoms); ++geom) {
    for (const Drawing::Outline& outline : drawing.geoms[geom].views.at(view)) {
      std::string points;
      for (const auto& [x, y] : outline) points += fmt::format("{:.1f},{:.1f} ", scale * x, -scale * y);
      const pugi::xml_node polygon = add_element(
          svg, "polygon", {{"points", points}, {"fill", series_colour(geom)}, {"stroke", series_colour(geom)}});
      add_element(polygon, "title", {}, drawing.geoms[geom].label);
    }
  }
  for (const auto& [pos, normal, dist] : contacts) {
    const double x = scale * pos[0];
    const double y = -scale * pos.at(upwards);
    const std::string line = fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}", x, y, length_of_a_normal * normal[0],
                                         -length_of_a_normal * normal.at(upwards));
    add_element(svg, "path", {{"d", line}, {"stroke", colour}});
    const pugi::xml_node dot = add_element(
        svg, "circle",
        {{"cx", fmt::format("{:.1f}", x)}, {"cy", fmt::format("{:.1f}", y)}, {"r", "3.5"}, {"fill", colour}});
    add_element(dot, "title", {}, fmt::format("dist {:.6g}", dist));
  }
  return xml_text(document);
}

std::string side_figure(const Drawing& drawing, const char* whose, const std::vector<Drawing::Contact>& contacts,
                        const char* colour) {
  const std::string deepest = contacts.empty()
                                  ? ""
                                  : fmt::format(", the least dist {:.4g} mm",
                                                1e3 * std::ranges::min(contacts, {}, &Drawing::Contact::dist).dist);
  return fmt::format("<figure>{} {}<figcaption>{} contacts, from the side and from above: {}{}</figcaption></figure>",
                     view_svg(drawing, 0, contacts, colour), view_svg(drawing, 1, contacts, colour), whose,
                     contacts.size(), deepest);
}

}  // namespace

std::string drawing_figure(const Drawing& drawing) {
  std::vector<std::string> legend;
  legend.reserve(drawing.geoms.size());
  for (int geom = 0; geom < std::ssize(drawing.geoms); ++geom)
    legend.push_back(
        fmt::format(R"(<span style="color:{}">■</span> {})", series_colour(geom), escaped(drawing.geoms[geom].label)));
  return fmt::format(
      R"(<div class="pair">{}{}</div><p class="note">{}. Each view is {:.3g} mm wide. A dot is a contact, and its line the normal.</p>)",
      drawing.shows_kernel ? side_figure(drawing, "The kernel’s", drawing.kernel, "#b3261e") : "",
      side_figure(drawing, "The true", drawing.truth, "#1b6e3c"), join(legend, ", "), 2e3 * drawing.half_width);
}

}  // namespace truestep
