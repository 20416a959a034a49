#include "reference/step/convex.hpp"

#include "truestep/model.hpp"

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

Convex::Convex(int geom_type, const Point& position, const Mat3<double>& matrix, const Point& size)
    : type(geom_type), centre(position) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j)
      skew = std::max(skew, std::abs(dot(axis_of(matrix, i), axis_of(matrix, j)) - (i == j ? 1 : 0)));
  }
  axes[2] = unit(axis_of(matrix, 2));
  axes[0] = unit(cross(axis_of(matrix, 1), axes[2]));
  axes[1] = cross(axes[2], axes[0]);
  if (type == shape::sphere || type == shape::capsule) radius = size[0];
  if (type == shape::capsule) half[2] = size[1];
  if (type == shape::box) half = size;
}

double Convex::support(const Point& n) const {
  double height = dot(n, centre) + radius;
  for (int k = 0; k < 3; ++k) height += half[k] * std::abs(dot(n, axes[k]));
  return height;
}

Point Convex::nearest_in_core(const Point& x) const {
  if (type == shape::plane) return x - axes[2] * std::max(dot(x - centre, axes[2]), 0.0);
  Point nearest = centre;
  for (int k = 0; k < 3; ++k) nearest += axes[k] * clamped(dot(x - centre, axes[k]), -half[k], half[k]);
  return nearest;
}

double Convex::signed_distance(const Point& x) const {
  if (type == shape::plane) return dot(x - centre, axes[2]);
  double highest = -HUGE_VAL;
  for (int k = 0; k < 3; ++k) highest = std::max(highest, std::abs(dot(x - centre, axes[k])) - half[k]);
  return (highest < 0 ? highest : length(x - nearest_in_core(x))) - radius;
}

std::vector<Point> Convex::vertices() const {
  std::vector<Point> corners{centre};
  for (int k = 0; k < 3; ++k) {
    const std::size_t count = half[k] > 0 ? corners.size() : 0;
    for (std::size_t i = 0; i < count; ++i) {
      corners.push_back(corners[i] - axes[k] * half[k]);
      corners[i] += axes[k] * half[k];
    }
  }
  return corners;
}

std::vector<Point> Convex::edge_directions() const {
  if (type == shape::box) return {axes.begin(), axes.end()};
  return type == shape::capsule ? std::vector{axes[2]} : std::vector<Point>{};
}

std::vector<Point> Convex::face_normals() const {
  if (type == shape::box) return {axes.begin(), axes.end()};
  return type == shape::plane ? std::vector{axes[2]} : std::vector<Point>{};
}

std::vector<Point> Convex::face_towards(const Point& n) const {
  if (type == shape::plane) return {};
  if (type != shape::box) return vertices();
  const int k =
      std::max({0, 1, 2}, [&](int i, int j) { return std::abs(dot(n, axes[i])) < std::abs(dot(n, axes[j])); });
  const double side = dot(n, axes[k]) < 0 ? -1 : 1;
  const Point middle = centre + axes[k] * (side * half[k]);
  const Point u = axes[(k + 1) % 3] * half[(k + 1) % 3];
  const Point v = axes[(k + 2) % 3] * (side * half[(k + 2) % 3]);
  return {middle + u + v, middle - u + v, middle - u - v, middle + u - v};
}

double Convex::thickness() const { return type == shape::plane ? HUGE_VAL : 2 * (std::ranges::min(half.at) + radius); }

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

std::vector<PatchCorner> contact_patch(const Convex& a, const Convex& b, const Axis& axis, double inset) {
  const bool first = axis.kind == Axis::face_of_first;
  const Convex& base = first ? a : b;
  const Convex& other = first ? b : a;
  const Point outwards = first ? axis.direction : -axis.direction;
  const std::vector<Point> face = base.face_towards(outwards);
  std::vector<Point> polygon = other.face_towards(-outwards);
  for (std::size_t i = 0; i < face.size(); ++i)
    polygon = clip_by_plane(polygon, face[i], unit(cross(outwards, face[(i + 1) % face.size()] - face[i])), inset);
  std::vector<PatchCorner> patch;
  patch.reserve(polygon.size());
  for (const Point& corner : polygon)
    patch.push_back({corner, dot(corner, outwards) - base.support(outwards) - other.radius});
  return patch;
}

double angle_between(const Point& u, const Point& v) { return std::atan2(length(cross(u, v)), dot(u, v)); }

}  // namespace truestep::reference
