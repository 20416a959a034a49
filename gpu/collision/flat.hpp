// The face or the straight edge on which a convex shape rests.
#pragma once

#include "gpu/collision/convex.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu::collision {

// A face or an edge within this angle of the contact's plane may give contacts.
inline constexpr float level_sine = 0.1F;

SIMT_DEVICE Vec3 normal_of_top(const Axes& top) { return unit(cross(top.y - top.x, top.z - top.x)); }

template <class Team>
SIMT_DEVICE Vec3 of_lane(const Vec3& own, int lane) {
  return {Team::shuffle(own.x, lane), Team::shuffle(own.y, lane), Team::shuffle(own.z, lane)};
}

// Gives every lane find(0) to find(count − 1). A warp finds them all at once, so there may be no more than its lanes.
template <class Team, class Find>
SIMT_DEVICE void tabulate(Vec3* table, int count, const Find& find) {
  constexpr bool alone = Team::width() == 1;
  const Vec3 own = !alone && Team::lane() < count ? find(Team::lane()) : Vec3{};
  SIMT_NO_UNROLL
  for (int k = 0; k < count; ++k) table[k] = alone ? find(k) : of_lane<Team>(own, k);
}

// It looks along a direction, and is given in the shape's own frame.
class Flat {
 public:
  static constexpr int cap_corners = 16, kept_corners = 16;

  int count = 0;  // of its corners: 2 for an edge, and 0 for a plane or for nothing
  bool is_face = false;
  Vec3 normal{};

  template <class Team>
  SIMT_DEVICE Flat(Team /*team*/, Convex& convex, const Vec3& direction) : shape_(convex) {
    const Vec3 n = convex.X.to_local(direction);
    if (convex.type == shape::plane) take_face({0, 0, 1}, 0, n);
    if (convex.type == shape::hfield) take_face(normal_of_top(convex.top), 3, n);
    if (convex.type == shape::box) find_on_box(n);
    if (convex.type == shape::cylinder) take_face({0, 0, n.z < 0 ? -1.0F : 1.0F}, cap_corners, n);
    aim_side(direction);
    if (convex.type == shape::mesh) {
      convex.support(direction);
      find_on_hull(n);
    }
    if (is_face) tabulate<Team>(kept_, smaller(count, kept_corners), [&](int k) { return find_corner(k); });
  }

  [[nodiscard]] SIMT_DEVICE const Convex& shape() const { return shape_; }
  [[nodiscard]] SIMT_DEVICE bool is_round() const {
    return shape_.type == shape::capsule || shape_.type == shape::cylinder;
  }

  // The edge of a round shape is the line on its side that looks along the direction.
  SIMT_DEVICE void aim_side(const Vec3& direction) {
    if (!is_round() || is_face) return;
    const Vec3 n = shape_.X.to_local(direction);
    const Vec3 side = unit(n.with(2, 0)) * shape_.size.x;
    take_edge(side.with(2, -shape_.size.y), side.with(2, shape_.size.y), n);
  }

  // Counter-clockwise about the normal.
  [[nodiscard]] SIMT_DEVICE Vec3 corner(int k) const {
    if (!is_face) return k == 0 ? start_ : end_;
    return k < kept_corners ? kept_[k] : far_corner(k);
  }

  // Whether a line passes through this face. The line is in the pair's frame, and leads outwards.
  [[nodiscard]] SIMT_DEVICE bool covers(const Vec3& point, const Vec3& direction) const {
    const Vec3 at = shape_.X.to_local(point - shape_.p);
    const Vec3 along = shape_.X.to_local(direction);
    Vec3 last = count > 0 ? corner(count - 1) : Vec3{};
    for (int side = 0; side < count; ++side) {
      const Vec3 next = corner(side);
      if (dot(cross(along, next - last), at - last) < 0) return false;
      last = next;
    }
    return true;
  }

  // Where such a line leaves the shape.
  [[nodiscard]] SIMT_DEVICE float exit_of(const Vec3& point, const Vec3& direction) const {
    const Vec3 from = shape_.X.to_local(point - shape_.p);
    const Vec3 along = shape_.X.to_local(direction);
    if (shape_.type != shape::mesh) return dot(normal, (count > 0 ? corner(0) : Vec3{}) - from) / dot(normal, along);
    float least = 0x1p127F;
    for (int k = shape_.hulls->plane_start[face_]; k < shape_.hulls->plane_start[face_ + 1]; ++k) {
      const Vec3 own = load_vec3(shape_.hulls->planes, 4 * k);
      const float exit = (shape_.hulls->planes[4 * k + 3] - dot(own, from)) / dot(own, along);
      least = exit < least ? exit : least;
    }
    return least;
  }

 private:
  [[nodiscard]] SIMT_DEVICE Vec3 corner_of_hull(int k) const {
    return shape_.hull_vertex(shape_.hulls->corners[shape_.hulls->corner_start[face_] + k]);
  }

  // Inlined, this would cost its instructions at every corner, with or without effect.
  [[nodiscard]] SIMT_OUTLINE Vec3 far_corner(int k) const { return corner_of_hull(k); }

  [[nodiscard]] SIMT_DEVICE Vec3 find_corner(int k) const {
    if (shape_.type == shape::mesh) return corner_of_hull(k);
    if (shape_.type == shape::hfield) return shape_.top[k];
    if (shape_.type == shape::cylinder) {
      const Circle at = on_circle(static_cast<float>(k) * (6.2831853F / cap_corners));
      return {at.cosine * shape_.size.x, at.sine * shape_.size.x * normal.z, shape_.size.y * normal.z};
    }
    const Vec3 signs = normal.with((face_ + 1) % 3, k == 0 || k == 3 ? 1 : -1)
                           .with((face_ + 2) % 3, k < 2 ? normal[face_] : -normal[face_]);
    return {signs.x * shape_.size.x, signs.y * shape_.size.y, signs.z * shape_.size.z};
  }

  SIMT_DEVICE void take_face(const Vec3& outwards, int corners, const Vec3& n) {
    if (dot(outwards, n) < 0 || length(cross(outwards, n)) > level_sine) return;
    normal = outwards;
    count = corners;
    is_face = true;
  }

  SIMT_DEVICE void take_edge(const Vec3& from, const Vec3& to, const Vec3& n) {
    if (!(magnitude(dot(to - from, n)) < level_sine * length(to - from))) return;
    start_ = from;
    end_ = to;
    count = 2;
  }

  SIMT_DEVICE void find_on_box(const Vec3& n) {
    face_ = largest(magnitudes(n));
    take_face(Vec3{}.with(face_, n[face_] < 0 ? -1 : 1), 4, n);
    if (is_face) return;
    const Vec3 top = corner_of(shape_.size, (n.x < 0 ? 0 : 1) | (n.y < 0 ? 0 : 2) | (n.z < 0 ? 0 : 4));
    const int along = largest(-magnitudes(n));
    take_edge(top, top.with(along, -top[along]), n);
  }

  // Of those at the support: the face that is most level, or else the edge.
  SIMT_DEVICE void find_on_hull(const Vec3& n) {
    const Hulls& hulls = *shape_.hulls;
    const Vec3 top = shape_.hull_vertex(shape_.vertex);
    float least_turn = 2;
    float least_slope = 2;
    Vec3 neighbour = top;
    for (int link = hulls.link_start[shape_.vertex]; link < hulls.link_start[shape_.vertex + 1]; ++link) {
      const Vec3 other = shape_.hull_vertex(hulls.links[2 * link]);
      const float slope = dot(n, unit(top - other));
      if (slope < least_slope) neighbour = other;
      least_slope = slope < least_slope ? slope : least_slope;
      const int face = hulls.links[2 * link + 1];
      const float turn = face < 0 ? 2 : length(load_vec3(hulls.normals, 3 * face) - n);
      if (turn < least_turn) face_ = face;
      least_turn = turn < least_turn ? turn : least_turn;
    }
    // A face that is tilted this far need not hold the edge that rests.
    const bool on_edge = least_turn > 0.45F * level_sine && least_slope < 0.45F * level_sine;
    if (least_turn < 2 && !on_edge)
      take_face(load_vec3(hulls.normals, 3 * face_), hulls.corner_start[face_ + 1] - hulls.corner_start[face_], n);
    if (!is_face) take_edge(top, neighbour, n);
  }

  const Convex& shape_;
  int face_ = 0;  // of a hull, or the axis of a box
  Vec3 start_{}, end_{};
  Vec3 kept_[kept_corners];
};

}  // namespace truestep::gpu::collision
