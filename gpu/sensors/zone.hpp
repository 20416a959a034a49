// The volume of a site, in which a sensor looks for contacts.
#pragma once

#include "gpu/sensors/problem.hpp"

namespace truestep::gpu::sensors {

// The part of a ray that is still inside all that it has been cut to. With a way of 0 it is a point.
struct Ray {
  Vec3 origin, way;
  float near = 0, far = 0x1p120F;

  // Keeps what is inside the unit ball once each axis is scaled. It works from the ray's point that is nearest to the
  // centre, which loses less than the quadratic formula does.
  [[nodiscard]] SIMT_DEVICE Ray cut(const Vec3& scale) const {
    const Vec3 from{origin.x * scale.x, origin.y * scale.y, origin.z * scale.z};
    const Vec3 along{way.x * scale.x, way.y * scale.y, way.z * scale.z};
    const float speed = dot(along, along);
    const bool moves = speed > guard * guard;
    const float middle = moves ? -dot(from, along) / speed : 0;
    const Vec3 nearest = from.plus(along, middle);
    const float room = 1 - dot(nearest, nearest);
    if (room < 0) return {origin, way, 0, -1};
    if (!moves) return *this;
    const float half = simt::sqrt(room / speed);
    return {origin, way, at_least(near, middle - half), far < middle + half ? far : middle + half};
  }

  [[nodiscard]] SIMT_DEVICE bool is_left() const { return near <= far; }
};

// Whether a point, or the ray from it along `way`, meets a site. Both are in the world's frame.
SIMT_DEVICE bool meets_site(const Problem& p, int w, int site, const Vec3& point, const Vec3& way = {}) {
  const Pose pose = site_pose(p, w, site);
  const Axes X = pose.r.axes();
  const Ray ray{X.to_local(point - pose.p), X.to_local(way)};
  const Vec3 size = load_vec3(p.m.site_size, 3 * site);
  const int type = p.m.site_type[site];
  const float r = 1 / size.x;
  const auto meets_ball = [&](float z) { return Ray{ray.origin - Vec3{0, 0, z}, ray.way}.cut({r, r, r}).is_left(); };
  if (type == shape::sphere) return meets_ball(0);
  if (type == shape::ellipsoid) return ray.cut({r, 1 / size.y, 1 / size.z}).is_left();
  if (type == shape::box) return ray.cut({r, 0, 0}).cut({0, 1 / size.y, 0}).cut({0, 0, 1 / size.z}).is_left();
  if (size.y > 0 && ray.cut({r, r, 0}).cut({0, 0, 1 / size.y}).is_left()) return true;
  return type == shape::capsule && (meets_ball(size.y) || meets_ball(-size.y));
}

}  // namespace truestep::gpu::sensors
