// The contacts of a height field: each cell is two prisms, and the geom is collided with those under it.
#pragma once

#include "gpu/collision/convex_pair.hpp"

namespace truestep::gpu::collision {

// In the field's axes, with the geom's centre as the origin.
class FieldUnder {
 public:
  SIMT_DEVICE FieldUnder(const DeviceModel& m, int field, const Vec3& centre)
      : heights_(m.hfield_data + m.hfield_adr[field]),
        size_(load_vec3(m.hfield_size, 4 * field)),
        columns_(m.hfield_ncol[field]),
        rows_(m.hfield_nrow[field]),
        first_{-size_.x - centre.x, -size_.y - centre.y, -centre.z},
        cell_{2 * size_.x / static_cast<float>(columns_ - 1), 2 * size_.y / static_cast<float>(rows_ - 1), 0},
        underside_(-m.hfield_size[4 * field + 3] - centre.z) {}

  [[nodiscard]] SIMT_DEVICE float underside() const { return underside_; }
  [[nodiscard]] SIMT_DEVICE float cell_width() const { return length(cell_); }

  // The number of the cell that has this coordinate, or of the nearest one.
  [[nodiscard]] SIMT_DEVICE int cell_at(int axis, float x) const {
    const float place =
        clamped((x - first_[axis]) / cell_[axis], 0, static_cast<float>((axis == 0 ? columns_ : rows_) - 2));
    return is_finite(place) ? static_cast<int>(place) : 0;
  }

  // The diagonal of a cell leads from its first corner to its last.
  [[nodiscard]] SIMT_DEVICE Axes top_of(int row, int column, int half) const {
    if (planted(Fault::other_diagonal)) {
      if (half == 0) return {point(row, column), point(row, column + 1), point(row + 1, column)};
      return {point(row, column + 1), point(row + 1, column + 1), point(row + 1, column)};
    }
    if (half == 0) return {point(row, column), point(row, column + 1), point(row + 1, column + 1)};
    return {point(row, column), point(row + 1, column + 1), point(row + 1, column)};
  }

  // Whether a normal at a point of a prism leans over the ground beside it. Such a wall or edge is inside the field,
  // and would trip what slides over it.
  [[nodiscard]] SIMT_DEVICE bool is_inner(const Axes& top, const Vec3& at, const Vec3& normal) const {
    const Vec3 up = normal_of_top(top);
    const Vec3 lean = (normal * up.z).plus(up, -normal.z).with(2, 0);
    if (length(lean) < 0.01F && normal.z > 0) return false;
    const Vec3 beside = at.plus(unit(lean), cell_width() / 64);
    const Vec3 place = beside - first_;
    if (place.x < 0 || place.y < 0 || place.x > 2 * size_.x || place.y > 2 * size_.y) return false;
    const int column = cell_at(0, beside.x);
    const int row = cell_at(1, beside.y);
    const Vec3 within = beside - point(row, column);
    const Axes ground = top_of(row, column, within.x * cell_.y >= within.y * cell_.x ? 0 : 1);
    const Vec3 slope = cross(ground.y - ground.x, ground.z - ground.x);
    const Vec3 on_ground = beside.with(2, beside.z - dot(slope, beside - ground.x) / slope.z);
    return dot(normal, unit(on_ground - at)) > 0.01F;
  }

 private:
  [[nodiscard]] SIMT_DEVICE Vec3 point(int row, int column) const {
    return {multiply_add(cell_.x, static_cast<float>(column), first_.x),
            multiply_add(cell_.y, static_cast<float>(row), first_.y),
            multiply_add(heights_[row * columns_ + column], size_.z, first_.z)};
  }

  const float* heights_;
  Vec3 size_;
  int columns_, rows_;
  Vec3 first_, cell_;
  float underside_;
};

// Once the list is full, the shallower of the two nearest contacts gives way. So it does if they are as one.
SIMT_OUTLINE void keep_spread(Touches& out, Touch touch, float same) {
  const auto apart = [](const Touch& a, const Touch& b) { return length(a.pos - b.pos); };
  int nearest = 0;
  for (int k = 1; k < out.count; ++k)
    nearest = apart(out.found[k], touch) < apart(out.found[nearest], touch) ? k : nearest;
  float least = out.count > 0 ? apart(out.found[nearest], touch) : 0x1p127F;
  if (least > same && out.count < most_contacts_of_a_pair) {
    out.found[out.count++] = touch;
    return;
  }
  int freed = -1;
  for (int i = 0; i < out.count && least > same; ++i) {
    for (int j = 0; j < i; ++j) {
      if (!(apart(out.found[i], out.found[j]) < least)) continue;
      least = apart(out.found[i], out.found[j]);
      freed = out.found[i].dist < out.found[j].dist ? j : i;
    }
  }
  if (freed >= 0 || touch.dist < out.found[nearest].dist) out.found[freed >= 0 ? freed : nearest] = touch;
}

// A geom above the field's underside is never pushed out below: the prism then reaches further down than the geom can.
SIMT_DEVICE bool meet_prism(ConvexPair& pair, const FieldUnder& field, float reach, Touch& deepest) {
  for (int attempt = 0;; ++attempt) {
    pair.a.size.z = field.underside() - static_cast<float>(attempt) * (3 * pair.b.extent + field.cell_width());
    pair.span = 0;
    for (int k = 0; k < 3; ++k)
      pair.span = at_least(pair.span, at_least(length(pair.a.top[k]), length(pair.a.top[k].with(2, pair.a.size.z))));
    pair.span += pair.b.extent;
    if (!find_deepest(pair, reach, deepest)) return false;
    if (attempt > 0 || deepest.normal.z >= 0 || field.underside() > 0 || deepest.dist > 0) return true;
  }
}

// The geom's lowest point along a direction, if that leads out through the prism's top.
SIMT_DEVICE bool leave_by_top(ConvexPair& pair, const Vec3& n, float reach, Touch& touch) {
  const Axes& top = pair.a.top;
  const Vec3 lowest = pair.b.support(-n).plus(n, -pair.b.radius());
  const Vec3 up = normal_of_top(top);
  const float dist = dot(up, lowest - top.x) / dot(up, n);
  const Vec3 on_top = lowest.plus(n, -dist);
  touch = {dist, lowest.plus(n, -dist / 2), n};
  bool inside = dist <= reach;
  for (int k = 0; k < 3; ++k) inside = inside && cross(top[(k + 1) % 3] - top[k], on_top - top[k]).z >= 0;
  return inside;
}

// What one search for contacts gives: that of two convex shapes, or of a geom and one prism.
struct Meeting {
  static constexpr int most = 5;  // four corners, and the deepest
  int count;                      // −1 if they are apart
  Touch found[most];
  // Only of a prism: its tolerance, the dist of its deepest contact, and the deepest one that may stand in for it.
  float noise, dist;
  Touch deepest;

  SIMT_DEVICE void take(const Touches& touches) {
    count = touches.count;
    for (int k = 0; k < count; ++k) found[k] = touches.found[k];
  }
};

// The prisms under a geom, row by row. It is in the field's axes, with the geom's centre as the origin.
class Prisms {
 public:
  SIMT_DEVICE Prisms(const DeviceModel& m, const Convex& ground, const Convex& geom, float margin)
      : field_(m, ground.mesh, ground.X.to_local(geom.p - ground.p)), pair_{ground, geom, 0}, margin_(margin) {
    const Axes& X = ground.X;
    pair_.a.p = {};
    pair_.a.X = no_turn;
    pair_.b.p = {};
    pair_.b.X = {X.to_local(geom.X.x), X.to_local(geom.X.y), X.to_local(geom.X.z)};
    first_column_ = field_.cell_at(0, -reach_along({-1, 0, 0}));
    first_row_ = field_.cell_at(1, -reach_along({0, -1, 0}));
    of_a_row_ = 2 * larger(field_.cell_at(0, reach_along({1, 0, 0})) - first_column_ + 1, 0);
    count = of_a_row_ * larger(field_.cell_at(1, reach_along({0, 1, 0})) - first_row_ + 1, 0);
  }

  // False if the geom lies beyond the prism along the vertical, the normal of its top or of a wall, or a direction
  // across the geom's own z axis and an edge. Few prisms that pass are out of a capsule's reach.
  [[nodiscard]] SIMT_DEVICE bool may_touch(int prism) const {
    const Axes top = top_of(prism);
    const float noise = 1e-5F * (length(top.x) + field_.cell_width());
    // The prism's furthest point is on its top, as long as the direction does not lead downwards.
    const auto reaches = [&](const Vec3& n) {
      const Vec3 heights = top.to_local(n);
      return reach_along(-n) + noise >= -at_least(at_least(heights.x, heights.y), heights.z);
    };
    const Vec3 aside = unit(cross({0, 0, 1}, pair_.b.X.z));
    bool close = reaches({0, 0, 1}) && reaches(normal_of_top(top)) && reaches(aside) && reaches(-aside);
    SIMT_NO_UNROLL
    for (int k = 0; k < 3 && close; ++k) {
      const Vec3 edge = top[k < 2 ? k + 1 : 0] - top[k];
      const Vec3 across = unit(cross(edge, pair_.b.X.z));
      close = reaches(unit(Vec3{edge.y, -edge.x, 0})) && reaches(across.z < 0 ? -across : across);
    }
    return close;
  }

  // A geom that has sunk in further than it is from a wall would be pushed sideways for ever. So it leaves along the
  // top's normal, or else straight up, and by an inner wall only if no other contact is as deep.
  SIMT_DEVICE void meet(int prism, bool several, Meeting& met) {
    pair_.a.top = top_of(prism);
    Touch own{};
    met.count = -1;
    if (!meet_prism(pair_, field_, margin_, own)) return;
    met.count = 0;
    met.noise = pair_.tolerance();
    met.dist = own.dist;
    const bool inner = field_.is_inner(pair_.a.top, own.pos.plus(own.normal, -own.dist / 2), own.normal);
    Touch lifted{};
    const bool sideways = inner && dot(own.normal, normal_of_top(pair_.a.top)) < 0.9F;
    met.deepest = sideways && leave_by_top(pair_, {0, 0, 1}, own.dist, lifted) ? lifted : own;
    if (inner && !leave_by_top(pair_, normal_of_top(pair_.a.top), margin_, own)) return;
    Touches patch{margin_, 1, {own}};
    if (several && !inner && !planted(Fault::one_point_face)) {
      patch.count = 0;
      rest_on_patch(patch, pair_, own);
    }
    met.take(patch);
  }

  int count;

 private:
  [[nodiscard]] SIMT_DEVICE float reach_along(const Vec3& direction) const {
    return multiply_add(1e-5F, pair_.b.extent, pair_.b.bound_along(direction) + at_least(margin_, 0));
  }

  [[nodiscard]] SIMT_DEVICE Axes top_of(int prism) const {
    return field_.top_of(first_row_ + prism / of_a_row_, first_column_ + prism % of_a_row_ / 2, prism % 2);
  }

  FieldUnder field_;
  ConvexPair pair_;
  float margin_;
  int first_column_, first_row_, of_a_row_;
};

// Gathers the meetings of a geom's prisms, in their order.
struct FieldContacts {
  Touches& out;
  float extent;  // of the geom
  Touch deepest{0x1p127F, {}, {}};
  float needed = 0x1p127F;  // the dist of the deepest prism
  float noise = 0;

  SIMT_DEVICE void add(const Meeting& met) {
    if (met.count < 0) return;
    noise = at_least(noise, met.noise);
    needed = met.dist < needed ? met.dist : needed;
    if (met.deepest.dist < deepest.dist) deepest = met.deepest;
    for (int k = 0; k < met.count; ++k) keep_spread(out, met.found[k], extent / 64);
  }

  // It brings the contacts to the world's frame.
  SIMT_DEVICE void finish(const Axes& X, const Vec3& centre) {
    bool has_deepest = !(deepest.dist <= out.margin);
    for (int k = 0; k < out.count; ++k) has_deepest = has_deepest || out.found[k].dist <= needed + 2 * noise;
    if (!has_deepest) keep_spread(out, deepest, extent / 64);
    for (int k = 0; k < out.count; ++k) {
      out.found[k].pos = centre + X.to_world(out.found[k].pos);
      out.found[k].normal = unit(X.to_world(out.found[k].normal));
    }
  }
};

SIMT_OUTLINE void field_convex(Touches& out, const DeviceModel& m, const Convex& ground, const Convex& geom,
                               bool several) {
  Prisms prisms(m, ground, geom, out.margin);
  FieldContacts contacts{out, geom.extent};
  for (int prism = 0; prism < prisms.count; ++prism) {
    if (!prisms.may_touch(prism)) continue;
    Meeting met;
    prisms.meet(prism, several, met);
    contacts.add(met);
  }
  contacts.finish(ground.X, geom.p);
}

}  // namespace truestep::gpu::collision
