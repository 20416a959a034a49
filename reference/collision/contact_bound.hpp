// What any right set of contacts between two shapes is held to, and what rounding may change of it.
#pragma once

#include "reference/collision/separation.hpp"

namespace truestep::reference {

// Colliders prefer a face to two edges whose depth is within this share of its own.
inline constexpr double preferred_share = 0.05;

// What an engine says of its collider for general convex shapes.
struct Collider {
  double tolerance = 1e-6;  // at which it stops; this is MuJoCo's default of ccd_tolerance
  double perturbation = 0;  // the angle by which it turns each shape to find further contacts
  std::int32_t rules = 0;   // of its dialect
  bool several = true;      // it gives a flush face more than one contact, as the flag multiccd says
  bool native = true;       // it is GJK with EPA, and not portal refinement, as the flag nativeccd says
  int iterations = 35;      // of its search, at most
  bool exact = false;       // it claims to need no slack for shapes without a closed form
};

// Two shapes in their poses. The first has the lower type.
struct ShapePair {
  // Without contacts to judge, the search for the distance may stop once that is past the reach.
  ShapePair(Convex first, Convex second, double pair_margin, double gap, const Collider& of_engine,
            bool has_contacts = true);

  [[nodiscard]] bool is_primitive() const { return a.is_primitive() && b.is_primitive(); }

  [[nodiscard]] bool rests_on_several() const { return collider.several || is_primitive() || a.type == shape::plane; }
  [[nodiscard]] bool is(int first, int second) const { return a.type == first && b.type == second; }

  // Whether a is a prism that is left soonest by a wall or an edge, and n leads further upwards than that. The field
  // goes on behind its prisms' walls, so a collider may take the longer way.
  [[nodiscard]] bool leaves_by_top(const Point& n) const;

  // Of the faces' axes, the one that is nearest to a direction. Null if neither shape has a face.
  [[nodiscard]] const Axis* face_nearest(const Point& n) const;

  // The greatest s(m) that n reaches if it is turned by at most `turn` towards one of the axes.
  [[nodiscard]] double separation_near(const Point& n, double turn) const;

  // The least angle by which n has to be turned until s is within ε of d, to a few percent.
  [[nodiscard]] double turn_to_best(const Point& n) const;

  // The corners of the patch on which the shapes rest flush, if n is near the normal of a face that parts them best.
  // Rounding moves the sides of that face: they are taken as far in as it can, or with `widened` as far out.
  [[nodiscard]] std::vector<PatchCorner> flush_corners(const Point& n, bool widened = false) const;

  Convex a, b;
  double margin, reach;  // a contact pushes under the first, and is reported under the second
  Collider collider;
  std::vector<Axis> axes;  // the best first; without a closed form, only that and the faces nearest to it
  double distance;         // d
  double core_distance;    // d and the two radii
  bool on_peak = false;    // a is a prism, and the best axis leads out of the whole field at one of its corners

  // What rounding may change: a length (ε), a product of two axes of a frame, and the direction of a normal.
  double error, frame_error, angle_error;
};

// How far the line between two points of convex sets that are `distance` apart may be turned from the shortest one, if
// each length is off by `error`.
double turn_of_nearest_points(double distance, double error);

// The width of some points along a direction.
double width_along(const std::vector<Point>& points, const Point& direction);

// From one of the two points that are furthest apart to the other.
Point longest_chord(const std::vector<Point>& points);

std::vector<Point> positions_of(const std::vector<PatchCorner>& patch);

}  // namespace truestep::reference
