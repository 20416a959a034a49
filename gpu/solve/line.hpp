// The cost along the search direction p, as a change from the current point: φ(α) = c(a + αp) − c(a).
//
// It is formed as α·p·g + ½α²·pᵀMp plus, row by row, what each row's cost lies above its tangent. Those terms are all
// positive, so nothing cancels however large the cost itself is.
#pragma once

#include "gpu/solve/row_costs.hpp"

namespace truestep::gpu::solve {

struct Point {
  float alpha, cost, slope, curvature;
  bool flat;  // the slope is within the tolerance, or within its own rounding

  [[nodiscard]] SIMT_DEVICE float newton_step() const { return alpha - slope / curvature; }
};

struct RowSums {
  float cost = 0, slope = 0, curvature = 0, noise = 0;

  SIMT_DEVICE void add_row(const auto& w, int row, float alpha) {
    const Zone zone = quadratic_zone(w, row);
    const float v = w.Jv[row];
    const float move = alpha * v;
    const float low = zone.low - w.Jaref[row];
    const float high = zone.high - w.Jaref[row];
    // The part of the move that lies in the quadratic zone, and the part after it.
    const float end = clamped(move, low, high);
    const float inside = end - clamped(0, low, high);
    const float pull = w.D[row] * inside;
    cost = multiply_add(pull, inside / 2 + (move - end), cost);
    slope = multiply_add(pull, v, slope);
    if (low < move && move < high) curvature = multiply_add(w.D[row] * v, v, curvature);
  }

  SIMT_DEVICE void add_cone(const auto& w, int first, float alpha) {
    const ConeAtStart before = cone_at_start(w, first);
    const Cone after(w, first, w.Jaref, alpha);
    const bool stuck = before.state == zone::quadratic && after.state == zone::quadratic;
    const float turn = stuck ? alpha * after.curvature : after.slope - before.slope;
    // Where the two costs would cancel, the trapezoid takes over. Convexity puts the truth between 0 and twice that.
    const float size = at_least(32 * (before.cost + after.cost), before.cost_size + after.cost_size);
    const bool cancels = stuck || alpha * turn < 32 * epsilon<float> * size;
    cost += cancels ? alpha * turn / 2 : multiply_add(-alpha, before.slope, after.cost - before.cost);
    slope += turn;
    curvature += after.curvature;
    if (!stuck && alpha != 0) noise += after.slope_size;
  }
};

template <class Team, class AnyWorld = World>
class Line {
 public:
  // Mv and Jv hold M·p and J·p.
  template <class Size>
  SIMT_DEVICE Line(const AnyWorld& w, Size n) : Line(w, products(w, n)) {
    if constexpr (AnyWorld::is_on_chip) {
      for_own<Team>(w.has_cones() ? w.rows : 0, [&](int row) {
        if (is_in_cone(w, row) && !w.continues_cone(row)) remember_start(w, row);
      });
    }
  }

  SIMT_OUTLINE Point at(float alpha) { return evaluate(alpha); }

  // The same, inlined.
  SIMT_DEVICE Point evaluate(float alpha) {
    RowSums sums;
    for_own<Team>(w_.rows, [&](int row) {
      if (!is_in_cone(w_, row)) {
        sums.add_row(w_, row, alpha);
      } else if (!w_.continues_cone(row)) {
        sums.add_cone(w_, row, alpha);
      }
    });
    ++evaluations_;
    const float cost = multiply_add(alpha, multiply_add(alpha / 2, curvature_, slope_), Team::sum(sums.cost));
    const float slope = multiply_add(alpha, curvature_, slope_) + Team::sum(sums.slope);
    const float curvature = curvature_ + Team::sum(sums.curvature);
    const float of_cones = w_.has_cones() ? Team::sum(sums.noise) : 0;
    const float noise = epsilon<float> * multiply_add(8.0F, magnitude(slope_) + magnitude(alpha) * curvature, of_cones);
    Point point{alpha, cost, slope, curvature, false};
    point.flat = magnitude(slope) < at_least(noise, tolerance_) && !overshoots(point);
    return point;
  }

  // Whether rows are so stiff along Newton's direction that M is lost in their curvature, at this point or at the
  // start. The curvature at the start is minus the slope there.
  [[nodiscard]] SIMT_DEVICE bool is_stiff(const Point& point) const {
    return is_newtons() && epsilon<float> / 2 * at_least(point.curvature, -slope_) > curvature_ && has_rigid_row(w_);
  }

  // A few roundings of α past the start of such a row can cost more than the whole step gains.
  [[nodiscard]] SIMT_DEVICE bool overshoots(const Point& point) const { return point.cost > 0 && is_stiff(point); }

  [[nodiscard]] SIMT_DEVICE bool has_budget() const { return evaluations_ < w_.options.ls_iterations; }
  [[nodiscard]] SIMT_DEVICE float first_slope() const { return slope_; }
  [[nodiscard]] SIMT_DEVICE bool is_newtons() const { return w_.is_newton(); }

  const float length;

 private:
  SIMT_DEVICE Line(const AnyWorld& w, const Floats<3>& sums)
      : length(simt::sqrt(sums.at[0])),
        w_(w),
        slope_(sums.at[1]),
        curvature_(sums.at[2]),
        tolerance_(w.options.threshold * w.options.ls_tolerance * length) {}

  // Of p with itself, with g and with M·p.
  template <class Size>
  SIMT_DEVICE static Floats<3> products(const AnyWorld& w, Size n) {
    if constexpr (std::is_same_v<Team, Solo>) {
      return {{dot(w.search, w.search, n), dot(w.search, w.grad, n), dot(w.search, w.Mv, n)}};
    } else {
      return team_dots<Team, 3>(n, [&](int dof) {
        const float p = w.search[dof];
        return Floats<6>{{p, p, p, w.grad[dof], p, w.Mv[dof]}};
      });
    }
  }

  const AnyWorld& w_;
  float slope_, curvature_, tolerance_;
  int evaluations_ = 0;
};

}  // namespace truestep::gpu::solve
