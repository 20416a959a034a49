// Convex shapes by their support functions.
#pragma once

#include "reference/collision/hull.hpp"

namespace truestep::reference {

// All points within `radius` of a core. That is a point, a segment, a box, an ellipsoid, a cylinder, a hull, or the
// half-space under a plane. The judge of contacts knows a shape by these methods alone.
class Convex {
 public:
  // `matrix` is made orthonormal, and `skew` says how far from that it was. A mesh has a hull, and so has one prism of
  // a height field.
  Convex(int geom_type, const Point& position, const Mat3<double>& matrix, const Point& size,
         std::shared_ptr<const Hull> polytope = nullptr);

  [[nodiscard]] bool is_primitive() const { return shape::is_primitive(type); }
  [[nodiscard]] Point local(const Point& v) const { return {{dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])}}; }
  [[nodiscard]] Point turned(const Point& v) const { return axes[0] * v[0] + axes[1] * v[1] + axes[2] * v[2]; }

  // The point of the core that is furthest along n, from the centre.
  [[nodiscard]] Point support_offset(const Point& n) const;
  // The greatest n·x over the shape. It is finite for a plane only along its normal, which n is taken to be.
  [[nodiscard]] double support(const Point& n) const { return dot(n, centre) + dot(n, support_offset(n)) + radius; }
  [[nodiscard]] double signed_distance(const Point& x) const;

  // Of a primitive's core. A direction stands for its opposite too.
  [[nodiscard]] Point nearest_in_core(const Point& x) const;
  [[nodiscard]] std::vector<Point> vertices() const;
  [[nodiscard]] std::vector<Point> edge_directions() const;
  [[nodiscard]] std::vector<Point> face_normals() const;

  // The outward normal of the face that looks most along n, if the core has a face.
  [[nodiscard]] std::optional<Point> normal_towards(const Point& n) const;
  // The corners of that face, counter-clockwise. If it is tilted by more than `tilt`, or there is none, they are those
  // of the edge or the point that is furthest along n.
  [[nodiscard]] std::vector<Point> face_towards(const Point& n, double tilt = HUGE_VAL) const;

  // The radius of a sphere about the centre that holds the shape, and the shape's least width. A plane has 0 and ∞.
  [[nodiscard]] double extent() const;
  [[nodiscard]] double thickness() const;

  int type;
  Point centre;
  std::array<Point, 3> axes;
  Point half;  // the core's half sizes, unless it is a hull
  std::shared_ptr<const Hull> hull;
  double radius = 0, skew = 0;
};

// Such a shape has no face and no straight edge, so it is nearest to any convex shape in one point.
constexpr bool is_strictly_convex(int type) { return type == shape::sphere || type == shape::ellipsoid; }

// A geom in its pose. That of a height field is only a frame, which its prisms share.
Convex convex_of_geom(const StepModel& m, int geom, const Point& position, const Mat3<double>& matrix);

// Between two unit vectors.
double angle_between(const Point& u, const Point& v);

}  // namespace truestep::reference
