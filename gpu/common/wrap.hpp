// The way of a tendon from one site to the next, around a sphere or a cylinder or through the inside of one. It is
// found in a plane, with the geom's circle at the origin. Vectors in that plane have a z of 0.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu {

// Where the tendon meets the geom and where it leaves it, and its length between the two.
struct Wrap {
  Vec3 on{}, off{};
  float length = 0;
  bool touches = false;
};

SIMT_DEVICE Vec3 perpendicular(const Vec3& a) { return {-a.y, a.x, 0}; }

// From −π to π.
SIMT_DEVICE float winding(const Vec3& from, const Vec3& to) {
  const float turn = cross(from, to).z;
  const float along = dot(from, to);
  const float acute = first_quadrant_atan2(magnitude(turn), magnitude(along));
  const float angle = along < 0 ? pi - acute : acute;
  return turn < 0 ? -angle : angle;
}

SIMT_DEVICE float cosine_of_sine(float sine) { return simt::sqrt(at_least((1 - sine) * (1 + sine), 0)); }

SIMT_DEVICE float arc_sine(float sine) {
  const float size = first_quadrant_atan2(magnitude(sine), cosine_of_sine(sine));
  return sine < 0 ? -size : size;
}

// An end of the tendon, which sees the circle up to the angle `horizon` from itself.
struct End {
  Vec3 at;
  float square, tangent, horizon;

  SIMT_DEVICE End(const Vec3& point, float radius)
      : at(point),
        square(dot(point, point)),
        tangent(simt::sqrt(at_least(multiply_add(-radius, radius, square), 0))),
        horizon(first_quadrant_atan2(tangent, radius)) {}

  [[nodiscard]] SIMT_DEVICE Vec3 touch(float radius, bool counterclockwise) const {
    return (at * radius).plus(perpendicular(at), counterclockwise ? tangent : -tangent) * (radius / square);
  }
};

class CircleWrap {
 public:
  SIMT_DEVICE CircleWrap(const Vec3& a, const Vec3& b, float radius) : a_(a, radius), b_(b, radius), r_(radius) {}

  [[nodiscard]] SIMT_DEVICE bool has_an_end_inside() const { return a_.square < r_ * r_ || b_.square < r_ * r_; }
  [[nodiscard]] SIMT_DEVICE Vec3 chord() const { return b_.at - a_.at; }

  [[nodiscard]] SIMT_DEVICE Wrap shortest() const { return if_touching(winding(a_.at, b_.at)); }
  [[nodiscard]] SIMT_DEVICE Wrap through(const Vec3& side) const {
    return if_touching(winding(a_.at, side) + winding(side, b_.at));
  }

  // Of the two ways round, the one whose middle is nearer to the side. A straight tendon stays so while its nearest
  // point is in the side's half of the plane.
  [[nodiscard]] SIMT_DEVICE Wrap nearer_to(const Vec3& side) const {
    const float W = winding(a_.at, b_.at);
    const float arc = arc_of(W);
    const Vec3 nearest = a_.at.plus(chord(), clamped(-dot(chord(), a_.at) / dot(chord(), chord()), 0, 1));
    if (arc <= 0 && dot(side, nearest) >= 0) return {};
    const Wrap direct = along(W > 0, arc <= 0 ? arc + 2 * pi : arc);
    const Wrap roundabout = along(W <= 0, arc_of(2 * pi - magnitude(W)));
    const bool crosses = arc <= 0 && -arc <= 2 * a_.horizon && -arc <= 2 * b_.horizon;
    const auto nearness = [&](const Wrap& way) { return dot(unit(way.on + way.off), side); };
    return !crosses && nearness(roundabout) < nearness(direct) ? direct : roundabout;
  }

  // The tendon touches where its two parts make the same angle with the radius. Newton's method finds that angle.
  [[nodiscard]] SIMT_DEVICE Wrap inside(bool by_angle) const {
    const float W = winding(a_.at, b_.at);
    if (arc_of(W) >= 0) return {};
    const float a = r_ / simt::sqrt(a_.square);
    const float b = r_ / simt::sqrt(b_.square);
    const auto residual = [&](float angle, float sine) {
      return arc_sine(a * sine) + arc_sine(b * sine) + multiply_add(-2.0F, angle, magnitude(W));
    };
    // The method on the sine gives up if the root lies above its first angle, which is asin(1 − inside_wrap_offset).
    if (constexpr float first_angle = 1.57034911F;
        !by_angle && residual(first_angle, on_circle(first_angle).sine) > 0) {
      const Vec3 middle = unit(a_.at + b_.at) * r_;
      return {middle, middle, 0, true};
    }
    float angle = pi / 2;
    Circle at = on_circle(angle);
    for (int iteration = 0; iteration < inside_wrap_iterations; ++iteration) {
      const float miss = residual(angle, at.sine);
      if (magnitude(miss) <= static_cast<float>(inside_wrap_tolerance)) break;
      const float bend =
          a / at_least(cosine_of_sine(a * at.sine), guard) + b / at_least(cosine_of_sine(b * at.sine), guard);
      angle -= miss / multiply_add(at_least(at.cosine, 0), bend, -2.0F);
      at = on_circle(angle);
    }
    const Vec3 from = unit(W > 0 ? a_.at : b_.at);
    const Circle turn = on_circle(angle - arc_sine((W > 0 ? a : b) * at.sine));
    const Vec3 point = (from * turn.cosine).plus(perpendicular(from), turn.sine) * r_;
    return {point, point, 0, true};
  }

 private:
  // What a path that winds by W has on the circle.
  [[nodiscard]] SIMT_DEVICE float arc_of(float W) const { return magnitude(W) - a_.horizon - b_.horizon; }

  [[nodiscard]] SIMT_DEVICE Wrap along(bool counterclockwise, float arc) const {
    return {a_.touch(r_, counterclockwise), b_.touch(r_, !counterclockwise), r_ * arc, true};
  }
  [[nodiscard]] SIMT_DEVICE Wrap if_touching(float W) const { return arc_of(W) > 0 ? along(W > 0, arc_of(W)) : Wrap{}; }

  End a_, b_;
  float r_;
};

// Its first two axes span the plane through a sphere's centre and both ends.
SIMT_DEVICE Axes plane_through(const Vec3& a, const Vec3& b) {
  const Vec3 first = unit(a);
  Vec3 normal = cross(a, b);
  if (length(normal) < guard) {
    const Vec3 size = magnitudes(first);
    const int skipped = (size.y > size.x && size.y > size.z ? 1 : 0) + (size.z > size.x && size.z > size.y ? 2 : 0);
    normal = cross(first, Vec3{1, 1, 1}.with(skipped, 0));
  }
  return {first, unit(cross(unit(normal), first)), {}};
}

// In the geom's frame. `side` counts only if `has_side`.
SIMT_DEVICE Wrap wrap_around(const DeviceModel& m, bool sphere, float radius, const Vec3& a, const Vec3& b,
                             bool has_side, const Vec3& side) {
  if (radius < guard) return {};
  const Axes plane = sphere ? plane_through(a, b) : Axes{{1, 0, 0}, {0, 1, 0}, {}};
  const CircleWrap circle(plane.to_local(a), plane.to_local(b), radius);
  if (circle.has_an_end_inside()) return {};
  Wrap flat;
  if (has_side && length(side) < radius) {
    flat = circle.inside(m.follows(rule::inside_wrap_angle));
  } else if (dot(circle.chord(), circle.chord()) < guard) {
    return {};
  } else if (!has_side || planted(Fault::ignored_side)) {
    flat = circle.shortest();
  } else {
    const Vec3 towards = unit(plane.to_local(side));
    flat = m.follows(rule::homotopic_side) ? circle.through(towards) : circle.nearer_to(towards);
  }
  if (!flat.touches) return {};
  if (sphere) return {plane.to_world(flat.on), plane.to_world(flat.off), flat.length, true};

  // Unrolled, the path is a straight line, so it climbs the cylinder evenly.
  const float before = length(plane.to_local(a) - flat.on);
  const float slope = (b.z - a.z) / (before + flat.length + length(plane.to_local(b) - flat.off));
  return {flat.on.with(2, multiply_add(slope, before, a.z)),
          flat.off.with(2, multiply_add(slope, before + flat.length, a.z)),
          length(Vec3{flat.length, slope * flat.length, 0}), true};
}

}  // namespace truestep::gpu
