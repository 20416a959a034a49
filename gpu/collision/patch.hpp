// Further contacts where a face or an edge rests flush: the corners of the patch in which two shapes overlap.
#pragma once

#include "gpu/collision/extremes.hpp"

namespace truestep::gpu::collision {

// The overlap of two flats, of which at least one is a face or the side of a round shape.
//
// Each lane of the team holds the same patch. They share out its edges and vertices, and all get the same contacts.
template <class Team>
class Patch {
 public:
  SIMT_DEVICE Patch(ConvexPair& pair, const Touch& deepest, float reach)
      : a_(Team{}, pair.a, deepest.normal),
        b_(Team{}, pair.b, -deepest.normal),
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

  struct Shares {
    float enters, leaves;
  };

  // The inward normals of a face's sides, as seen along a direction in its own frame. Side k ends at corner k.
  class Sides {
   public:
    SIMT_DEVICE Sides(const Flat& face, const Vec3& along) : face_(face), along_(along) {
      tabulate<Team>(kept_, smaller(face.count, Flat::kept_corners), [&](int side) { return find(side); });
    }

    SIMT_DEVICE Vec3 operator[](int side) const { return side < Flat::kept_corners ? kept_[side] : find(side); }

   private:
    [[nodiscard]] SIMT_OUTLINE Vec3 find(int side) const {
      return unit(cross(along_, face_.corner(side) - face_.corner((side > 0 ? side : face_.count) - 1)));
    }

    const Flat& face_;
    Vec3 along_;
    Vec3 kept_[Flat::kept_corners];
  };

  // The part of an edge that lies over a face, as seen along a direction. All are in the face's own frame.
  [[nodiscard]] SIMT_DEVICE Shares part_over(const Flat& other, const Sides& sides, const Vec3& start, const Vec3& end,
                                             const Vec3& along) const {
    float enters = 0;
    float leaves = 1;
    Vec3 last = other.count > 0 ? other.corner(other.count - 1) : Vec3{};
    Vec3 before = other.count > 0 ? sides[other.count - 1] : Vec3{};
    const auto clip = [&](const Vec3& inwards) {
      // Without the tolerance, rounding could clip both of two edges that coincide.
      const float first = dot(inwards, start - last) + tolerance_;
      const float second = dot(inwards, end - last) + tolerance_;
      if (first < 0) enters = second < 0 ? 2 : at_least(enters, first / (first - second));
      if (first >= 0 && second < 0) leaves = -at_least(-leaves, -first / (first - second));
    };
    for (int side = 0; side < other.count && enters <= leaves; ++side) {
      const Vec3 inwards = sides[side];
      clip(inwards);
      // The tolerance would lengthen the tip of a sliver by far more than itself.
      if (dot(inwards, before) < -0.9F) clip(cross(inwards, along));
      before = inwards;
      last = other.corner(side);
    }
    return {enters, leaves};
  }

  // Visits the ends of what is left of each edge of `own` over the face `other`, with ranks from `rank` on.
  template <class Visit>
  SIMT_DEVICE void clip_edges(const Flat& own, const Flat& other, int rank, const Visit& visit) const {
    if (!other.is_face) return;
    const Convex& frame = other.shape();
    Vec3 along = frame.X.to_local(normal_);
    if (dot(along, other.normal) < 0) along = -along;
    const Sides sides(other, along);
    SIMT_NO_UNROLL
    for (int edge = Team::lane(); edge < (own.is_face ? own.count : own.count / 2); edge += Team::width()) {
      const Vec3 from = own.shape().placed(own.corner(edge));
      const Vec3 to = own.shape().placed(own.corner(edge + 1 < own.count ? edge + 1 : 0));
      const Vec3 start = frame.X.to_local(from - frame.p);
      const Vec3 end = frame.X.to_local(to - frame.p);
      const auto [enters, leaves] = part_over(other, sides, start, end, along);
      if (!(enters <= leaves)) continue;
      visit(from.plus(to - from, enters), nullptr, rank + 2 * edge);
      if (leaves < 1 || !own.is_face) visit(from.plus(to - from, leaves), nullptr, rank + 2 * edge + 1);
    }
  }

  // A scanned sole is many small faces, and would rock from one to the next. So this visits all vertices of a hull that
  // are about as low as its lowest, and lie over the face whose normal the contacts have.
  template <class Visit>
  SIMT_DEVICE void add_level_vertices(int rank, const Visit& visit) const {
    const Flat& own = on_first_ ? b_ : a_;
    const Flat& base = on_first_ ? a_ : b_;
    const Convex& hull = own.shape();
    if (hull.type != shape::mesh) return;
    const Vec3 n = hull.X.to_local(on_first_ ? -normal_ : normal_);
    const Vec3 top = hull.hull_vertex(hull.vertex);
    const float least = dot(n, top) - (reach_ - deepest_.dist);
    const int end = hull.hulls->cluster_start[hull.mesh + 1];
    for (int first = hull.hulls->cluster_start[hull.mesh]; first < end; first += Team::width()) {
      const bool low = first + Team::lane() < end && !(hull.cluster_bound(first + Team::lane(), n) < least);
      for (std::uint32_t votes = Team::ballot(low); votes != 0; votes &= votes - 1) {
        const int start = (first + first_vote(votes)) * cluster_size;
        for (int k = start + Team::lane(); k < start + cluster_size; k += Team::width()) {
          const Vec3 vertex = hull.hull_vertex(k);
          if (dot(n, vertex) < least || dot(n, top - vertex) > level_sine / 2 * length(top - vertex)) continue;
          if (base.covers(hull.placed(vertex), on_first_ ? normal_ : -normal_))
            visit(hull.placed(vertex), &own, rank + k);
        }
      }
    }
  }

  // A face can have any number of corners. If they are more than these, they are found again for each choice.
  struct Candidates {
    static constexpr int most = 48;
    int count = 0;
    Corner corners[most];
  };

  SIMT_OUTLINE void offer_point(const Vec3& point, const Flat* hull, int rank, Extremes& best, Candidates& all) const {
    Touch touch = touch_at(point, hull);
    if (!admit(touch)) return;
    const Corner corner{touch.dist, touch.pos, rank};
    best.offer(corner);
    if (all.count < Candidates::most) all.corners[all.count] = corner;
    ++all.count;
  }

  SIMT_DEVICE void find_extremes(Extremes& best, Candidates& all) const {
    if (best.choice > 0 && Team::ballot(all.count > Candidates::most) == 0) {
      for (int k = 0; k < all.count; ++k) best.offer(all.corners[k]);
      return;
    }
    const auto visit = [&](const Vec3& point, const Flat* hull, int rank) {
      offer_point(point, hull, rank, best, all);
    };
    SIMT_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn)
      clip_edges(turn == 0 ? b_ : a_, turn == 0 ? a_ : b_, turn * 2 * b_.count, visit);
    add_level_vertices(2 * (a_.count + b_.count), visit);
  }

  // The deepest, the furthest from that, and the furthest on each side of their line.
  SIMT_DEVICE int choose_corners(Touch (&chosen)[4]) const {
    Candidates all;
    int count = 0;
    SIMT_NO_UNROLL
    for (int choice = 0; choice < 3 && count == choice; ++choice) {
      const Vec3 aside = choice == 2 ? unit(cross(normal_, chosen[1].pos - chosen[0].pos)) : Vec3{};
      const float least = choice == 0 ? -0x1p127F : 8 * tolerance_;
      Extremes best{choice, choice > 0 ? chosen[0].pos : Vec3{}, aside, {}, {least, least}, {}};
      find_extremes(best, all);
      const auto take = [&](const Corner& corner) { chosen[count++] = {corner.dist, corner.pos, normal_}; };
      best.give<Team>(0, take);
      if (choice == 2) best.give<Team>(1, take);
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
