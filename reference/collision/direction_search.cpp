#include "reference/collision/direction_search.hpp"

#include <queue>

namespace truestep::reference {
namespace {

using Payoffs = std::array<Point, 3>;

// The shares of the three columns for which the largest of the three rows is least. The optimum has one column, or two
// and two equal rows, or three and three. Any shares give a true bound, so a near-singular case does no harm.
std::pair<Point, double> best_mixture(const Payoffs& rows) {
  std::pair best{Point{{1, 0, 0}}, HUGE_VAL};
  const auto consider = [&](const Point& weights) {
    const double total = weights[0] + weights[1] + weights[2];
    if (total == 0 || weights[0] * total < 0 || weights[1] * total < 0 || weights[2] * total < 0) return;
    const Point shares = weights * (1 / total);
    const double value = std::max({dot(rows[0], shares), dot(rows[1], shares), dot(rows[2], shares)});
    if (value < best.second) best = {shares, value};
  };
  for (int column = 0; column < 3; ++column) {
    Point alone;
    alone[column] = 1;
    consider(alone);
    for (int row = 0; row < 3; ++row) consider(cross(rows[row] - rows[(row + 1) % 3], alone));
  }
  consider(cross(rows[0] - rows[1], rows[1] - rows[2]));
  return best;
}

// s(n) is the least n·p over the points p = y − x of the cores' difference. So any one such p bounds s from above on a
// whole spherical triangle, by its values at the corners. A mixture of the corners' own lowest points is tight to
// second order in the triangle's size, even across the creases of s that faces and edges make.
class DirectionSearch {
 public:
  DirectionSearch(const Convex& a, const Convex& b) : a_(a), b_(b) {}

  void add_fan(const Point& middle, const std::vector<Point>& ring) {
    const Probe centre = probe(middle);
    std::vector<Probe> around;
    around.reserve(ring.size());
    for (const Point& n : ring) around.push_back(probe(unit(n)));
    for (std::size_t i = 0; i < around.size(); ++i) add({centre, around[i], around[(i + 1) % around.size()]});
  }

  DistanceInterval finish(double precision, double enough) {
    constexpr int most_splits = 1 << 14;
    const double radii = a_.radius + b_.radius;
    for (int splits = 0; splits < most_splits && !cells_.empty(); ++splits) {
      if (cells_.top().upper <= best_.lower + precision || best_.lower - radii > enough) break;
      const Cell cell = cells_.top();
      cells_.pop();
      try_inside(cell);
      split(cell);
    }
    const double upper = cells_.empty() ? best_.lower : std::max(cells_.top().upper, best_.lower);
    return {best_.direction, best_.lower - radii, upper - radii};
  }

 private:
  struct Probe {
    Point direction, lowest;
  };
  struct Cell {
    std::array<Probe, 3> corners;
    double upper = 0;

    bool operator<(const Cell& other) const { return upper < other.upper; }
    [[nodiscard]] Point heights_along(const Point& n) const {
      return {{dot(n, corners[0].lowest), dot(n, corners[1].lowest), dot(n, corners[2].lowest)}};
    }
  };

  Probe probe(const Point& n) {
    const Point lowest = b_.centre - a_.centre + b_.support_offset(-n) - a_.support_offset(n);
    if (dot(n, lowest) > best_.lower) best_ = {n, dot(n, lowest)};
    return {n, lowest};
  }

  void add(const std::array<Probe, 3>& corners) {
    Cell cell{corners};
    const auto& [u, v, w] = corners;
    cell.upper = best_mixture({cell.heights_along(u.direction), cell.heights_along(v.direction),
                               cell.heights_along(w.direction)})
                     .second;
    // A mixture of the corners is shorter than 1, which can only lower a negative s.
    const Point middle = unit(u.direction + v.direction + w.direction);
    if (cell.upper > 0)
      cell.upper /= std::min({dot(middle, u.direction), dot(middle, v.direction), dot(middle, w.direction)});
    if (cell.upper > best_.lower) cells_.push(cell);
  }

  // Where the three points say that s is greatest. Between polytopes this lands on the exact axis: a face's normal, or
  // that of two edges.
  void try_inside(const Cell& cell) {
    const auto& [u, v, w] = cell.corners;
    Payoffs losses;
    for (int k = 0; k < 3; ++k) {
      const Point& point = cell.corners[k].lowest;
      losses[k] = -Point{{dot(u.direction, point), dot(v.direction, point), dot(w.direction, point)}};
    }
    const Point shares = best_mixture(losses).first;
    probe(unit(u.direction * shares[0] + v.direction * shares[1] + w.direction * shares[2]));
  }

  // Across its longest side.
  void split(const Cell& cell) {
    const auto side = [&](int k) {
      return length(cell.corners[(k + 1) % 3].direction - cell.corners[(k + 2) % 3].direction);
    };
    const int apex = std::max({0, 1, 2}, [&](int i, int j) { return side(i) < side(j); });
    const Probe& left = cell.corners[(apex + 1) % 3];
    const Probe& right = cell.corners[(apex + 2) % 3];
    const Probe middle = probe(unit(left.direction + right.direction));
    add({cell.corners[apex], left, middle});
    add({cell.corners[apex], middle, right});
  }

  const Convex &a_, &b_;
  DistanceInterval best_;
  std::priority_queue<Cell> cells_;
};

}  // namespace

DistanceInterval signed_distance_between(const Convex& a, const Convex& b, double precision, double enough) {
  DirectionSearch search(a, b);
  const auto& [x, y, z] = a.axes;
  for (const Point& pole : {z, -z}) search.add_fan(pole, {x, y, -x, -y});
  return search.finish(precision, enough);
}

DistanceInterval separation_within(const Convex& a, const Convex& b, const Point& n, double angle, double precision) {
  const Point u = unit(cross(n, Point{{0.53, 0.31, 0.79}})) * angle;
  const Point v = cross(n, u);
  constexpr double slant = 0.7071067811865476;
  DirectionSearch search(a, b);
  search.add_fan(n, {n + u, n + (u + v) * slant, n + v, n + (v - u) * slant, n - u, n - (u + v) * slant, n - v,
                     n + (u - v) * slant});
  return search.finish(precision, HUGE_VAL);
}

}  // namespace truestep::reference
