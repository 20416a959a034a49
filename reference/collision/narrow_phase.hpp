// The contacts between two shapes, apart from two boxes. A normal points from the first shape to the second.
#pragma once

#include <optional>

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
struct Geom {
  Vec3<Real> p;
  Mat3<Real> X;
  Vec3<Real> size;

  [[nodiscard]] Vec3<Real> z() const { return axis_of(X, 2); }
  [[nodiscard]] Vec3<Real> half_axis() const { return z() * size[1]; }
};

template <class Real>
struct Touch {
  Real dist;
  Vec3<Real> pos, normal;
};

// The x and y from −1 to 1 that bring p + x·e and q + y·f nearest. The segments are not parallel.
template <class Real>
struct Segments {
  Vec3<Real> e, f, d;  // d = p − q

  [[nodiscard]] Real determinant() const { return dot(e, e) * dot(f, f) - dot(e, f) * dot(e, f); }
  [[nodiscard]] Real x_for(const Real& y) const { return within(dot(e, f * y - d) / dot(e, e)); }
  [[nodiscard]] Real y_for(const Real& x) const { return within(dot(f, d + e * x) / dot(f, f)); }
  static Real within(const Real& t) { return clamped(t, Real(-1), Real(1)); }

  // Where y needs no clamp, the last step gives the same x again.
  [[nodiscard]] std::pair<Real, Real> nearest() const {
    const Real y = y_for(within((dot(e, f) * dot(f, d) - dot(f, f) * dot(e, d)) / determinant()));
    return {x_for(y), y};
  }
};

template <class Real>
class NarrowPhase {
 public:
  using V = Vec3<Real>;

  NarrowPhase(const Geom<Real>& first, const Geom<Real>& second, Real reach, std::int32_t dialect)
      : a(first), b(second), margin(std::move(reach)), rules(dialect) {}

  void keep(const Real& dist, const V& pos, const V& normal) {
    if (!is_less(margin, dist, "a distance against the margin")) found.push_back({dist, pos, normal});
  }

  void plane_sphere(const V& centre) {
    const Real dist = dot(a.z(), centre - a.p) - b.size[0];
    keep(dist, centre - a.z() * (b.size[0] + dist / Real(2)), a.z());
  }

  void plane_capsule() {
    plane_sphere(b.p + b.half_axis());
    plane_sphere(b.p - b.half_axis());
  }

  void plane_box() {
    for (int corner = 0; corner < 8 && found.size() < 4; ++corner) {
      V local = b.size;
      for (int k = 0; k < 3; ++k) local[k] = (corner >> k & 1) != 0 ? local[k] : -local[k];
      const V offset = to_world(b.X, local);
      const Real dist = dot(a.z(), b.p - a.p) + dot(a.z(), offset);
      if (is_less(Real(0), dot(a.z(), offset), "a corner against the box's centre")) continue;
      keep(dist, b.p + offset - a.z() * (dist / Real(2)), a.z());
    }
  }

  void sphere_sphere(const V& first, const V& second) {
    const Real apart = length(second - first);
    const V normal =
        unit(is_less(apart, Real(model_guard), "two centres in one place") ? cross(a.z(), b.z()) : second - first);
    const Real dist = apart - a.size[0] - b.size[0];
    keep(dist, first + normal * (a.size[0] + dist / Real(2)), normal);
  }

  void sphere_capsule() {
    sphere_sphere(a.p, b.p + b.z() * clamped(dot(b.z(), a.p - b.p), Real(-b.size[1]), b.size[1]));
  }

  void capsule_capsule() {
    const Segments<Real> axes{a.half_axis(), b.half_axis(), a.p - b.p};
    const auto touch = [&](const Real& x, const Real& y) { sphere_sphere(a.p + axes.e * x, b.p + axes.f * y); };
    if ((rules & rule::capsule_overlap) != 0) {
      const V across = cross(axes.e, axes.f);
      const Real lengths = dot(axes.e, axes.e) * dot(axes.f, axes.f);
      if (is_less(Real(lengths * inexact<Real>(parallel_sine_squared)), dot(across, across), "two parallel capsules")) {
        const Real y = axes.y_for(Segments<Real>::within(dot(across, cross(axes.f, axes.d)) / dot(across, across)));
        return touch(axes.x_for(y), y);
      }
      // Each end of the first, or the end of the second that it overhangs.
      for (const int end : {-1, 1}) {
        const Real y = axes.y_for(Real(end));
        touch(is_less(magnitude(y), Real(1), "a capsule's end beside another's") ? Real(end) : axes.x_for(y), y);
      }
      return;
    }
    if (!is_less(axes.determinant(), Real(model_guard), "two parallel capsules"))
      return std::apply(touch, axes.nearest());
    for (int end = 0; end < 4 && found.size() < 2; ++end) {
      const Real t = end % 2 == 0 ? 1 : -1;
      end < 2 ? touch(t, axes.y_for(t)) : touch(axes.x_for(t), t);
    }
  }

  // `c` is the sphere's centre in the box's axes.
  void sphere_box(const V& c) {
    const auto [distance, normal] = towards_box(c);
    const Real dist = distance - a.size[0];
    keep(dist, b.p + to_world(b.X, c + normal * (a.size[0] + dist / Real(2))), to_world(b.X, normal));
  }

  void capsule_box() {
    const auto way_out = (rules & rule::capsule_moved_out) != 0 ? way_out_of_box() : std::nullopt;
    if (!way_out) return spheres_on_axis();
    const auto& [direction, depth] = *way_out;
    const Real shift = depth + a.size[0];
    const V move = to_world(b.X, direction) * shift;
    const Geom<Real> moved{a.p + move, a.X, a.size};
    NarrowPhase touching(moved, b, margin + shift, rules);
    touching.spheres_on_axis();
    for (const Touch<Real>& touch : touching.found)
      found.push_back({touch.dist - shift, touch.pos - move * Real(0.5), touch.normal});
  }

  // Spheres at two points of the axis: the nearest to the box, and the furthest from that which is still over the same
  // face.
  void spheres_on_axis() {
    const V c = to_local(b.X, a.p - b.p);
    const V d = to_local(b.X, a.half_axis());
    const std::vector<Real> places = places_along(c, d);
    std::vector<Real> nearness(places.size());
    std::ranges::transform(places, nearness.begin(), [&](const Real& t) { return -signed_distance(c + d * t); });
    const Real& t = places[highest(nearness, "the point of a capsule that is nearest to a box")];
    const V nearest = c + d * t;
    sphere_box(nearest);
    if (found.empty()) return;

    const int face = highest(heights(nearest), "the face under a capsule");
    const std::vector<Real> runs{run_over_face(nearest, d, Real(1) - t, face),
                                 run_over_face(nearest, -d, Real(1) + t, face)};
    const int way = highest(runs, "the longer end of a capsule");
    if (is_less(a.size[0] / Real(10), runs[way] * a.size[1], "the length of a capsule on a box"))
      sphere_box(nearest + (way == 0 ? d : -d) * runs[way]);
  }

  const Geom<Real>&a, &b;
  const Real margin;
  const std::int32_t rules;
  std::vector<Touch<Real>> found;

 private:
  // The direction, in the box's axes, and the length of the shortest move that takes the capsule's axis out of the box.
  // It is along the normal of a face, or across an edge and the axis. Empty if the axis is outside.
  [[nodiscard]] std::optional<std::pair<V, Real>> way_out_of_box() const {
    const V c = to_local(b.X, a.p - b.p);
    const V u = to_local(b.X, a.z());
    std::vector<V> directions;
    std::vector<Real> gaps;
    for (int k = 0; k < 6; ++k) {
      V direction;
      direction[k % 3] = 1;
      if (k >= 3) direction = cross(direction, u);
      if (k >= 3 && is_less(dot(direction, direction), inexact<Real>(1e-12), "a capsule along a box's edge")) continue;
      if (k >= 3) direction = unit(direction);
      Real gap = magnitude(dot(direction, c)) - a.size[1] * magnitude(dot(direction, u));
      for (int i = 0; i < 3; ++i) gap -= b.size[i] * magnitude(direction[i]);
      if (!is_less(gap, Real(0), "a capsule's axis on a box's surface")) return std::nullopt;
      directions.push_back(direction);
      gaps.push_back(gap);
    }
    const int best = highest(gaps, "the way of a capsule out of a box");
    const bool backwards = is_less(dot(directions[best], c), Real(0), "the way of a capsule out of a box");
    return std::pair(backwards ? V(-directions[best]) : directions[best], Real(-gaps[best]));
  }

  // Over the nearer face of each axis.
  [[nodiscard]] std::vector<Real> heights(const V& c) const {
    return {magnitude(c[0]) - b.size[0], magnitude(c[1]) - b.size[1], magnitude(c[2]) - b.size[2]};
  }

  [[nodiscard]] V way_to_box(const V& c) const {
    V way;
    for (int k = 0; k < 3; ++k)
      way[k] = larger(Real(-b.size[k] - c[k]), Real(0)) - larger(Real(c[k] - b.size[k]), Real(0));
    return way;
  }

  [[nodiscard]] Real signed_distance(const V& c) const {
    const std::vector<Real> over = heights(c);
    return length(way_to_box(c)) + smaller(larger(larger(over[0], over[1]), over[2]), Real(0));
  }

  [[nodiscard]] std::pair<Real, V> towards_box(const V& c) const {
    const V way = way_to_box(c);
    if (is_less(Real(model_guard), length(way), "a centre on a box's surface")) return {length(way), unit(way)};
    const std::vector<Real> over = heights(c);
    const int face = highest(over, "the nearest face of a box");
    V inwards;
    inwards[face] = is_less(Real(0), c[face], "the nearest face of a box") ? -1 : 1;
    return {over[face], inwards};
  }

  // Where c + t·d can be nearest: at its ends, and opposite a corner or an edge. For an axis that runs through the box,
  // also where it crosses a middle plane.
  [[nodiscard]] std::vector<Real> places_along(const V& c, const V& d) const {
    std::vector<Real> places{Real(1), Real(-1)};
    const auto add = [&](int axes, int signs) {
      V target = -c;
      V seen;
      for (int k = 0; k < 3; ++k) {
        if ((axes >> k & 1) != 0) seen[k] = d[k];
        if (signs >= 0) target[k] += (signs >> k & 1) != 0 ? b.size[k] : -b.size[k];
      }
      if (is_less(dot(seen, seen), dot(d, d) * inexact<Real>(1e-6), "a capsule along a box's edge")) return;
      const Real t = Segments<Real>::within(dot(seen, target) / dot(seen, seen));
      if (is_new(t)) places.push_back(t);
    };
    for (int axes = 1; axes < 8; ++axes) {
      if ((axes & (axes - 1)) == 0) add(axes, -1);
      for (int signs = 0; signs < 8 && (axes & (axes - 1)) != 0; ++signs) {
        if ((signs & ~axes) == 0) add(axes, signs);
      }
    }
    return places;
  }

  // One that is an end for certain would only make a needless tie.
  static bool is_new(const Real& t) {
    if constexpr (is_bounded<Real>) return std::abs(t.value()) < 1 || t.error() > 0;
    return true;
  }

  // How far, up to `most`, from + t·d goes before it passes a side of the face.
  [[nodiscard]] Real run_over_face(const V& from, const V& d, Real most, int face) const {
    for (const int k : {(face + 1) % 3, (face + 2) % 3}) {
      const Real end = from[k] + d[k] * most;
      if (!is_less(b.size[k], magnitude(end), "a capsule's end over a box's side")) continue;
      const Real outwards = static_cast<double>(end) < 0 ? -1 : 1;
      const Real room = larger(Real(b.size[k] - outwards * from[k]), Real(0));
      most = smaller(Real(room / larger(Real(outwards * d[k]), Real(model_guard))), most);
    }
    return most;
  }
};

}  // namespace truestep::reference
