// A height field as the prisms that MuJoCo makes of it: two for each cell, from its surface down to its underside.
#pragma once

#include "reference/collision/convex.hpp"

namespace truestep::reference {

// MuJoCo stops at this many contacts with a field, whichever prisms are left.
inline constexpr int most_contacts_with_a_field = 50;

class HeightField {
 public:
  // `frame` is the field's geom.
  HeightField(const StepModel& m, int field, Convex frame);

  // The numbers of the prisms that may be within `reach` of a shape.
  [[nodiscard]] std::vector<int> prisms_near(const Convex& other, double reach) const;

  // It reaches down by `extension` past the underside.
  [[nodiscard]] Convex prism(int number, double extension = 0) const;

  // An extension with which the way out below is longer than that to any side.
  [[nodiscard]] double beyond(const Convex& other) const;

  // Whether a corner of this prism is further along n than all the points of the grid that an edge joins it to, and
  // than the underside, by more than `error`.
  [[nodiscard]] bool has_peak_towards(int number, const Point& n, double error) const;

  [[nodiscard]] const Point& up() const { return frame_.axes[2]; }
  [[nodiscard]] double height_over_underside(const Point& x) const { return dot(x - frame_.centre, up()) + size_[3]; }

 private:
  // A point of the grid has a row and a column.
  using Node = std::array<int, 2>;

  [[nodiscard]] Point point_at(const Node& node) const;
  [[nodiscard]] std::array<Node, 3> nodes_of(int number) const;
  [[nodiscard]] std::array<Point, 3> top_of(int number) const;

  Convex frame_;
  const double *size_, *heights_;
  int rows_, columns_;
};

}  // namespace truestep::reference
