// Further contacts where a face or an edge rests flush: the corners of the patch in which two shapes overlap.
#pragma once

#include "gpu/collision/convex.hpp"

namespace truestep::gpu::collision {

// A face or an edge within this angle of the contact's plane may give contacts.
inline constexpr float level_sine = 0.1F;

// The face or the straight edge of a shape that looks along a direction, in the shape's own frame.
class Flat {
 public:
  static constexpr int cap_corners = 16;

  int count = 0;  // of its corners: 2 for an edge, and 0 for a plane or for nothing
  bool is_face = false;
  Vec3 normal{};

  SIMT_DEVICE Flat(Convex& convex, const Vec3& direction) : shape_(convex) {
    const Vec3 n = convex.X.to_local(direction);
    if (convex.type == shape::plane) take_face({0, 0, 1}, 0, n);
    if (convex.type == shape::hfield)
      take_face(unit(cross(convex.top.y - convex.top.x, convex.top.z - convex.top.x)), 3, n);
    if (convex.type == shape::box) find_on_box(n);
    if (convex.type == shape::cylinder) take_face({0, 0, n.z < 0 ? -1.0F : 1.0F}, cap_corners, n);
    aim_side(direction);
    if (convex.type != shape::mesh) return;
    convex.support(direction);
    find_on_hull(n);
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
    if (shape_.type == shape::mesh)
      return shape_.hull_vertex(shape_.hulls->corners[shape_.hulls->corner_start[face_] + k]);
    if (shape_.type == shape::hfield) return shape_.top[k];
    if (shape_.type == shape::cylinder) {
      const Circle at = on_circle(static_cast<float>(k) * (6.2831853F / cap_corners));
      return {at.cosine * shape_.size.x, at.sine * shape_.size.x * normal.z, shape_.size.y * normal.z};
    }
    const Vec3 signs = normal.with((face_ + 1) % 3, k == 0 || k == 3 ? 1 : -1)
                           .with((face_ + 2) % 3, k < 2 ? normal[face_] : -normal[face_]);
    return {signs.x * shape_.size.x, signs.y * shape_.size.y, signs.z * shape_.size.z};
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
};

// The overlap of two flats, of which at least one is a face or the side of a round shape.
class Patch {
 public:
  SIMT_DEVICE Patch(ConvexPair& pair, const Touch& deepest, float reach)
      : a_(pair.a, deepest.normal),
        b_(pair.b, -deepest.normal),
        deepest_(deepest),
        reach_(reach),
        tolerance_(pair.tolerance()) {
    const Vec3 of_a = pair.a.X.to_world(a_.normal);
    const Vec3 of_b = -pair.b.X.to_world(b_.normal);
    const float turn_a = a_.is_face ? length(of_a - deepest.normal) : 2;
    const float turn_b = b_.is_face ? length(of_b - deepest.normal) : 2;
    // A contact's normal has to be that of a surface at its point, which that of two crossed edges is nowhere else.
    on_first_ = turn_a < turn_b;
    shares_normal_ = (on_first_ ? turn_a : turn_b) <= flat_angle;
    normal_ = on_first_ ? of_a : of_b;
    if (a_.is_face || b_.is_face) (on_first_ ? b_ : a_).aim_side(on_first_ ? -normal_ : normal_);
    if (shares_normal_) normal_ = deepest.normal;
  }

  // Up to four corners, and the deepest contact unless one of them stands for it.
  template <class Take>
  SIMT_DEVICE void give(const Take& take) const {
    Touch corners[4];
    int count = 0;
    if (a_.is_face || b_.is_face) {
      count = choose_corners(corners);
    } else if (a_.count == 2 && b_.count == 2 && (a_.is_round() || b_.is_round())) {
      count = ends_along_round_side(corners);
    }
    bool stood_for = false;
    float width = 0;
    int nearest = 0;
    const auto apart = [&](int k) { return length(corners[k].pos - deepest_.pos); };
    for (int k = 0; k < count; ++k) {
      stood_for = stood_for || (shares_normal_ && corners[k].dist <= deepest_.dist + 2 * tolerance_);
      width = at_least(width, apart(k));
      if (apart(k) < apart(nearest)) nearest = k;
    }
    if (!stood_for) take(deepest_);
    for (int k = 0; k < count; ++k) {
      if (stood_for || apart(k) > at_least(k == nearest ? width / 16 : 0, 8 * tolerance_)) take(corners[k]);
    }
  }

 private:
  // Along a face's normal, a corner can be deeper than the shapes are. If that is by little, it gets their depth.
  SIMT_DEVICE bool admit(Touch& touch) const {
    const bool wanted = touch.dist <= reach_ && touch.dist >= deepest_.dist - 7 * tolerance_;
    touch.dist = at_least(touch.dist, deepest_.dist);
    return wanted;
  }

  // The point is on one of the flats, and on its surface if that is an edge. Or else it is a vertex of `hull`.
  [[nodiscard]] SIMT_DEVICE Touch touch_at(const Vec3& point, const Flat* hull) const {
    const float on_a = a_.is_face && hull != &a_ ? a_.exit_of(point, normal_) : 0;
    const float on_b = b_.is_face && hull != &b_ ? -b_.exit_of(point, -normal_) : 0;
    return {on_b - on_a, point.plus(normal_, (on_a + on_b) / 2), normal_};
  }

  // Visits the ends of what is left of each edge of `own` over the face `other`.
  template <class Visit>
  SIMT_DEVICE void clip_edges(const Flat& own, const Flat& other, const Visit& visit) const {
    if (!other.is_face) return;
    const Convex& frame = other.shape();
    Vec3 along = frame.X.to_local(normal_);
    if (dot(along, other.normal) < 0) along = -along;
    for (int edge = 0; edge < (own.is_face ? own.count : own.count / 2); ++edge) {
      const Vec3 from = own.shape().placed(own.corner(edge));
      const Vec3 to = own.shape().placed(own.corner((edge + 1) % own.count));
      const Vec3 start = frame.X.to_local(from - frame.p);
      const Vec3 end = frame.X.to_local(to - frame.p);
      float enters = 0;
      float leaves = 1;
      Vec3 last = other.count > 0 ? other.corner(other.count - 1) : Vec3{};
      for (int side = 0; side < other.count && enters <= leaves; ++side) {
        const Vec3 next = other.corner(side);
        const Vec3 inwards = unit(cross(along, next - last));
        // Without the tolerance, rounding could clip both of two edges that coincide.
        const float first = dot(inwards, start - last) + tolerance_;
        const float second = dot(inwards, end - last) + tolerance_;
        if (first < 0) enters = second < 0 ? 2 : at_least(enters, first / (first - second));
        if (first >= 0 && second < 0) leaves = -at_least(-leaves, -first / (first - second));
        last = next;
      }
      if (!(enters <= leaves)) continue;
      visit(from.plus(to - from, enters), nullptr);
      if (leaves < 1 || !own.is_face) visit(from.plus(to - from, leaves), nullptr);
    }
  }

  // A scanned sole is many small faces, and would rock from one to the next. So this visits all vertices of a hull that
  // are about as low as its lowest, and lie over the face whose normal the contacts have.
  template <class Visit>
  SIMT_DEVICE void add_level_vertices(const Visit& visit) const {
    const Flat& own = on_first_ ? b_ : a_;
    const Flat& base = on_first_ ? a_ : b_;
    const Convex& hull = own.shape();
    if (hull.type != shape::mesh) return;
    const Vec3 n = hull.X.to_local(on_first_ ? -normal_ : normal_);
    const Vec3 top = hull.hull_vertex(hull.vertex);
    const float least = dot(n, top) - (reach_ - deepest_.dist);
    for (int cluster = hull.hulls->cluster_start[hull.mesh]; cluster < hull.hulls->cluster_start[hull.mesh + 1];
         ++cluster) {
      if (hull.cluster_bound(cluster, n) < least) continue;
      for (int k = cluster * cluster_size; k < (cluster + 1) * cluster_size; ++k) {
        const Vec3 vertex = hull.hull_vertex(k);
        if (dot(n, vertex) < least || dot(n, top - vertex) > level_sine / 2 * length(top - vertex)) continue;
        if (base.covers(hull.placed(vertex), on_first_ ? normal_ : -normal_)) visit(hull.placed(vertex), &own);
      }
    }
  }

  // The deepest, the furthest from that, and the furthest on each side of their line. A face can have any number of
  // corners, so they are found again for each choice and not stored.
  SIMT_DEVICE int choose_corners(Touch (&chosen)[4]) const {
    int count = 0;
    for (int choice = 0; choice < 3 && count == choice; ++choice) {
      const Vec3 aside = choice == 2 ? unit(cross(normal_, chosen[1].pos - chosen[0].pos)) : Vec3{};
      float highest = choice == 0 ? -0x1p127F : 8 * tolerance_;
      float lowest = -highest;
      Touch best[2];
      bool found[2] = {false, false};
      const auto visit = [&](const Vec3& point, const Flat* hull) {
        Touch touch = touch_at(point, hull);
        if (!admit(touch)) return;
        float score = -touch.dist;
        if (choice > 0) score = choice == 1 ? length(touch.pos - chosen[0].pos) : dot(aside, touch.pos - chosen[0].pos);
        if (score > highest) {
          highest = score;
          best[0] = touch;
          found[0] = true;
        } else if (choice == 2 && score < lowest) {
          lowest = score;
          best[1] = touch;
          found[1] = true;
        }
      };
      for (int turn = 0; turn < 2; ++turn) clip_edges(turn == 0 ? b_ : a_, turn == 0 ? a_ : b_, visit);
      add_level_vertices(visit);
      for (int k = 0; k < 2; ++k) {
        if (found[k]) chosen[count++] = best[k];
      }
    }
    return count;
  }

  // The ends of the other edge's stretch beside a cylinder or a capsule, each against the side that is nearest to it.
  SIMT_DEVICE int ends_along_round_side(Touch (&ends)[4]) const {
    const bool first = a_.is_round();
    const Convex& round = (first ? a_ : b_).shape();
    const Flat& other = first ? b_ : a_;
    const Vec3 from = round.X.to_local(other.shape().placed(other.corner(0)) - round.p);
    const Vec3 step = round.X.to_local(other.shape().placed(other.corner(1)) - round.p) - from;
    if (!(length(step.with(2, 0)) < level_sine * length(step))) return 0;
    int count = 0;
    for (int end = 0; end < 2; ++end) {
      const float share = ((end == 0 ? -round.size.y : round.size.y) - from.z) / step.z;
      const Vec3 point = from.plus(step, clamped(share, 0, 1));
      if (magnitude(point.z) > round.size.y + tolerance_) continue;
      const Vec3 radial = unit(point.with(2, 0));
      const float dist = length(point.with(2, 0)) - round.size.x;
      Touch touch{dist, round.placed(point.plus(radial, -dist / 2)), round.X.to_world(first ? radial : -radial)};
      const bool repeats = count > 0 && length(touch.pos - ends[0].pos) <= 8 * tolerance_;
      if (admit(touch) && !repeats && length(touch.normal - deepest_.normal) < level_sine) ends[count++] = touch;
    }
    return count;
  }

  Flat a_, b_;
  Touch deepest_;
  float reach_, tolerance_;
  Vec3 normal_;
  bool on_first_;  // the face that is most level is of a
  bool shares_normal_;
};

}  // namespace truestep::gpu::collision
