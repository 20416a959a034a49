// Any convex shape, by its support function. A sphere or a capsule is a point or a segment with a radius.
#pragma once

#include "gpu/collision/hulls.hpp"
#include "gpu/collision/pairs.hpp"
#include "gpu/collision/primitives.hpp"

namespace truestep::gpu::collision {

// The type `hfield` stands for one prism of a field.
struct Convex : Geom {
  int type;
  const float* box;  // its `bounds`
  const Hulls* hulls;
  int mesh;
  float extent = box[bounds::extent];  // of a sphere about p that holds it
  int vertex = -1;                     // of the hull: the latest support
  Axes top{};                          // of a prism: its upper corners, counter-clockwise. It reaches down to size.z.

  [[nodiscard]] SIMT_DEVICE float radius() const {
    const bool rounded = type == shape::cylinder && planted(Fault::rounded_rim);
    return type == shape::sphere || type == shape::capsule || rounded ? size.x : 0;
  }
  [[nodiscard]] SIMT_DEVICE Vec3 placed(const Vec3& local) const { return p + X.to_world(local); }
  [[nodiscard]] SIMT_DEVICE Vec3 hull_vertex(int number) const { return load_vec3(hulls->vertices, 3 * number); }
  // No vertex of the cluster is further than this along a unit vector in the hull's frame.
  [[nodiscard]] SIMT_DEVICE float cluster_bound(int cluster, const Vec3& n) const {
    return dot(n, load_vec3(hulls->spheres, 4 * cluster)) + hulls->spheres[4 * cluster + 3];
  }

  // No point is further than this along a unit vector. It is exact for a sphere, a capsule and a box.
  [[nodiscard]] SIMT_DEVICE float bound_along(const Vec3& direction) const {
    const Vec3 n = X.to_local(direction);
    if (type == shape::sphere) return dot(direction, p) + size.x;
    if (type == shape::capsule) return dot(direction, p) + multiply_add(magnitude(n.z), size.y, size.x);
    return dot(direction, p) + dot(n, load_vec3(box, bounds::centre)) +
           dot(magnitudes(n), load_vec3(box, bounds::half));
  }

  // The point of the core that is furthest along a unit vector.
  SIMT_DEVICE Vec3 support(const Vec3& direction) { return placed(local_support(X.to_local(direction))); }

 private:
  SIMT_DEVICE static float signed_as(float value, float sign) { return sign < 0 ? -value : value; }

  SIMT_DEVICE Vec3 local_support(const Vec3& n) {
    switch (type) {
      case shape::hfield: {
        const Vec3 low{n.x, n.y, at_least(n.z, 0)};
        const Vec3 corner = top[largest(top.to_local(low))];
        return n.z < 0 ? corner.with(2, size.z) : corner;
      }
      case shape::capsule:
        return {0, 0, signed_as(size.y, n.z)};
      case shape::ellipsoid: {
        const Vec3 u = planted(Fault::unscaled_support) ? n : unit(Vec3{n.x * size.x, n.y * size.y, n.z * size.z});
        return {u.x * size.x, u.y * size.y, u.z * size.z};
      }
      case shape::cylinder:
        if (planted(Fault::rounded_rim)) return {0, 0, signed_as(at_least(size.y - size.x, 0), n.z)};
        return (unit(n.with(2, 0)) * size.x).with(2, signed_as(size.y, n.z));
      case shape::box:
        return {signed_as(size.x, n.x), signed_as(size.y, n.y), signed_as(size.z, n.z)};
      case shape::mesh:
        return hull_support(n);
      default:
        return {};
    }
  }

  SIMT_DEVICE Vec3 hull_support(const Vec3& n) {
    const NumberedVertex found = hulls->supports.furthest(mesh, n);
    vertex = found.number;
    return found.point;
  }
};

// Two shapes in one frame. No two of their points are further apart than `span`.
struct ConvexPair {
  Convex a, b;
  float span;

  // A search stops once its two bounds on the distance are this near, which is four roundings of the span.
  [[nodiscard]] SIMT_DEVICE float tolerance() const { return 2 * epsilon<float> * span; }
};

}  // namespace truestep::gpu::collision
