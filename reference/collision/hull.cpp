#include "reference/collision/hull.hpp"

#include <mutex>
#include <span>
#include <unordered_map>

namespace truestep::reference {
namespace {

double distance_to_segment(const Point& x, const Point& from, const Point& to) {
  const Point along = to - from;
  const double share = dot(along, along) > 0 ? clamped(dot(x - from, along) / dot(along, along), 0.0, 1.0) : 0;
  return length(x - from - along * share);
}

double distance_to_triangle(const Point& x, const std::array<Point, 3>& corners) {
  const Point across = cross(corners[1] - corners[0], corners[2] - corners[0]);
  double beside = HUGE_VAL;
  for (int k = 0; k < 3; ++k) {
    const Point& next = corners[(k + 1) % 3];
    if (dot(cross(next - corners[k], x - corners[k]), across) <= 0)
      beside = std::min(beside, distance_to_segment(x, corners[k], next));
  }
  return std::isinf(beside) ? std::abs(dot(x - corners[0], across)) / length(across) : beside;
}

bool is_closed(const std::vector<Triangle>& triangles) {
  std::vector<std::pair<int, int>> edges;
  for (const Triangle& corners : triangles) {
    for (int k = 0; k < 3; ++k) edges.emplace_back(std::minmax(corners[k], corners[(k + 1) % 3]));
  }
  std::ranges::sort(edges);
  for (std::size_t i = 0; i < edges.size(); i += 2) {
    if (i + 1 == edges.size() || edges[i] != edges[i + 1]) return false;
  }
  return true;
}

}  // namespace

Hull::Hull(std::vector<Point> points, const std::vector<Triangle>& triangles)
    : vertices(std::move(points)), closed(is_closed(triangles)) {
  for (const Point& vertex : vertices) extent = std::max(extent, length(vertex));
  for (const Triangle& corners : triangles) {
    const Point& first = vertices[corners[0]];
    const Point across = cross(vertices[corners[1]] - first, vertices[corners[2]] - first);
    Point normal = unit(across * (1 / (extent * extent)));
    double above = dot(normal, support_point(normal) - first);
    double below = dot(normal, first - support_point(-normal));
    if (above > below) {
      normal = -normal;
      std::swap(above, below);
    }
    facets_.push_back({corners, normal, dot(normal, first) + above, length(across) / 2, above <= noise()});
    thickness = std::min(thickness, above + below);
  }
  for (const Facet& facet : facets_) {
    if (facet.supports) continue;
    const auto& [a, b, c] = facet.corners;
    double height = -HUGE_VAL;
    for (const Facet& other : facets_)
      height =
          std::max(height, dot(other.normal, (vertices[a] + vertices[b] + vertices[c]) * (1.0 / 3)) - other.offset);
    dent = std::max(dent, -height);
  }
}

const Point& Hull::support_point(const Point& n) const {
  const Point* best = vertices.data();
  double highest = -HUGE_VAL;
  for (const Point& vertex : vertices) {
    const double height = n[0] * vertex[0] + n[1] * vertex[1] + n[2] * vertex[2];
    if (height <= highest) continue;
    highest = height;
    best = &vertex;
  }
  return *best;
}

// Past a sharp edge the planes say too little, but then the nearest point is on a triangle that the point is over.
double Hull::signed_distance(const Point& x) const {
  double highest = -HUGE_VAL;
  for (const Facet& facet : facets_) highest = std::max(highest, dot(facet.normal, x) - facet.offset);
  if (highest <= 0) return highest;
  double least = HUGE_VAL;
  for (const Facet& facet : facets_) {
    if (facet.supports && dot(facet.normal, x) - facet.offset < -noise()) continue;
    const auto& [a, b, c] = facet.corners;
    least = std::min(least, distance_to_triangle(x, {vertices[a], vertices[b], vertices[c]}));
  }
  return least;
}

Point Hull::normal_towards(const Point& n) const {
  const Facet* best = facets_.data();
  double least = HUGE_VAL;
  for (const Facet& facet : facets_) {
    const double turn = facet.supports ? length(facet.normal - n) : HUGE_VAL;
    if (!(turn < least)) continue;
    least = turn;
    best = &facet;
  }
  // Of the triangles of one face, the largest has the most accurate normal.
  const Point roughly = best->normal;
  for (const Facet& facet : facets_) {
    const auto is_in_plane = [&](int corner) {
      return facet.offset - dot(facet.normal, vertices[corner]) <= 2 * noise();
    };
    if (facet.supports && facet.area > best->area && dot(facet.normal, roughly) > 0.999 &&
        std::ranges::all_of(best->corners, is_in_plane))
      best = &facet;
  }
  return best->normal;
}

// By a monotone chain in the face's plane.
std::vector<Point> Hull::face_of(const Point& normal) const {
  const double top = dot(normal, support_point(normal));
  std::vector<Point> level;
  std::ranges::copy_if(vertices, std::back_inserter(level),
                       [&](const Point& vertex) { return dot(normal, vertex) >= top - 2 * noise(); });
  if (level.size() < 3) return level;
  const Point along = unit(cross(normal, Point{{0.53, 0.31, 0.79}}));
  std::ranges::stable_sort(level, {}, [&](const Point& vertex) { return dot(along, vertex); });
  std::vector<Point> outline;
  for (int side = 0; side < 2; ++side, std::ranges::reverse(level)) {
    const std::size_t kept = outline.size();
    for (const Point& vertex : level) {
      while (outline.size() >= kept + 2 && dot(cross(outline.back() - outline.end()[-2], vertex - outline.back()),
                                               normal) <= noise() * length(vertex - outline.end()[-2]))
        outline.pop_back();
      outline.push_back(vertex);
    }
    outline.pop_back();
  }
  return outline;
}

double Hull::unevenness(const Point& normal, double angle) const {
  const double top = dot(normal, support_point(normal));
  double most = 0;
  for (const Facet& facet : facets_) {
    if (length(facet.normal - normal) > angle) continue;
    for (const int corner : facet.corners) most = std::max(most, top - dot(normal, vertices[corner]));
  }
  return most;
}

bool Hull::is_rounded_towards(const Point& n) const {
  constexpr double near_angle = 0.2;
  const Point normal = normal_towards(n);
  const double top = dot(normal, support_point(normal));
  const auto is_in_face = [&](int corner) { return dot(normal, vertices[corner]) >= top - 2 * noise(); };
  double own = 0;
  double others = 0;
  for (const Facet& facet : facets_) {
    if (length(facet.normal - n) <= near_angle)
      (std::ranges::all_of(facet.corners, is_in_face) ? own : others) += facet.area;
  }
  return others > own / 4;
}

std::vector<Point> Hull::edge_towards(const Point& n) const {
  const Point& top = support_point(n);
  const auto slope = [&](const Point& vertex) { return (dot(n, top - vertex) + noise()) / length(top - vertex); };
  return {top, std::ranges::min(vertices, {}, slope)};
}

std::shared_ptr<const Hull> hull_of_mesh(const StepModel& m, int mesh) {
  static std::mutex mutex;
  static std::unordered_map<std::string, std::shared_ptr<const Hull>> kept;
  static std::size_t kept_vertices = 0;
  const std::span<const double> values(m.hull_vert + 3 * m.hull_vertadr[mesh], 3 * m.hull_vertnum[mesh]);
  const std::span<const std::int32_t> corners(m.hull_face + 3 * m.hull_faceadr[mesh], 3 * m.hull_facenum[mesh]);
  std::string key(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  key.append(reinterpret_cast<const char*>(corners.data()), corners.size_bytes());

  const std::scoped_lock lock(mutex);
  if (const auto found = kept.find(key); found != kept.end()) return found->second;
  if ((kept_vertices += values.size() / 3) > 2 * std::size_t{limit::hull_vertices}) {
    kept.clear();
    kept_vertices = values.size() / 3;
  }
  std::vector<Point> points(values.size() / 3);
  for (int i = 0; i < std::ssize(points); ++i) points[i] = Point::load(values.data(), i);
  std::vector<Triangle> triangles(corners.size() / 3);
  for (std::size_t i = 0; i < corners.size(); ++i) triangles[i / 3][i % 3] = corners[i];
  return kept[key] = std::make_shared<const Hull>(std::move(points), triangles);
}

}  // namespace truestep::reference
