// The line searches. Each returns the point to step to, which the caller takes only if it is cheaper.
#pragma once

#include "gpu/solve/line.hpp"

namespace truestep::gpu::solve {

SIMT_DEVICE Point cheaper(const Point& a, const Point& b) { return b.cost < a.cost ? b : a; }

// MuJoCo's, by one thread: Newton steps until the slope changes sign, then three candidates for each pass.
struct IterativeSearch {
  using Team = Solo;

  SIMT_OUTLINE static Point run(Line<Team>& line) {
    Point behind = line.at(0);
    Point ahead = line.at(behind.newton_step());
    const float direction = ahead.slope < 0 ? 1 : -1;
    while (!ahead.flat && direction * ahead.slope < 0 && line.has_budget()) {
      behind = ahead;
      ahead = line.at(ahead.newton_step());
    }
    if ((ahead.flat && ahead.cost < 0) || !line.has_budget()) return ahead;
    return narrow(line, ahead, behind);
  }

 private:
  SIMT_DEVICE static Point narrow(Line<Team>& line, const Point& ahead, const Point& behind) {
    Point ends[2] = {ahead, behind};
    Point next[2] = {line.at(ahead.newton_step()), ahead};
    while (line.has_budget()) {
      const Point candidates[3] = {next[0], next[1], line.at((ends[0].alpha + ends[1].alpha) / 2)};
      const Point* best = nullptr;
      for (const Point& one : candidates) {
        if (one.flat && (best == nullptr || one.cost < best->cost)) best = &one;
      }
      if (best != nullptr) return *best;
      bool any_moved = false;
      for (int side = 0; side < 2; ++side) {
        if (!move_inwards(ends[side], candidates)) continue;
        any_moved = true;
        next[side] = line.at(ends[side].newton_step());
      }
      if (!any_moved) return candidates[2];
    }
    return cheaper(ends[0], ends[1]);
  }

  // To the candidate on its side whose slope is nearest to 0.
  SIMT_DEVICE static bool move_inwards(Point& end, const Point (&candidates)[3]) {
    bool moved = false;
    for (const Point& one : candidates) {
      if ((one.slope < 0) != (end.slope < 0) || !(magnitude(one.slope) < magnitude(end.slope))) continue;
      end = one;
      moved = true;
    }
    return moved;
  }
};

// By a warp: the Newton step and six others on a logarithmic grid, one Newton correction, and then bisection.
struct GridSearch {
  using Team = WarpTeam;
  static constexpr int bisections = 12;

  SIMT_OUTLINE static Point run(Line<Team>& line) {
    const float first = line.at(0).newton_step();
    Point best = line.at(first);
    // φ is convex, so no other point can be cheaper.
    if (best.flat) return best;
    constexpr float grid_ratio = 3.98107171F;  // six points from 1/100 to 10
    float alpha = first / 100;
    for (int point = 0; point < 6; ++point, alpha *= grid_ratio) best = cheaper(best, line.at(alpha));
    if (best.flat || !line.has_budget()) return best;
    // Past a kink the correction can point backwards, where halving and doubling would lead nowhere.
    if (!(best.newton_step() > 0)) return bisect(line, best);
    const Point corrected = line.at(best.newton_step());
    return corrected.flat ? corrected : bisect(line, cheaper(best, corrected));
  }

 private:
  // The grid is wider than a factor of 2, and a stiff row can put the minimum beyond its ends. So the bracket moves on
  // by halving or doubling until it holds the minimum.
  SIMT_DEVICE static Point bisect(Line<Team>& line, const Point& best) {
    Point below = best;
    Point above = best;
    while (below.slope > 0 && line.has_budget()) {
      above = below;
      below = line.at(below.alpha / 2);
    }
    // Once stiff rows have let go, the slope is only their rounding, and can stay negative for ever.
    while (above.slope < 0 && !(above.flat && line.is_stiff(above)) && line.has_budget()) {
      below = above;
      above = line.at(above.alpha * 2);
    }
    for (int pass = 0; pass < bisections && line.has_budget(); ++pass) {
      const Point middle = line.at((below.alpha + above.alpha) / 2);
      if (middle.flat) return middle;
      (middle.slope < 0 ? below : above) = middle;
    }
    // If a stiff row sets in within the bracket, the step has to end past it, or the next one meets it again at once.
    const float last = (above.curvature < below.curvature ? below : above).newton_step();
    if (below.alpha < last && last < above.alpha && line.has_budget()) {
      const Point past = line.at(last);
      if (!line.overshoots(past)) return past;
    }
    return above.flat && above.cost < 0 ? above : cheaper(below, above);
  }
};

// By a warp: Newton steps inside a bracket. Outside cones φ is piecewise quadratic, so a step from the minimum's own
// piece is exact, and no piece is visited twice.
struct BracketSearch {
  using Team = WarpTeam;
  static constexpr int evaluations_for_any_gain = 8;

  template <class AnyWorld>
  SIMT_DEVICE static Point run(Line<Team, AnyWorld>& line) {
    Point below{-largest_float, largest_float, -largest_float, 1, false};
    Point above{largest_float, largest_float, largest_float, 1, false};
    float alpha = 0;
    // Along Newton's direction the first step is known to be 1.
    if (line.is_newtons() && line.first_slope() < 0) {
      below = {0, 0, line.first_slope(), -line.first_slope(), false};
      alpha = 1;
    }
    SIMT_NO_UNROLL
    for (int evaluations = 1;; ++evaluations) {
      const Point point = line.evaluate(alpha);
      if (point.flat && alpha != 0) return point;
      if (point.slope < 0) {
        below = point;
      } else {
        above = point;
      }
      // Around a cone's tip Newton's steps can swing from side to side.
      alpha = next_step(below, above, evaluations > 4 && evaluations % 4 == 0);
      // A search without any gain would end the solve, so it may overrun a small budget.
      const Point best = cheaper(below, above);
      const bool may_go_on = line.has_budget() || (!(best.cost < 0) && evaluations < evaluations_for_any_gain);
      if (!may_go_on || !(below.alpha < alpha && alpha < above.alpha)) return best;
    }
  }

 private:
  SIMT_DEVICE static float next_step(const Point& below, const Point& above, bool bisect) {
    const float up = below.newton_step();
    const float down = above.newton_step();
    if (above.alpha == largest_float) return up;
    if (below.alpha == -largest_float) return down;
    const float middle = (below.alpha + above.alpha) / 2;
    if (bisect) return middle;
    const bool up_fits = below.alpha < up && up < above.alpha;
    const bool down_fits = below.alpha < down && down < above.alpha;
    if (up_fits || down_fits) return up_fits && (!down_fits || -below.slope < above.slope) ? up : down;
    // Rounding can put the minimum just short of a stiff row. The step has to end past it, or the next meets it again.
    const float near = below.alpha + (above.alpha - below.alpha) / 256;
    return near > below.alpha && magnitude(down - below.alpha) < near - below.alpha ? near : middle;
  }
};

}  // namespace truestep::gpu::solve
