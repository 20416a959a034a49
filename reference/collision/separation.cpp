#include "reference/collision/separation.hpp"

namespace truestep::reference {
namespace {

// What lies on the side of a plane that `inwards` points to, by at least `inset`.
std::vector<Point> clip_by_plane(const std::vector<Point>& polygon, const Point& origin, const Point& inwards,
                                 double inset) {
  std::vector<Point> clipped;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Point& from = polygon[i];
    const Point& to = polygon[(i + 1) % polygon.size()];
    const double start = dot(from - origin, inwards) - inset;
    const double end = dot(to - origin, inwards) - inset;
    if (start >= 0) clipped.push_back(from);
    if ((start >= 0) != (end >= 0)) clipped.push_back(from + (to - from) * (start / (start - end)));
  }
  return clipped;
}

// The shortest way from a's core to b's that starts or ends at a vertex.
Point shortest_way_by_a_vertex(const Convex& a, const Convex& b) {
  std::vector<Point> ways;
  for (const Point& vertex : a.vertices()) ways.push_back(b.nearest_in_core(vertex) - vertex);
  for (const Point& vertex : b.vertices()) ways.push_back(vertex - a.nearest_in_core(vertex));
  return std::ranges::min(ways, {}, [](const Point& way) { return dot(way, way); });
}

}  // namespace

double separation(const Convex& a, const Convex& b, const Point& n) {
  const Point& along = a.type == shape::plane ? a.axes[2] : n;
  return -b.support(-along) - a.support(along);
}

// Cores that overlap part along a face's normal or across two edges. So do cores that are apart, unless one of their
// nearest points is a vertex.
std::vector<Axis> separating_axes(const Convex& a, const Convex& b) {
  if (a.type == shape::plane) return {{Axis::face_of_first, a.axes[2], separation(a, b, a.axes[2])}};
  std::vector<Axis> axes;
  const auto add = [&](Axis::Kind kind, const Point& line) {
    if (length(line) < model_guard) return;
    const Point n = unit(line);
    const Axis forwards{kind, n, separation(a, b, n)};
    const Axis backwards{kind, -n, separation(a, b, -n)};
    axes.push_back(forwards.separation < backwards.separation ? backwards : forwards);
  };
  for (const Point& normal : a.face_normals()) add(Axis::face_of_first, normal);
  for (const Point& normal : b.face_normals()) add(Axis::face_of_second, normal);
  for (const Point& first : a.edge_directions()) {
    for (const Point& second : b.edge_directions()) add(Axis::edges, cross(first, second));
  }
  add(Axis::points, shortest_way_by_a_vertex(a, b));
  // Points and segments that meet part in any direction across them.
  if (b.face_normals().empty()) add(Axis::points, b.axes[0]);
  std::ranges::stable_sort(axes, std::greater(), &Axis::separation);
  return axes;
}

std::vector<Axis> face_axes_near(const Convex& a, const Convex& b, const Point& n) {
  std::vector<Axis> axes;
  if (const auto normal = a.normal_towards(n))
    axes.push_back({Axis::face_of_first, *normal, separation(a, b, *normal)});
  if (const auto normal = b.normal_towards(-n))
    axes.push_back({Axis::face_of_second, -*normal, separation(a, b, -*normal)});
  std::ranges::stable_sort(axes, std::greater(), &Axis::separation);
  return axes;
}

std::vector<PatchCorner> contact_patch(const Convex& a, const Convex& b, const Axis& axis, double inset, double tilt) {
  const bool first = axis.kind == Axis::face_of_first;
  const Convex& base = first ? a : b;
  const Convex& other = first ? b : a;
  const Point outwards = first ? axis.direction : -axis.direction;
  const std::vector<Point> face = base.face_towards(outwards);
  if (face.size() < 3 && base.type != shape::plane) return {};
  std::vector<Point> polygon = other.face_towards(-outwards, a.is_primitive() && b.is_primitive() ? HUGE_VAL : tilt);
  for (std::size_t i = 0; i < face.size(); ++i)
    polygon = clip_by_plane(polygon, face[i], unit(cross(outwards, face[(i + 1) % face.size()] - face[i])), inset);
  const double top = base.support(outwards) + other.radius;
  std::vector<PatchCorner> patch;
  patch.reserve(polygon.size());
  for (const Point& corner : polygon) patch.push_back({corner, dot(corner, outwards) - top});
  return patch;
}

}  // namespace truestep::reference
