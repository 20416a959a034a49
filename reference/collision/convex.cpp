#include "reference/collision/convex.hpp"

namespace truestep::reference {
namespace {

// The nearest point is aᵢ²yᵢ / (s + aᵢ² − a²), for the least half size a and the one s > 0 that puts it on the surface.
double distance_to_ellipsoid(const Point& half, Point y) {
  const double least = std::ranges::min(half.at);
  // A point in a plane of symmetry may have two nearest points, and is moved off it.
  for (double& entry : y.at) entry = std::max(std::abs(entry), 1e-13 * least);
  const auto nearest_for = [&](double s) {
    Point x;
    for (int k = 0; k < 3; ++k) x[k] = half[k] * half[k] * y[k] / (s + (half[k] - least) * (half[k] + least));
    return x;
  };
  const auto is_outside = [&](const Point& x) {
    return length(Point{{x[0] / half[0], x[1] / half[1], x[2] / half[2]}}) > 1;
  };
  std::array<double, 2> bracket{1e-13 * least * least, std::ranges::max(half.at) * length(y)};
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = std::sqrt(bracket[0] * bracket[1]);
    bracket[is_outside(nearest_for(middle)) ? 0 : 1] = middle;
  }
  return (is_outside(y) ? 1 : -1) * length(y - nearest_for(bracket[1]));
}

// Colliders take a cylinder's cap for a polygon of 16 corners. This one fits in any such, however that is turned.
std::vector<Point> cap_corners(const Point& half, double side) {
  constexpr double cosine = 0.9238795325112867;
  constexpr double sine = 0.3826834323650898;
  std::vector<Point> corners{{{0.98 * half[0], 0, side * half[2]}}};
  while (corners.size() < 16) {
    const auto [x, y, z] = corners.back().at;
    corners.push_back({{cosine * x - side * sine * y, cosine * y + side * sine * x, z}});
  }
  return corners;
}

}  // namespace

Convex::Convex(int geom_type, const Point& position, const Mat3<double>& matrix, const Point& size,
               std::shared_ptr<const Hull> polytope)
    : type(geom_type), centre(position), hull(std::move(polytope)) {
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j)
      skew = std::max(skew, std::abs(dot(axis_of(matrix, i), axis_of(matrix, j)) - (i == j ? 1 : 0)));
  }
  axes[2] = unit(axis_of(matrix, 2));
  axes[0] = unit(cross(axis_of(matrix, 1), axes[2]));
  axes[1] = cross(axes[2], axes[0]);
  if (type == shape::sphere || type == shape::capsule) radius = size[0];
  if (type == shape::capsule) half[2] = size[1];
  if (type == shape::box || type == shape::ellipsoid) half = size;
  if (type == shape::cylinder) half = {{size[0], size[0], size[1]}};
}

Point Convex::support_offset(const Point& n) const {
  const Point own = local(n);
  if (hull) return turned(hull->support_point(own));
  Point signs{{own[0] < 0 ? -1.0 : 1.0, own[1] < 0 ? -1.0 : 1.0, own[2] < 0 ? -1.0 : 1.0}};
  if (type == shape::ellipsoid) signs = unit(Point{{own[0] * half[0], own[1] * half[1], own[2] * half[2]}});
  if (type == shape::cylinder) signs = unit(Point{{own[0], own[1], 0}}) + Point{{0, 0, signs[2]}};
  return turned({{signs[0] * half[0], signs[1] * half[1], signs[2] * half[2]}});
}

Point Convex::nearest_in_core(const Point& x) const {
  if (type == shape::plane) return x - axes[2] * std::max(dot(x - centre, axes[2]), 0.0);
  Point nearest = centre;
  for (int k = 0; k < 3; ++k) nearest += axes[k] * clamped(dot(x - centre, axes[k]), -half[k], half[k]);
  return nearest;
}

double Convex::signed_distance(const Point& x) const {
  if (type == shape::plane) return dot(x - centre, axes[2]);
  const Point own = local(x - centre);
  if (hull) return hull->signed_distance(own);
  if (type == shape::ellipsoid) return distance_to_ellipsoid(half, own);
  Point heights{{std::abs(own[0]) - half[0], std::abs(own[1]) - half[1], std::abs(own[2]) - half[2]}};
  if (type == shape::cylinder) heights = {{length(Point{{own[0], own[1], 0}}) - half[0], -HUGE_VAL, heights[2]}};
  const double highest = std::ranges::max(heights.at);
  for (double& height : heights.at) height = std::max(height, 0.0);
  return (highest < 0 ? highest : length(heights)) - radius;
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

std::optional<Point> Convex::normal_towards(const Point& n) const {
  if (hull) return turned(hull->normal_towards(local(n)));
  if (type == shape::plane) return axes[2];
  if (type != shape::box && type != shape::cylinder) return std::nullopt;
  const auto by_slant = [&](const Point& axis) { return std::abs(dot(n, axis)); };
  const Point& axis = type == shape::box ? *std::ranges::max_element(axes, {}, by_slant) : axes[2];
  return dot(n, axis) < 0 ? -axis : axis;
}

std::vector<Point> Convex::face_towards(const Point& n, double tilt) const {
  if (type == shape::plane) return {};
  if (type == shape::sphere || type == shape::capsule) return vertices();
  if (type == shape::ellipsoid) return {centre + support_offset(n)};
  const Point own = local(n);
  const Point normal = local(*normal_towards(n));
  const bool level = length(normal - own) <= tilt;
  std::vector<Point> corners;
  if (hull) {
    corners = level ? hull->face_of(normal) : hull->edge_towards(own);
  } else if (type == shape::cylinder) {
    const Point side = unit(Point{{own[0], own[1], 0}}) * half[0];
    const Point along{{0, 0, half[2]}};
    corners = level ? cap_corners(half, own[2] < 0 ? -1 : 1) : std::vector{side - along, side + along};
  } else if (!level) {
    const auto k = std::ranges::min_element(own.at, {}, [](double x) { return std::abs(x); }) - own.at.begin();
    corners.assign(2, local(support_offset(n)));
    corners[1].at[k] *= -1;
  } else {
    const auto k = std::ranges::max_element(normal.at, {}, [](double x) { return std::abs(x); }) - normal.at.begin();
    const double side = normal.at[k] < 0 ? -1 : 1;
    for (const auto& [u, v] : {std::pair(1, 1), std::pair(-1, 1), std::pair(-1, -1), std::pair(1, -1)}) {
      Point& corner = corners.emplace_back(half);
      corner.at[k] *= side;
      corner.at[(k + 1) % 3] *= u;
      corner.at[(k + 2) % 3] *= side * v;
    }
  }
  if (!level && std::abs(dot(unit(corners[1] - corners[0]), own)) > tilt) return {centre + support_offset(n)};
  for (Point& corner : corners) corner = centre + turned(corner);
  return corners;
}

double Convex::extent() const {
  if (hull) return hull->extent;
  if (type == shape::ellipsoid) return std::ranges::max(half.at);
  return length(type == shape::cylinder ? Point{{half[0], 0, half[2]}} : half) + radius;
}

double Convex::thickness() const {
  if (hull) return hull->thickness;
  return type == shape::plane ? HUGE_VAL : 2 * (std::ranges::min(half.at) + radius);
}

Convex convex_of_geom(const StepModel& m, int geom, const Point& position, const Mat3<double>& matrix) {
  return {m.geom_type[geom], position, matrix, Point::load(m.geom_size, geom),
          m.geom_type[geom] == shape::mesh ? hull_of_mesh(m, m.geom_dataid[geom]) : nullptr};
}

double angle_between(const Point& u, const Point& v) { return std::atan2(length(cross(u, v)), dot(u, v)); }

}  // namespace truestep::reference
