// How far apart two convex shapes are, and where they rest on each other.
#pragma once

#include "reference/collision/convex.hpp"

namespace truestep::reference {

// A unit direction from the first shape to the second, and the separation along it.
struct Axis {
  enum Kind { face_of_first, face_of_second, edges, points } kind;
  Point direction;
  double separation;

  [[nodiscard]] bool is_face() const { return kind == face_of_first || kind == face_of_second; }
};

// s(n) = min n·y − max n·x, over x in a and y in b. Only a may be a plane.
double separation(const Convex& a, const Convex& b, const Point& n);

// The signed distance is the greatest s(n), whether the shapes are apart or overlap. For two primitives, and for a
// plane, these directions include one that gives it, and that one comes first.
std::vector<Axis> separating_axes(const Convex& a, const Convex& b);

// The axes of the face of each shape that looks most along n, the better one first.
std::vector<Axis> face_axes_near(const Convex& a, const Convex& b, const Point& n);

struct PatchCorner {
  Point position;
  double gap;  // between the shapes, along the face's normal
};

// The part of the other shape's nearest face, edge or point that lies over the face of `axis`, less a border of
// `inset`. Unless both are primitives, a face that is tilted by more than `tilt` gives way to its edge.
std::vector<PatchCorner> contact_patch(const Convex& a, const Convex& b, const Axis& axis, double inset = 0,
                                       double tilt = 0.1);

}  // namespace truestep::reference
