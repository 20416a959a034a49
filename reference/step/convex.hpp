// Convex shapes by their support functions, and how far apart two of them are.
#pragma once

#include <vector>

#include "reference/step/geometry.hpp"

namespace truestep::reference {

using Point = Vec3<double>;

// All points within `radius` of a core, which is a point, a segment, a box or the half-space under a plane. The judge
// of contacts knows a shape by these methods alone.
class Convex {
 public:
  // `matrix` is made orthonormal, and `skew` says how far from that it was.
  Convex(int geom_type, const Point& position, const Mat3<double>& matrix, const Point& size);

  // The greatest n·x over the shape. It is finite for a plane only along its normal, which n is taken to be.
  [[nodiscard]] double support(const Point& n) const;
  [[nodiscard]] double signed_distance(const Point& x) const;
  [[nodiscard]] Point nearest_in_core(const Point& x) const;

  // Of the core. A direction stands for its opposite too.
  [[nodiscard]] std::vector<Point> vertices() const;
  [[nodiscard]] std::vector<Point> edge_directions() const;
  [[nodiscard]] std::vector<Point> face_normals() const;

  // The corners of the core's face that looks most along n, counter-clockwise; all of a point or a segment.
  [[nodiscard]] std::vector<Point> face_towards(const Point& n) const;

  // The radius of a sphere about the centre that holds the shape, and the shape's least width. A plane has 0 and ∞.
  [[nodiscard]] double extent() const { return length(half) + radius; }
  [[nodiscard]] double thickness() const;

  int type;
  Point centre;
  std::array<Point, 3> axes;
  Point half;  // the core's half sizes
  double radius = 0, skew = 0;
};

// A unit direction from the first shape to the second, and the separation along it.
struct Axis {
  enum Kind { face_of_first, face_of_second, edges, points } kind;
  Point direction;
  double separation;

  [[nodiscard]] bool is_face() const { return kind == face_of_first || kind == face_of_second; }
};

// s(n) = min n·y − max n·x, over x in a and y in b. Only a may be a plane.
double separation(const Convex& a, const Convex& b, const Point& n);

// The signed distance is the greatest s(n), whether the shapes are apart or overlap. These directions include one that
// gives it, and that one comes first.
std::vector<Axis> separating_axes(const Convex& a, const Convex& b);

struct PatchCorner {
  Point position;
  double gap;  // between the shapes, along the face's normal
};

// The part of the other shape's nearest face, edge or point that lies over the face of `axis`, less a border of
// `inset`.
std::vector<PatchCorner> contact_patch(const Convex& a, const Convex& b, const Axis& axis, double inset = 0);

// Between two unit vectors.
double angle_between(const Point& u, const Point& v);

}  // namespace truestep::reference
