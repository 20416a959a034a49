// The contacts of two boxes: the best of 15 separating axes, and then two edges or a clipped face.
#pragma once

#include "gpu/collision/primitives.hpp"
#include "truestep/thresholds.hpp"

namespace truestep::gpu::collision {

struct Separation {
  float gap;
  Vec3 axis;
  int number;  // the six faces, and then the pairs of edges
};

SIMT_DEVICE Separation separation_along(const Geom& a, const Geom& b, const Vec3& e, int number) {
  const float apart = dot(e, b.p - a.p);
  return {magnitude(apart) - dot(a.size, magnitudes(a.X.to_local(e))) - dot(b.size, magnitudes(b.X.to_local(e))),
          apart < 0 ? -e : e, number};
}

// Beside a face that is flush or as good, rounding can give the win to two edges that pass each other far off. If the
// boxes touch, the right two have their nearest points on one normal. Returns false, and adds no contact, for others.
SIMT_DEVICE bool meet_at_edges(Touches& out, const Geom& a, const Geom& b, const Separation& best, float face_gap,
                               bool near_a_face) {
  const auto middle = [](const Geom& box, int along, const Vec3& direction) {
    const Vec3 slants = box.X.to_local(direction);
    const int signs = (slants.x < 0 ? 0 : 1) | (slants.y < 0 ? 0 : 2) | (slants.z < 0 ? 0 : 4);
    return box.p + box.X.to_world(corner_of(box.size, signs).with(along, 0));
  };
  const int i = (best.number - 6) / 3;
  const int j = (best.number - 6) % 3;
  const Segments edges{middle(a, i, best.axis), a.X[i] * a.size[i], middle(b, j, -best.axis), b.X[j] * b.size[j]};
  const float y = edges.nearest_y();
  const Vec3 on_a = edges.p.plus(edges.e, edges.x_for(y));
  const Vec3 on_b = edges.q.plus(edges.f, y);
  const float noise = 2 * epsilon<float> * (length(a.p) + length(b.p) + length(a.size) + length(b.size));
  const bool rivalled = near_a_face || face_gap > best.gap - noise;
  if (rivalled && best.gap < noise && length(cross(on_b - on_a, best.axis)) > noise) return false;
  out.found[out.count++] = {dot(best.axis, edges.q - edges.p), (on_a + on_b) * 0.5F, best.axis};
  return true;
}

struct Polygon {
  // Eight would do, but rounding can make a polygon that is not convex.
  static constexpr int capacity = 12;
  int count = 0;
  Vec3 vertices[capacity];

  SIMT_DEVICE void add(const Vec3& vertex) {
    if (count < capacity) vertices[count++] = vertex;
  }

  SIMT_DEVICE void clip_into(Polygon& clipped, int axis, float sign, float limit) const {
    clipped.count = 0;
    for (int i = 0; i < count; ++i) {
      const Vec3 from = vertices[i];
      const Vec3 to = vertices[i + 1 < count ? i + 1 : 0];
      const float start = sign * from[axis] - limit;
      const float end = sign * to[axis] - limit;
      if (start <= 0) clipped.add(from);
      if ((start <= 0) != (end <= 0)) clipped.add(from.plus(to - from, start / (start - end)).with(axis, sign * limit));
    }
  }
};

// In the axes of `base`, whose face is the reference.
SIMT_DEVICE void meet_at_face(Touches& out, const Geom& base, const Geom& other, int axis, const Vec3& outwards,
                              const Vec3& normal) {
  const Vec3 slants = other.X.to_local(outwards);
  const int k = largest(magnitudes(slants));
  const auto half = [&](int along) { return base.X.to_local(other.X[along % 3]) * other.size[along % 3]; };
  const Vec3 middle = base.X.to_local(other.p - base.p).plus(half(k), slants[k] < 0 ? 1 : -1);
  const Vec3 u = half(k + 1);
  const Vec3 v = half(k + 2);
  Polygon face{4, {middle + u + v, middle - u + v, middle - u - v, middle + u - v}};
  Polygon spare;
  for (int turn = 1; turn < 3; ++turn) {
    const int side = (axis + turn) % 3;
    face.clip_into(spare, side, 1, base.size[side]);
    spare.clip_into(face, side, -1, base.size[side]);
  }
  const float up = dot(outwards, base.X[axis]) < 0 ? -1 : 1;
  const Vec3 extent = base.size.with(axis, 0);
  spare.count = 0;
  for (int i = 0; i < face.count && out.count < most_contacts_of_a_pair; ++i) {
    const Vec3 in_plane = face.vertices[i].with(axis, 0);
    const float dist = up * face.vertices[i][axis] - base.size[axis];
    bool wanted = dist <= out.margin;
    for (int earlier = 0; earlier < spare.count; ++earlier) {
      const Vec3 step = in_plane - spare.vertices[earlier];
      wanted = wanted && dot(step, step) >= 1e-14F * dot(extent, extent);
    }
    if (!wanted) continue;
    spare.add(in_plane);
    out.offer(dist, base.p + base.X.to_world(in_plane.with(axis, up * (base.size[axis] + dist / 2))), normal);
  }
}

SIMT_OUTLINE void box_box(Touches& out, const Geom& a, const Geom& b) {
  Separation face = separation_along(a, b, a.X.x, 0);
  for (int k = 1; k < 6; ++k) {
    const Separation other = separation_along(a, b, k < 3 ? a.X[k] : b.X[k - 3], k);
    if (other.gap > face.gap) face = other;
  }
  Separation best = face;
  for (int k = 0; k < 9 && best.gap <= out.margin; ++k) {
    const Vec3 across = cross(a.X[k / 3], b.X[k % 3]);
    if (dot(across, across) < 1e-16F) continue;
    const Separation other = separation_along(a, b, unit(across), 6 + k);
    if (multiply_add(-1e-6F, magnitude(other.gap), other.gap) > best.gap) best = other;
  }
  if (!(best.gap <= out.margin)) return;
  const auto is_as_good = [&](const Separation& other) {
    return best.gap < multiply_add(0.05F, magnitude(other.gap), other.gap) + guard;
  };
  const bool near_a_face = magnitude(dot(best.axis, face.axis)) > 0.99F;
  bool yields = near_a_face && is_as_good(face);
  // Two nearly parallel edges rest along their length, on a face that need not be the best one.
  for (int k = 0; k < 6 && best.number >= 6 && !yields; ++k) {
    const Separation other = separation_along(a, b, k < 3 ? a.X[k] : b.X[k - 3], k);
    yields = length(cross(best.axis, other.axis)) < static_cast<float>(thresholds::contact::level_angle) &&
             is_as_good(other);
    if (yields) face = other;
  }
  if (best.number >= 6 && !yields && meet_at_edges(out, a, b, best, face.gap, near_a_face)) return;
  const bool first = face.number < 3;
  meet_at_face(out, first ? a : b, first ? b : a, face.number % 3, first ? face.axis : -face.axis, face.axis);
}

}  // namespace truestep::gpu::collision
