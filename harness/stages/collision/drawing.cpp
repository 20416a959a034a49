#include "harness/stages/collision/drawing.hpp"

#include "harness/stages/common/model_stage.hpp"
#include "reference/collision/height_field.hpp"

namespace truestep {
namespace {

using reference::Convex;
using reference::Point;

constexpr int directions_of_an_outline = 48, most_drawn_prisms = 32, most_drawn_contacts = 64;

struct PlacedContact {
  Point pos, normal;
  double dist;
};

template <int N>
reference::Tuple<double, N> entry_of(const Array& values, int index, int width = N) {
  reference::Tuple<double, N> entry;
  for (int i = 0; i < N; ++i) entry[i] = values.get(width * index + i);
  return entry;
}

bool is_boundless(int type) { return type == shape::plane || type == shape::hfield; }

// A normal leads from the geom with the lower number, in whichever order the kernel names the two.
std::vector<PlacedContact> contacts_among(const Arrays& out, const std::vector<int>& geoms) {
  std::vector<PlacedContact> contacts;
  const int count = out.empty() ? 0 : std::min(integer(out, "ncon"), out.at("contact_dist").extent(0));
  for (int slot = 0; slot < count && std::ssize(contacts) < most_drawn_contacts; ++slot) {
    const auto [first, second] = entry_of<2>(out.at("contact_geom"), slot).at;
    if (std::ranges::count(geoms, first) == 0 || std::ranges::count(geoms, second) == 0) continue;
    const PlacedContact contact{entry_of<3>(out.at("contact_pos"), slot),
                                entry_of<3>(out.at("contact_frame"), slot, 9) * (first < second ? 1.0 : -1.0),
                                out.at("contact_dist").get(slot)};
    if (length(contact.pos) + length(contact.normal) + std::abs(contact.dist) < 1e30) contacts.push_back(contact);
  }
  return contacts;
}

class Draughtsman {
 public:
  Draughtsman(const reference::StepModel& model, const Arrays& poses) : m(model), poses_(poses) {}

  Drawing draw(const std::vector<int>& geoms, const Arrays& kernel) {
    StepData<double> data = step_data_of<double>(pick(poses_, {"geom_xpos", "geom_xmat"}));
    reference::collision(m, data);
    const auto truth = contacts_among(
        arrays_of(data, fields_named("ncon contact_geom contact_dist contact_pos contact_frame"), m.nv), geoms);
    const auto given = contacts_among(kernel, geoms);
    choose_window(geoms, truth.empty() ? given : truth);
    Drawing drawing{.half_width = static_cast<float>(half_width_), .shows_kernel = !kernel.empty()};
    for (const int geom : geoms) {
      Drawing::Geom& drawn = drawing.geoms.emplace_back(Drawing::Geom{fmt::format("geom {}", geom), {}});
      for (const Convex& piece : pieces_of(geom)) {
        drawn.views[0].push_back(outline(piece, 2));
        drawn.views[1].push_back(outline(piece, 1));
      }
    }
    for (const auto& [from, to] : {std::pair(&truth, &drawing.truth), std::pair(&given, &drawing.kernel)}) {
      for (const auto& [pos, normal, dist] : *from)
        to->push_back({in_frame(pos - origin_), in_frame(normal), static_cast<float>(dist)});
    }
    return drawing;
  }

 private:
  // The model has no hull of a mesh that collides with nothing, so its box stands for that.
  [[nodiscard]] Convex shape_of(int geom) const {
    const Point centre = entry_of<3>(poses_.at("geom_xpos"), geom);
    const auto matrix = entry_of<9>(poses_.at("geom_xmat"), geom);
    const bool has_hull = m.nmesh > 0 && m.geom_type[geom] == shape::mesh && m.hull_vertnum[m.geom_dataid[geom]] > 0;
    if (m.geom_type[geom] < shape::mesh || has_hull) return convex_of_geom(m, geom, centre, matrix);
    return {shape::box, centre, matrix, Point::load(m.geom_size, geom)};
  }

  // Of two geoms the smaller is shown whole, and of more all are.
  void choose_window(const std::vector<int>& geoms, const std::vector<PlacedContact>& contacts) {
    std::vector<Convex> shown;
    for (const int geom : geoms) {
      if (!is_boundless(m.geom_type[geom])) shown.push_back(shape_of(geom));
    }
    std::ranges::sort(shown, {}, &Convex::extent);
    if (shown.empty()) return;
    origin_ = shown.front().centre;
    half_width_ = 1.5 * shown.front().extent();
    for (const Convex& one : geoms.size() > 2 || contacts.empty() ? shown : std::vector<Convex>{}) {
      if (one.extent() < 20 * shown.front().extent())
        half_width_ = std::max(half_width_, length(one.centre - origin_) + one.extent());
    }
    if (contacts.empty() || length(contacts.front().normal) == 0) return;
    axes_[2] = unit(contacts.front().normal);
    // The side view looks across the contacts' line, or else across an axis of the world.
    Point along = contacts.back().pos - contacts.front().pos;
    if (length(cross(axes_[2], along)) < 1e-3 * half_width_) along = axes_[std::abs(axes_[2][0]) < 0.7 ? 0 : 1];
    axes_[1] = unit(cross(axes_[2], along));
    axes_[0] = cross(axes_[1], axes_[2]);
  }

  [[nodiscard]] std::vector<Convex> pieces_of(int geom) const {
    const Convex own = shape_of(geom);
    const auto matrix = entry_of<9>(poses_.at("geom_xmat"), geom);
    const double size = 3 * half_width_;
    if (own.type == shape::plane) {
      const Point under = origin_ - own.axes[2] * (dot(origin_ - own.centre, own.axes[2]) + size);
      return {Convex(shape::box, under, matrix, {{size, size, size}})};
    }
    if (own.type != shape::hfield) return {own};
    if (m.nhfield == 0) return {};
    const reference::HeightField field(m, m.geom_dataid[geom], own);
    std::vector<Convex> prisms;
    for (const int prism : field.prisms_near({shape::sphere, origin_, matrix, {{half_width_, 0, 0}}}, 0))
      prisms.push_back(field.prism(prism));
    std::ranges::sort(prisms, {}, [&](const Convex& prism) { return length(prism.centre - origin_); });
    return {prisms.begin(), prisms.begin() + std::min<std::ptrdiff_t>(std::ssize(prisms), most_drawn_prisms)};
  }

  [[nodiscard]] std::array<float, 3> in_frame(const Point& v) const {
    return {static_cast<float>(dot(v, axes_[0])), static_cast<float>(dot(v, axes_[1])),
            static_cast<float>(dot(v, axes_[2]))};
  }

  // The points of a convex shape that are furthest along the directions of a plane make its silhouette.
  [[nodiscard]] Drawing::Outline outline(const Convex& piece, int upwards) const {
    Drawing::Outline points;
    for (int i = 0; i < directions_of_an_outline; ++i) {
      const double angle = (i + 0.5) * 2 * reference::pi<double>() / directions_of_an_outline;
      const Point n = axes_[0] * std::cos(angle) + axes_.at(upwards) * std::sin(angle);
      const auto point = in_frame(piece.centre + piece.support_offset(n) + n * piece.radius - origin_);
      if (points.empty() || points.back() != std::array{point[0], point.at(upwards)})
        points.push_back({point[0], point.at(upwards)});
    }
    return points;
  }

  const reference::StepModel& m;
  const Arrays& poses_;
  Point origin_{};
  std::array<Point, 3> axes_{{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
  double half_width_ = 1;
};

}  // namespace

Drawing draw_geoms(const reference::StepModel& m, const Arrays& poses, const std::vector<int>& geoms,
                   const Arrays& kernel) {
  return Draughtsman(m, poses).draw(geoms, kernel);
}

}  // namespace truestep
