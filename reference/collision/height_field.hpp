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

  [[nodiscard]] const Point& up() const { return frame_.axes[2]; }
  [[nodiscard]] double height_over_underside(const Point& x) const { return dot(x - frame_.centre, up()) + size_[3]; }

 private:
  [[nodiscard]] std::array<Point, 3> top_of(int number) const;

  Convex frame_;
  const double *size_, *heights_;
  int rows_, columns_;
};

}  // namespace truestep::reference
