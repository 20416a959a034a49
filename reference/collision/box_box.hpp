// The contacts between two boxes, by separating axes and clipping, as in MuJoCo 3.12.
#pragma once

#include "reference/collision/narrow_phase.hpp"
#include "truestep/thresholds.hpp"

namespace truestep::reference {

template <class Real>
class BoxBox {
 public:
  using V = Vec3<Real>;

  explicit BoxBox(NarrowPhase<Real>& pair) : pair_(pair), a_(pair.a), b_(pair.b) {}

  void collide() {
    for (int k = 0; k < 6; ++k) add_axis(axis_of(k < 3 ? a_.X : b_.X, k % 3), k);
    const int face = highest(separations_, "the axis that separates two boxes");
    int best = face;
    for (int k = 0; k < 9; ++k) {
      const V across = cross(axis_of(a_.X, k / 3), axis_of(b_.X, k % 3));
      if (is_less(dot(across, across), Real(1e-16), "two parallel edges")) continue;
      const auto separation = static_cast<double>(add_axis(unit(across), 6 + k));
      if (separation - 1e-6 * std::abs(separation) > static_cast<double>(separations_[best]))
        best = static_cast<int>(axes_.size()) - 1;
    }
    // A face that ties with the best one was chosen above.
    std::vector<Real> challengers = separations_;
    for (int k = 0; k < 6; ++k) challengers[k] = k == face ? separations_[k] : Real(-1e30);
    best = settle(best, challengers, "the axis that separates two boxes");
    const V all_sizes = a_.size + b_.size;
    const Real slack = Real(1e-13) * (all_sizes[0] + all_sizes[1] + all_sizes[2]);
    if (is_less(Real(pair_.margin + slack), separations_[best], "a distance against the margin")) return;
    if (best >= 6 && yields(best, face)) best = face;
    // MuJoCo looks at the best face alone, and rests two nearly parallel edges on one point.
    for (int k = 0; k < 6 && best >= 6; ++k) {
      if (is_less(length(cross(axes_[best], axes_[k])), inexact<Real>(thresholds::contact::level_angle),
                  "an edge against a face") &&
          yields(best, k))
        best = k;
    }

    if (best >= 6 && pass_each_other(best, face)) best = face;

    const V normal = is_less(dot(axes_[best], b_.p - a_.p), Real(0), "the side of a box") ? -axes_[best] : axes_[best];
    if (best >= 6) return pair_.found.push_back(meet_at_edges(best, normal).first);
    best < 3 ? meet_at_face(a_, b_, best, normal, normal) : meet_at_face(b_, a_, best - 3, -normal, normal);
  }

 private:
  Real add_axis(const V& e, int number) {
    Real separation = magnitude(dot(e, b_.p - a_.p));
    for (int k = 0; k < 3; ++k)
      separation -= a_.size[k] * magnitude(dot(e, axis_of(a_.X, k))) + b_.size[k] * magnitude(dot(e, axis_of(b_.X, k)));
    axes_.push_back(e);
    numbers_.push_back(number);
    return separations_.emplace_back(separation);
  }

  [[nodiscard]] bool yields(int edge, int face) const {
    const Real enough = separations_[face] + inexact<Real>(0.05) * magnitude(separations_[face]) + Real(model_guard);
    return is_less(inexact<Real>(0.99), magnitude(dot(axes_[edge], axes_[face])), "an edge against a face") &&
           is_less(separations_[edge], enough, "an edge against a face");
  }

  // Where boxes only graze, matrices that are not quite orthonormal can give the win to two edges that are far apart.
  // On bounded numbers that is a tie, and both ways are tried.
  [[nodiscard]] bool pass_each_other(int edge, int face) const {
    const double noise = 0x1p-22 * static_cast<double>(length(a_.size) + length(b_.size));
    if (is_bounded<Real> ||
        static_cast<double>(separations_[edge]) > std::min(noise, static_cast<double>(separations_[face]) + noise))
      return false;
    const V normal = static_cast<double>(dot(axes_[edge], b_.p - a_.p)) < 0 ? -axes_[edge] : axes_[edge];
    return static_cast<double>(length(cross(meet_at_edges(edge, normal).second, normal))) > noise;
  }

  // The middle of the edge along an axis that lies furthest in a direction.
  static V furthest_edge(const Geom<Real>& box, int axis, const V& direction) {
    V middle = box.p;
    for (const int k : {(axis + 1) % 3, (axis + 2) % 3}) {
      const V half = axis_of(box.X, k) * box.size[k];
      middle += is_less(dot(axis_of(box.X, k), direction), Real(0), "the edge of a box") ? -half : half;
    }
    return middle;
  }

  // The contact, and the way between the nearest points of the two edges.
  [[nodiscard]] std::pair<Touch<Real>, V> meet_at_edges(int axis, const V& normal) const {
    const int i = (numbers_[axis] - 6) / 3;
    const int j = (numbers_[axis] - 6) % 3;
    const V p = furthest_edge(a_, i, normal);
    const V q = furthest_edge(b_, j, -normal);
    const Segments<Real> edges{axis_of(a_.X, i) * a_.size[i], axis_of(b_.X, j) * b_.size[j], p - q};
    const auto [x, y] = edges.nearest();
    return {{dot(normal, q - p), (p + edges.e * x + q + edges.f * y) * Real(0.5), normal},
            q + edges.f * y - p - edges.e * x};
  }

  static std::vector<V> clip(const std::vector<V>& polygon, int axis, const Real& sign, const Real& limit) {
    std::vector<Real> beyond;
    std::vector<bool> inside;
    for (const V& vertex : polygon) {
      beyond.push_back(sign * vertex[axis] - limit);
      inside.push_back(!is_less(Real(0), beyond.back(), "a corner on the side of a face"));
    }
    std::vector<V> clipped;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      const std::size_t next = (i + 1) % polygon.size();
      if (inside[i]) clipped.push_back(polygon[i]);
      if (inside[i] == inside[next]) continue;
      const Real share = clamped(Real(beyond[i] / (beyond[i] - beyond[next])), Real(0), Real(1));
      clipped.emplace_back(polygon[i] + (polygon[next] - polygon[i]) * share)[axis] = sign * limit;
    }
    return clipped;
  }

  // The other box's most opposed face, in the axes of `base`.
  static std::vector<V> opposed_face(const Geom<Real>& base, const Geom<Real>& other, const V& outwards) {
    const V slants = to_local(other.X, outwards);
    const int k = highest<Real>({magnitude(slants[0]), magnitude(slants[1]), magnitude(slants[2])},
                                "the face of a box that meets another");
    const auto half = [&](int axis) { return to_local(base.X, axis_of(other.X, axis % 3)) * other.size[axis % 3]; };
    const V middle = to_local(base.X, other.p - base.p) + (static_cast<double>(slants[k]) < 0 ? half(k) : -half(k));
    const V u = half(k + 1);
    const V v = half(k + 2);
    return {middle + u + v, middle - u + v, middle - u - v, middle + u - v};
  }

  void meet_at_face(const Geom<Real>& base, const Geom<Real>& other, int axis, const V& outwards, const V& normal) {
    const int i = (axis + 1) % 3;
    const int j = (axis + 2) % 3;
    std::vector<V> polygon = opposed_face(base, other, outwards);
    for (const int side : {i, j}) polygon = clip(clip(polygon, side, 1, base.size[side]), side, -1, base.size[side]);
    const Real up = static_cast<double>(dot(outwards, axis_of(base.X, axis))) < 0 ? -1 : 1;
    const Real least_apart = Real(1e-14) * (base.size[i] * base.size[i] + base.size[j] * base.size[j]);
    std::vector<V> kept;
    for (V vertex : polygon) {
      const auto is_repeat = [&](const V& earlier) {
        const V step = vertex - earlier;
        return is_less(Real(step[i] * step[i] + step[j] * step[j]), least_apart, "two corners in one place");
      };
      if (kept.size() == most_contacts_of_a_pair || std::ranges::any_of(kept, is_repeat)) continue;
      const Real dist = up * vertex[axis] - base.size[axis];
      vertex[axis] = up * (base.size[axis] + dist / Real(2));
      pair_.keep(dist, base.p + to_world(base.X, vertex), normal);
      if (pair_.found.size() > kept.size()) kept.push_back(vertex);
    }
  }

  NarrowPhase<Real>& pair_;
  const Geom<Real>&a_, &b_;
  std::vector<V> axes_;
  std::vector<Real> separations_;
  std::vector<int> numbers_;  // the six faces, and then the pairs of edges
};

}  // namespace truestep::reference
