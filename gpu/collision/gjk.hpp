// The distance of two convex cores that are apart, by the algorithm of Gilbert, Johnson and Keerthi.
#pragma once

#include "gpu/collision/convex.hpp"
#include "gpu/collision/lattice.hpp"

namespace truestep::gpu::collision {

// A point b − a of the Minkowski difference, and its b.
struct Difference {
  Node node;
  Vec3 on_b;
};

// A unit vector from a to b, the separation s(n) of the cores along it, and their nearest point of b.
struct Witness {
  Vec3 normal{1, 0, 0};
  float separation = -0x1p127F;
  Vec3 on_b{};
};

// Gives the points of the difference, and keeps the best direction that it was asked for.
struct Supports {
  ConvexPair& pair;
  Lattice lattice;
  Witness best{};
  Vec3 shift{};  // of b

  // The point that is lowest along n.
  SIMT_OUTLINE Difference lowest(const Vec3& n) {
    const Vec3 on_b = pair.b.support(-n);
    const Vec3 point = on_b - pair.a.support(n);
    latest = dot(n, point);
    if (latest > best.separation) best = {n, latest, on_b};
    return {lattice.node_at(point + shift), on_b};
  }

  float latest = 0;  // the separation along that n
};

// The point of a triangle with these barycentric weights, which need not add up to 1.
SIMT_DEVICE Vec3 blend(const Difference& a, const Difference& b, const Difference& c, const Int128 (&weights)[3]) {
  float shares[3];
  for (int k = 0; k < 3; ++k) shares[k] = weights[k] > 0 ? scaled_down(weights[k]) : 0;
  const float total = shares[0] + shares[1] + shares[2];
  if (!(total > 0)) return a.on_b;
  return a.on_b.plus(b.on_b - a.on_b, shares[1] / total).plus(c.on_b - a.on_b, shares[2] / total);
}

// Its newest point comes first.
struct Simplex {
  Difference points[4];
  int count = 0;

  // Keeps the vertex, edge or face that is nearest to the origin, or all four points if they enclose it. The new point
  // is past all the others, so it is part of that.
  SIMT_DEVICE void add(const Difference& newest) {
    Difference old[3] = {points[0], points[1], points[2]};
    const int others = count;
    const Node& a = newest.node;
    bool needed[3] = {false, false, false};  // the edge to this point has a face that is nearer than it is
    bool enclosed = others == 3;
    points[0] = newest;
    for (int k = 0; k < (others == 3 ? 3 : others - 1); ++k) {
      const int next = (k + 1) % 3;
      const Area normal = normal_of(a, old[k].node, old[next].node);
      const bool inside_first = dot(normal, cross(a, old[k].node)) > 0;
      const bool inside_second = dot(normal, cross(old[next].node, a)) > 0;
      needed[k] = needed[k] || inside_first;
      needed[next] = needed[next] || inside_second;
      if (others == 3 && !separates(normal, a, old[(k + 2) % 3].node)) continue;
      enclosed = false;
      if (!inside_first || !inside_second) continue;
      points[1] = old[k];
      points[2] = old[next];
      count = 3;
      return;
    }
    count = enclosed ? 4 : 1;
    for (int k = 0; k < others; ++k) {
      if (enclosed) points[k + 1] = old[k];
      if (count == 1 && !needed[k] && dot(a, old[k].node - a) < 0) points[count++] = old[k];
    }
  }

  // From the origin to its nearest point.
  [[nodiscard]] SIMT_DEVICE Vec3 direction() const {
    const Node& a = points[0].node;
    if (count == 1) return unit(a.rounded());
    if (count == 2) return unit(cross(unit((points[1].node - a).rounded()), direction_of(cross(a, points[1].node))));
    const Area normal = normal_of(a, points[1].node, points[2].node);
    return dot(normal, a) < 0 ? -direction_of(normal) : direction_of(normal);
  }

  [[nodiscard]] SIMT_DEVICE Vec3 nearest_on_b() const {
    if (count == 1) return points[0].on_b;
    const Node& a = points[0].node;
    const Node& b = points[1].node;
    if (count == 2) return blend(points[0], points[1], points[1], {dot(b, b - a), dot(a, a - b), 0});
    const Node& c = points[2].node;
    const Area normal = normal_of(a, b, c);
    return blend(points[0], points[1], points[2],
                 {dot(normal, cross(b, c)), dot(normal, cross(c, a)), dot(normal, cross(a, b))});
  }

 private:
  // Whether the plane through a has the origin on one side and `inner` on the other.
  SIMT_DEVICE static bool separates(const Area& normal, const Node& a, const Node& inner) {
    const Int128 side = dot(normal, inner - a);
    return side == 0 || (side > 0 ? dot(normal, a) > 0 : dot(normal, a) < 0);
  }
};

enum class Cores { far, near, overlap };

// They are `far` once a direction parts them by over `reach`. If they are `near`, `found` is their distance.
SIMT_OUTLINE Cores find_distance(Supports& supports, Vec3 n, float reach, Simplex& simplex, Witness& found) {
  constexpr int most_steps = 96;
  const float tolerance = supports.lattice.in_steps(supports.pair.tolerance());
  simplex.count = 0;
  for (int step = 0;; ++step) {
    const Difference newest = supports.lowest(n);
    if (supports.latest > reach) return Cores::far;
    bool gains = step < most_steps;
    for (int k = 0; k < simplex.count; ++k)
      gains = gains && dot(n, (simplex.points[k].node - newest.node).rounded()) > tolerance;
    if (!gains) break;
    simplex.add(newest);
    if (simplex.count == 4) return Cores::overlap;
    n = simplex.direction();
  }
  found = {n, supports.latest, simplex.nearest_on_b()};
  return Cores::near;
}

}  // namespace truestep::gpu::collision
