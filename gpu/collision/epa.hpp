// The depth of two convex cores that overlap, by an expanding polytope.
#pragma once

#include "gpu/collision/gjk.hpp"

namespace truestep::gpu::collision {

// It lies inside the Minkowski difference, and holds the origin.
class Polytope {
 public:
  static constexpr int most_vertices = 128;

  SIMT_DEVICE explicit Polytope(const Simplex& simplex) {
    for (int k = 0; k < 4; ++k) vertices_[k] = simplex.points[k];
    const bool flipped = dot(normal_of(node(0), node(1), node(2)), node(3) - node(0)) > 0;
    const int b = flipped ? 2 : 1;
    const int c = flipped ? 1 : 2;
    add_face(0, b, c);
    add_face(0, 3, b);
    add_face(b, 3, c);
    add_face(c, 3, 0);
  }

  // Returns false if it ran out of vertices before the bounds met.
  SIMT_DEVICE bool expand(Supports& supports, Witness& found) {
    const float tolerance = supports.lattice.in_steps(supports.pair.tolerance());
    for (;;) {
      int nearest = 0;
      float least = planes_[0].distance;
      SIMT_UNROLL_4
      for (int k = 1; k < face_count_; ++k) {
        nearest = planes_[k].distance < least ? k : nearest;
        least = planes_[k].distance < least ? planes_[k].distance : least;
      }
      const Face face = faces_[nearest];
      const Vec3 outwards = planes_[nearest].outwards;
      const Difference newest = supports.lowest(-outwards);
      const float enough = planted(Fault::coarse_polytope) ? least / 10 : tolerance;
      if (!(dot(outwards, (newest.node - node(face.a)).rounded()) > enough) || !sees(nearest, newest.node)) {
        found = {-outwards, supports.latest, pierced_by(outwards)};
        return true;
      }
      if (vertex_count_ == most_vertices) return false;
      add_vertex(newest);
    }
  }

 private:
  struct Face {
    std::uint8_t a, b, c;  // counter-clockwise from outside
  };
  struct alignas(16) Plane {
    Vec3 outwards;
    float distance;
  };
  struct Edge {
    std::uint8_t from, to;
  };

  [[nodiscard]] SIMT_DEVICE const Node& node(int vertex) const { return vertices_[vertex].node; }
  [[nodiscard]] SIMT_DEVICE Area normal(const Face& face) const {
    return normal_of(node(face.a), node(face.b), node(face.c));
  }
  // Most faces have the point well below them, and need no exact test. A node is shorter than 2²⁸, and the rounded
  // height is off by at most 32 roundings of that, which is 2⁹.
  [[nodiscard]] SIMT_DEVICE bool sees(int face, const Node& point) const {
    const Plane plane = planes_[face];
    if (dot(plane.outwards, point.rounded()) - plane.distance < -0x1p10F) return false;
    return dot(normal(faces_[face]), point - node(faces_[face].a)) > 0;
  }

  SIMT_DEVICE void add_face(int a, int b, int c) {
    const Face face{static_cast<std::uint8_t>(a), static_cast<std::uint8_t>(b), static_cast<std::uint8_t>(c)};
    faces_[face_count_] = face;
    const Vec3 outwards = direction_of(normal(face));
    planes_[face_count_++] = {outwards, dot(outwards, node(a).rounded())};
  }

  // The faces that it sees give way to a fan from their rim. An edge that two of them share is not on the rim.
  SIMT_DEVICE void add_vertex(const Difference& newest) {
    int edges = 0;
    const auto toggle = [&](std::uint8_t from, std::uint8_t to) {
      int twin = 0;
      while (twin < edges && (rim_[twin].from != to || rim_[twin].to != from)) ++twin;
      if (twin < edges) {
        rim_[twin] = rim_[--edges];
      } else {
        rim_[edges++] = {from, to};
      }
    };
    for (int k = face_count_; k-- > 0;) {
      if (!sees(k, newest.node)) continue;
      const Face face = faces_[k];
      toggle(face.a, face.b);
      toggle(face.b, face.c);
      toggle(face.c, face.a);
      faces_[k] = faces_[--face_count_];
      planes_[k] = planes_[face_count_];
    }
    vertices_[vertex_count_] = newest;
    for (int k = 0; k < edges; ++k) add_face(rim_[k].from, rim_[k].to, vertex_count_);
    ++vertex_count_;
  }

  // Of several faces in one plane, the nearest need not be the one that holds the nearest point.
  [[nodiscard]] SIMT_DEVICE Vec3 pierced_by(const Vec3& direction) const {
    const Node ray = Lattice(2).node_at(direction);
    for (int k = 0; k < face_count_; ++k) {
      const auto [a, b, c] = faces_[k];
      const Int128 weights[3] = {dot(cross(node(b), node(c)), ray), dot(cross(node(c), node(a)), ray),
                                 dot(cross(node(a), node(b)), ray)};
      if (weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0)
        return blend(vertices_[a], vertices_[b], vertices_[c], weights);
    }
    return vertices_[0].on_b;
  }

  Difference vertices_[most_vertices];
  Face faces_[2 * most_vertices - 4];
  Plane planes_[2 * most_vertices - 4];
  Edge rim_[3 * most_vertices];
  int vertex_count_ = 4, face_count_ = 0;
};

SIMT_OUTLINE bool find_depth(Supports& supports, const Simplex& simplex, Witness& found) {
  return Polytope(simplex).expand(supports, found);
}

// Round shapes that are deep in each other can use up the polytope. Then b is moved out along the best direction, and
// the distance from there gives a better one.
SIMT_DEVICE Witness improve_depth(Supports& supports) {
  constexpr int most_rounds = 32;
  Witness found = supports.best;
  for (int round = 0; round < most_rounds; ++round) {
    const float before = supports.best.separation;
    supports.shift = supports.best.normal * (4 * supports.pair.tolerance() - before);
    Simplex simplex;
    find_distance(supports, supports.best.normal, 0x1p127F, simplex, found);
    if (supports.best.separation - before < supports.pair.tolerance() / 16) break;
  }
  return {supports.best.normal, supports.best.separation, found.on_b};
}

// The deepest contact of two shapes. Returns false if they are further apart than the reach.
SIMT_OUTLINE bool find_deepest(ConvexPair& pair, float reach, Touch& deepest) {
  // Moving b out can double the span.
  Supports supports{pair, Lattice(2 * pair.span)};
  const float radii = pair.a.radius() + pair.b.radius();
  const Vec3 start = pair.a.type == shape::hfield ? Vec3{0, 0, 1} : unit(pair.b.p - pair.a.p);
  Simplex simplex;
  Witness found;
  const Cores cores = find_distance(supports, start, reach + radii, simplex, found);
  if (cores == Cores::far) return false;
  if (cores == Cores::overlap && !find_depth(supports, simplex, found)) found = improve_depth(supports);
  const float dist = found.separation - radii;
  deepest = {dist, found.on_b.plus(found.normal, -(pair.b.radius() + dist / 2)), found.normal};
  return dist <= reach;
}

}  // namespace truestep::gpu::collision
