// The contacts of planes, spheres and capsules with each other and with a box.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu::collision {

struct Geom {
  Vec3 p;
  Axes X;
  Vec3 size;
};

struct Touch {
  float dist;
  Vec3 pos, normal;
};

// The contacts of one pair.
struct Touches {
  float margin;
  int count = 0;
  Touch found[most_contacts_of_a_pair];

  SIMT_DEVICE void offer(float dist, const Vec3& pos, const Vec3& normal) {
    if (dist <= margin) found[count++] = {dist, pos, normal};
  }
};

SIMT_DEVICE float within_ends(float t) { return clamped(t, -1, 1); }

// p + x·e and q + y·f, for x and y from −1 to 1.
struct Segments {
  Vec3 p, e, q, f;

  [[nodiscard]] SIMT_DEVICE float x_for(float y) const { return within_ends(dot(e, (q - p).plus(f, y)) / dot(e, e)); }
  [[nodiscard]] SIMT_DEVICE float y_for(float x) const { return within_ends(dot(f, (p - q).plus(e, x)) / dot(f, f)); }

  // From the cross product, which does not cancel when they are nearly parallel.
  [[nodiscard]] SIMT_DEVICE float nearest_y() const {
    const Vec3 across = cross(e, f);
    return y_for(within_ends(dot(cross(q - p, f), across) / dot(across, across)));
  }
};

SIMT_DEVICE void plane_sphere(Touches& out, const Geom& plane, const Vec3& centre, float radius) {
  const float dist = dot(plane.X.z, centre - plane.p) - radius;
  out.offer(dist, centre.plus(plane.X.z, -(radius + dist / 2)), plane.X.z);
}

SIMT_DEVICE void plane_capsule(Touches& out, const Geom& plane, const Geom& capsule) {
  plane_sphere(out, plane, capsule.p.plus(capsule.X.z, capsule.size.y), capsule.size.x);
  plane_sphere(out, plane, capsule.p.plus(capsule.X.z, -capsule.size.y), capsule.size.x);
}

// What is left of a hint that is nearly along the normal is mostly rounding, and need not be across it. For one that is
// exactly so, the x axis and then the y axis stand in.
SIMT_DEVICE Vec3 tangent_towards(const Vec3& hint, const Vec3& normal) {
  Vec3 across = hint.plus(normal, -dot(normal, hint));
  if (length(across) >= static_cast<float>(least_projection)) return unit(across);
  across = cross(normal, cross(hint, normal));
  for (int axis = 0; axis < 2 && length(across) < guard; ++axis)
    across = cross(normal, cross(Vec3{}.with(axis, 1), normal));
  return unit(across);
}

SIMT_DEVICE Vec3 corner_of(const Vec3& size, int signs) {
  return {(signs & 1) != 0 ? size.x : -size.x, (signs & 2) != 0 ? size.y : -size.y,
          (signs & 4) != 0 ? size.z : -size.z};
}

SIMT_DEVICE void plane_box(Touches& out, const Geom& plane, const Geom& box) {
  const float height = dot(plane.X.z, box.p - plane.p);
  for (int corner = 0; corner < 8 && out.count < (planted(Fault::three_corners) ? 3 : 4); ++corner) {
    const Vec3 offset = box.X.to_world(corner_of(box.size, corner));
    const float rise = dot(plane.X.z, offset);
    if (rise <= 0) out.offer(height + rise, box.p + offset.plus(plane.X.z, -(height + rise) / 2), plane.X.z);
  }
}

// Spheres of the two shapes' radii, at these points.
SIMT_DEVICE void sphere_sphere(Touches& out, const Geom& a, const Geom& b, const Vec3& first, const Vec3& second) {
  const float apart = length(second - first);
  const Vec3 normal = unit(apart < guard ? cross(a.X.z, b.X.z) : second - first);
  const float dist = apart - a.size.x - b.size.x;
  out.offer(dist, first.plus(normal, a.size.x + dist / 2), normal);
}

// A sphere is a capsule whose half length is 0.
SIMT_DEVICE void sphere_capsule(Touches& out, const Geom& a, const Geom& b, float half) {
  sphere_sphere(out, a, b, a.p, b.p.plus(b.X.z, clamped(dot(b.X.z, a.p - b.p), -half, half)));
}

// Parallel capsules touch at the ends of their overlap if `by_overlap`, and else at the first two ends within reach.
SIMT_DEVICE void capsule_capsule(Touches& out, const Geom& a, const Geom& b, bool by_overlap) {
  const Segments axes{a.p, a.X.z * a.size.y, b.p, b.X.z * b.size.y};
  const Vec3 across = cross(axes.e, axes.f);
  const float widest = static_cast<float>(parallel_sine_squared) * (dot(axes.e, axes.e) * dot(axes.f, axes.f));
  const bool parallel = by_overlap ? dot(across, across) <= widest : dot(across, across) < guard;
  const int ends = by_overlap ? 2 : 4;
  for (int end = 0; end < (parallel ? ends : 1) && out.count < 2; ++end) {
    const float t = (end % 2 == 0) == by_overlap ? -1 : 1;
    float y = parallel && end < 2 ? axes.y_for(t) : t;
    const bool at_end_of_a = parallel && end < 2 && (!by_overlap || magnitude(y) < 1);
    if (!parallel) y = axes.nearest_y();
    sphere_sphere(out, a, b, a.p.plus(axes.e, at_end_of_a ? t : axes.x_for(y)), b.p.plus(axes.f, y));
  }
}

// From a point in the box's axes.
SIMT_DEVICE Vec3 way_to_box(const Vec3& c, const Vec3& size) {
  return Vec3{clamped(c.x, -size.x, size.x), clamped(c.y, -size.y, size.y), clamped(c.z, -size.z, size.z)} - c;
}

SIMT_DEVICE void sphere_box(Touches& out, const Geom& box, const Vec3& c, float radius) {
  const Vec3 way = way_to_box(c, box.size);
  const Vec3 heights = magnitudes(c) - box.size;
  const int face = largest(heights);
  const bool outside = length(way) > guard;
  const Vec3 normal = outside ? unit(way) : Vec3{}.with(face, c[face] > 0 ? -1 : 1);
  const float dist = (outside ? length(way) : heights[face]) - radius;
  out.offer(dist, box.p + box.X.to_world(c.plus(normal, radius + dist / 2)), box.X.to_world(normal));
}

// The axis of a capsule, c + t·d, in the axes of a box.
struct AxisOverBox {
  Vec3 c, d, size;

  // Among its ends, the points opposite each corner and edge, and its crossings of the three middle planes.
  [[nodiscard]] SIMT_DEVICE float nearest() const {
    float best = 1;
    float least = distance_at(1);
    const auto consider = [&](float t) {
      const float distance = distance_at(t);
      if (distance < least) best = t;
      least = distance < least ? distance : least;
    };
    consider(-1);
    for (int axes = 1; axes < 8; ++axes) {
      const Vec3 seen{(axes & 1) != 0 ? d.x : 0, (axes & 2) != 0 ? d.y : 0, (axes & 4) != 0 ? d.z : 0};
      const float squared = dot(seen, seen);
      if (squared < dot(d, d) * 1e-6F) continue;
      const bool plane = (axes & (axes - 1)) == 0;
      for (int signs = 0; signs < (plane ? 1 : 8); ++signs) {
        if ((signs & ~axes) == 0) consider(within_ends(dot(seen, plane ? -c : corner_of(size, signs) - c) / squared));
      }
    }
    return best;
  }

  // How far, up to `most`, it runs from a point in one direction before it passes a side of the face.
  [[nodiscard]] SIMT_DEVICE float run_over_face(const Vec3& from, float direction, float most, int face) const {
    for (int turn = 1; turn < 3; ++turn) {
      const int k = (face + turn) % 3;
      const float end = multiply_add(direction * d[k], most, from[k]);
      if (!(magnitude(end) > size[k])) continue;
      const float outwards = end < 0 ? -1 : 1;
      most = clamped((size[k] - outwards * from[k]) / at_least(outwards * direction * d[k], guard), 0, most);
    }
    return most;
  }

 private:
  [[nodiscard]] SIMT_DEVICE float distance_at(float t) const {
    const Vec3 point = c.plus(d, t);
    const Vec3 heights = magnitudes(point) - size;
    const float highest = heights[largest(heights)];
    return highest < 0 ? highest : length(way_to_box(point, size));
  }
};

// The direction, in the box's axes, and the length of the shortest move that takes a capsule's axis out of the box. The
// length is 0 if the axis is outside.
struct WayOut {
  Vec3 direction{};
  float depth = 0;

  WayOut() = default;
  SIMT_DEVICE WayOut(const Vec3& c, const Vec3& u, float half, const Vec3& size) {
    for (int k = 0; k < 6; ++k) {
      Vec3 axis = Vec3{}.with(k % 3, 1);
      if (k >= 3) axis = cross(axis, u);
      if (k >= 3 && dot(axis, axis) < 1e-12F) continue;
      if (k >= 3) axis = unit(axis);
      const float own =
          multiply_add(half, magnitude(dot(axis, u)), dot(size, magnitudes(axis)) - magnitude(dot(axis, c)));
      if (!(own > 0)) {
        depth = 0;
        return;
      }
      if (k > 0 && !(own < depth)) continue;
      depth = own;
      direction = dot(axis, c) < 0 ? -axis : axis;
    }
  }
};

SIMT_DEVICE void spheres_on_axis(Touches& out, const AxisOverBox& axis, const Geom& capsule, const Geom& box) {
  const float t = axis.nearest();
  const Vec3 nearest = axis.c.plus(axis.d, t);
  sphere_box(out, box, nearest, capsule.size.x);
  if (out.count == 0) return;
  const int face = largest(magnitudes(nearest) - box.size);
  const float forwards = axis.run_over_face(nearest, 1, 1 - t, face);
  const float backwards = axis.run_over_face(nearest, -1, 1 + t, face);
  const float run = backwards > forwards ? -backwards : forwards;
  if (magnitude(run) * capsule.size.y > capsule.size.x / 10)
    sphere_box(out, box, nearest.plus(axis.d, run), capsule.size.x);
}

// With `moved_out`, a capsule whose axis is in the box is collided from where it just touches, and then moved back.
SIMT_DEVICE void capsule_box(Touches& out, const Geom& capsule, const Geom& box, bool moved_out) {
  AxisOverBox axis{box.X.to_local(capsule.p - box.p), box.X.to_local(capsule.X.z * capsule.size.y), box.size};
  const WayOut way = moved_out ? WayOut(axis.c, box.X.to_local(capsule.X.z), capsule.size.y, box.size) : WayOut();
  const bool inside = way.depth > 0;
  const float shift = way.depth + capsule.size.x;
  if (inside) {
    axis.c = axis.c.plus(way.direction, shift);
    out.margin += shift;
  }
  spheres_on_axis(out, axis, capsule, box);
  for (int k = 0; k < out.count && inside; ++k) {
    out.found[k].dist -= shift;
    out.found[k].pos = out.found[k].pos.plus(box.X.to_world(way.direction), -shift / 2);
  }
}

}  // namespace truestep::gpu::collision
