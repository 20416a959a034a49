// The signed distance of any two convex shapes, as an interval that is certain to hold it. It is found by branch and
// bound over the sphere of directions, and so shares nothing with GJK, EPA or a test of separating axes.
#pragma once

#include "reference/collision/convex.hpp"

namespace truestep::reference {

// s(direction) is `lower`, and no direction that was searched has more than `upper`.
struct DistanceInterval {
  Point direction;
  double lower = -HUGE_VAL, upper = HUGE_VAL;
};

// It stops at a width of `precision`, or once a direction parts the shapes by more than `enough`. Where a whole circle
// or sphere of directions is as good, as for a ball in the middle of a cylinder, it may stop at a greater width.
DistanceInterval signed_distance_between(const Convex& a, const Convex& b, double precision, double enough = HUGE_VAL);

// The same among the directions within a small angle of n.
DistanceInterval separation_within(const Convex& a, const Convex& b, const Point& n, double angle, double precision);

}  // namespace truestep::reference
