// A convex polytope in its own frame: the hull of a mesh, or a prism of a height field.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "reference/step/step_data.hpp"

namespace truestep::reference {

using Point = Vec3<double>;
using Triangle = std::array<int, 3>;

// The shape is the hull of the vertices. The triangles cover its surface to within the rounding of those.
class Hull {
 public:
  Hull(std::vector<Point> points, const std::vector<Triangle>& triangles);

  [[nodiscard]] const Point& support_point(const Point& n) const;
  [[nodiscard]] double signed_distance(const Point& x) const;

  // The outward normal of the face that looks most along n.
  [[nodiscard]] Point normal_towards(const Point& n) const;
  // The corners of the face with this normal, counter-clockwise.
  [[nodiscard]] std::vector<Point> face_of(const Point& normal) const;
  // How far under the face with this normal the triangles reach that are within an angle of it.
  [[nodiscard]] double unevenness(const Point& normal, double angle) const;
  // Whether the face that looks most along n is one of several that nearly do, and not by far the largest of them.
  [[nodiscard]] bool is_rounded_towards(const Point& n) const;
  // The edge at the support of n that falls least.
  [[nodiscard]] std::vector<Point> edge_towards(const Point& n) const;

  std::vector<Point> vertices;
  double extent = 0, thickness = HUGE_VAL;
  double dent = 0;  // how far under the surface the middle of a triangle lies, at worst
  bool closed;      // each edge is between two triangles

 private:
  struct Facet {
    Triangle corners;
    Point normal;
    double offset, area;
    bool supports;  // rounding turns the plane of a sliver into the hull
  };

  [[nodiscard]] double noise() const { return 0x1p-22 * extent; }

  std::vector<Facet> facets_;
};

// A judge makes the same hulls for sample after sample, so the latest are kept.
std::shared_ptr<const Hull> hull_of_mesh(const StepModel& m, int mesh);

}  // namespace truestep::reference
