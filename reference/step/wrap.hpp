// The way of a tendon from one site to the next, around a sphere or a cylinder or through the inside of one.
//
// It is found in a plane, with the geom's circle of radius r at the origin. An end e sees the circle up to its horizon,
// which is at the angle α = acos(r/|e|) from it. A path that winds by W about the origin thus lies on the circle along
// an arc of |W| − α₀ − α₁, and is straight if that is negative.
#pragma once

#include <optional>
#include <utility>

#include "reference/step/step_data.hpp"

namespace truestep::reference {

// Where the tendon meets the geom and where it leaves it, and its length between the two.
template <class Point, class Real>
struct Wrap {
  Point on, off;
  Real length;
};

template <class Real>
Real cross(const Vec2<Real>& a, const Vec2<Real>& b) {
  return a[0] * b[1] - a[1] * b[0];
}

template <class Real>
Vec2<Real> perpendicular(const Vec2<Real>& a) {
  return {{-a[1], a[0]}};
}

// From 0 to π.
template <class Real>
Real angle_between(const Vec2<Real>& a, const Vec2<Real>& b) {
  const Real along = dot(a, b);
  const Real acute = first_quadrant_atan2(magnitude(cross(a, b)), magnitude(along));
  return static_cast<double>(along) < 0 ? Real(rounded_pi<Real>() - acute) : acute;
}

// From −π to π. Its sign makes a difference only at half a turn.
template <class Real>
Real winding(const Vec2<Real>& from, const Vec2<Real>& to) {
  const Real turn = cross(from, to);
  const bool clockwise = static_cast<double>(dot(from, to)) < 0 ? is_less(turn, Real(0), "a tendon's way round a geom")
                                                                : static_cast<double>(turn) < 0;
  return clockwise ? Real(-angle_between(from, to)) : angle_between(from, to);
}

template <class Real>
Real cosine_of_sine(const Real& sine) {
  return root<Real>(larger(Real((Real(1) - sine) * (Real(1) + sine)), Real(0)));
}

inline Bounded cosine_of_sine(const Bounded& sine) { return root(Bounded(1) - sine * sine); }

template <class Real>
Real arc_sine(const Real& sine) {
  const Real size = first_quadrant_atan2(magnitude(sine), cosine_of_sine(sine));
  return static_cast<double>(sine) < 0 ? Real(-size) : size;
}

// A tendon that is held inside the circle touches it where its two parts make the same angle φ with the radius. With
// a = r/|e₀|, b = r/|e₁| and the angle G between the ends, that is the root of asin(a sin φ) + asin(b sin φ) − 2φ + G.
template <class Real>
struct Reflection {
  Real a, b, G;

  [[nodiscard]] Real residual(const Real& angle) const {
    const Real sine = cosine_and_sine(angle).second;
    return arc_sine(Real(a * sine)) + arc_sine(Real(b * sine)) - Real(2) * angle + G;
  }

  // Newton's method, on φ or on its sine. It stops where MuJoCo's does.
  [[nodiscard]] Real solve(bool by_angle) const {
    Real angle = by_angle ? Real(pi<Real>() / 2) : arc_sine(Real(Real(1) - Real(inside_wrap_offset)));
    for (int iteration = 0; iteration < inside_wrap_iterations; ++iteration) {
      const Real miss = residual(angle);
      if (!(magnitude(miss) > inside_wrap_tolerance)) break;
      const auto [cosine, sine] = cosine_and_sine(angle);
      const Real slope = cosine * (a / cosine_of_sine(Real(a * sine)) + b / cosine_of_sine(Real(b * sine))) - 2;
      angle = by_angle ? Real(angle - miss / slope) : arc_sine(Real(sine - cosine * miss / slope));
    }
    return angle;
  }
};

template <class Real>
Real angle_of(const Reflection<Real>& reflection, bool by_angle) {
  return reflection.solve(by_angle);
}

// The residual falls with a slope of at least 2 − a − b. So a kernel that stops within the tolerance, as it has rounded
// the residual, is at most this far from the angle here.
inline Bounded angle_of(const Reflection<Bounded>& reflection, bool by_angle) {
  const auto& [a, b, G] = reflection;
  const double angle = Reflection<double>{a.value(), b.value(), G.value()}.solve(by_angle);
  const Bounded miss = reflection.residual(Bounded::rounded(angle));
  const Bounded slope = Bounded(2) - a - b;
  const double reach =
      (std::abs(miss.value()) + miss.error() + inside_wrap_tolerance) / std::max(slope.value() - slope.error(), 0.0);
  return Bounded::rounded(angle, std::min(reach, pi<double>()));
}

template <class Real>
class CircleWrap {
  using P = Vec2<Real>;
  using Result = std::optional<Wrap<P, Real>>;

 public:
  CircleWrap(const StepModel& model, std::array<P, 2> ends, Real radius)
      : m(model), ends_(std::move(ends)), r_(std::move(radius)) {}

  // `side` is the direction of the side site, if there is one.
  [[nodiscard]] Result outside(const std::optional<P>& side) const {
    const P chord = ends_[1] - ends_[0];
    if (has_an_end_inside() || static_cast<double>(dot(chord, chord)) < model_guard) return std::nullopt;
    if (side && !follows(m, rule::homotopic_side)) return nearer_to(*side);
    const Real W = side ? Real(winding(ends_[0], *side) + winding(*side, ends_[1])) : winding(ends_[0], ends_[1]);
    const Real arc = magnitude(W) - horizon(0) - horizon(1);
    if (!is_less(Real(0), arc, "whether a tendon touches a geom")) return std::nullopt;
    return along(static_cast<double>(W) > 0, arc);
  }

  [[nodiscard]] Result inside() const {
    if (has_an_end_inside()) return std::nullopt;
    const std::array<Real, 2> shares{r_ / length(ends_[0]), r_ / length(ends_[1])};
    const Reflection<Real> reflection{shares[0], shares[1], angle_between_ends()};
    if (!is_less(reflection.G, Real(horizon(0) + horizon(1)), "whether a tendon touches a geom")) return std::nullopt;
    const bool by_angle = follows(m, rule::inside_wrap_angle);
    // The method on the sine cannot start if the root lies above its first value.
    if (!by_angle && is_less(Real(0), reflection.residual(first_angle()), "whether a tendon barely touches a geom")) {
      const P middle = unit(ends_[0] + ends_[1]) * r_;
      return {{middle, middle, Real(0)}};
    }
    const Real angle = angle_of(reflection, by_angle);
    const int from = static_cast<double>(cross(ends_[0], ends_[1])) > 0 ? 0 : 1;
    const auto [cosine, sine] =
        cosine_and_sine(Real(angle - arc_sine(Real(shares[from] * cosine_and_sine(angle).second))));
    const P towards = unit(ends_[from]);
    const P point = isotropic(towards * cosine + perpendicular(towards) * sine) * r_;
    return {{point, point, Real(0)}};
  }

 private:
  [[nodiscard]] bool has_an_end_inside() const {
    return static_cast<double>(r_) < model_guard || std::ranges::any_of(ends_, [&](const P& end) {
             return is_less(dot(end, end), Real(r_ * r_), "a tendon's site against the surface of a geom");
           });
  }

  [[nodiscard]] Real tangent(int end) const {
    return root(larger(Real(dot(ends_[end], ends_[end]) - r_ * r_), Real(0)));
  }
  [[nodiscard]] Real horizon(int end) const { return first_quadrant_atan2(tangent(end), r_); }

  // A float32 holds the first sine only to within a rounding.
  [[nodiscard]] static Real first_angle() { return arc_sine(inexact<Real>(1 - inside_wrap_offset)); }

  // A kernel may take it from the law of cosines, as MuJoCo does, which loses more at a small angle.
  [[nodiscard]] Real angle_between_ends() const {
    Real angle = angle_between(ends_[0], ends_[1]);
    if constexpr (is_bounded<Real>) {
      const auto exact = [](const P& p) { return P{{p[0].value(), p[1].value()}}; };
      const Bounded a = length(exact(ends_[0]));
      const Bounded b = length(exact(ends_[1]));
      const P chord = exact(ends_[1]) - exact(ends_[0]);
      const double slack = ((a * a + b * b - dot(chord, chord)) / (Bounded(2) * a * b)).error();
      const auto moved = [&](double by) {
        return std::abs(std::acos(std::clamp(std::cos(angle.value()) + by, -1.0, 1.0)) - angle.value());
      };
      angle = {angle.value(), angle.error() + std::max(moved(slack), moved(-slack))};
    }
    return angle;
  }

  [[nodiscard]] Wrap<P, Real> along(bool counterclockwise, const Real& arc) const {
    const auto touch = [&](int end, bool ahead) {
      const P& e = ends_[end];
      const P sideways = perpendicular(e) * Real(r_ * tangent(end));
      return isotropic((e * Real(r_ * r_) + (ahead ? sideways : -sideways)) * Real(Real(1) / dot(e, e)));
    };
    return {touch(0, counterclockwise), touch(1, !counterclockwise), r_ * arc};
  }

  // Without rule::homotopic_side: of the two ways round, the one whose middle is nearer to the side site. A straight
  // tendon stays so while its nearest point is in the side site's half of the plane.
  [[nodiscard]] Result nearer_to(const P& side) const {
    const Real W = winding(ends_[0], ends_[1]);
    const Real turn = Real(2) * rounded_pi<Real>();
    const Real arc = magnitude(W) - horizon(0) - horizon(1);
    const bool clear = !is_less(Real(0), arc, "whether a tendon touches a geom");
    const P chord = ends_[1] - ends_[0];
    const P nearest = ends_[0] + chord * clamped(Real(-dot(chord, ends_[0]) / dot(chord, chord)), Real(0), Real(1));
    if (clear && !is_less(dot(side, nearest), Real(0), "a tendon's side of a geom")) return std::nullopt;
    const bool counterclockwise = static_cast<double>(W) > 0;
    const Wrap<P, Real> direct = along(counterclockwise, clear ? Real(arc + turn) : arc);
    const Wrap<P, Real> roundabout = along(!counterclockwise, turn - magnitude(W) - horizon(0) - horizon(1));
    // The two tangents of a negative arc meet half of it before they touch, unless an end is nearer than that.
    if (clear &&
        !is_less(Real(Real(2) * smaller(horizon(0), horizon(1))), Real(-arc), "whether a tendon crosses itself"))
      return roundabout;
    const auto nearness = [&](const Wrap<P, Real>& way) { return dot(unit(way.on + way.off), side); };
    return is_less(nearness(roundabout), nearness(direct), "a tendon's side of a geom") ? direct : roundabout;
  }

  const StepModel& m;
  std::array<P, 2> ends_;
  Real r_;
};

// Two axes of the plane through a sphere's centre and both ends.
template <class Real>
std::array<Vec3<Real>, 2> plane_through(const Vec3<Real>& a, const Vec3<Real>& b) {
  const Vec3<Real> first = unit(a);
  Vec3<Real> normal = cross(a, b);
  if (static_cast<double>(length(normal)) < model_guard) {
    // Any plane will do for ends that are in line with the centre, and this is MuJoCo's.
    const auto size = [&](int k) { return std::abs(static_cast<double>(first[k % 3])); };
    const auto is_largest = [&](int k) { return size(k) > size(k + 1) && size(k) > size(k + 2); };
    Vec3<Real> hint{{Real(1), Real(1), Real(1)}};
    hint[(is_largest(1) ? 1 : 0) + (is_largest(2) ? 2 : 0)] = 0;
    normal = cross(first, hint);
    if constexpr (is_bounded<Real>) {
      // A kernel's rounding may leave it a normal in any direction.
      if (length(cross(a, b)).error() > model_guard) normal = normal * Bounded(1, 2);
    }
  }
  return {first, unit(cross(unit(normal), first))};
}

// In the geom's frame.
template <class Real>
std::optional<Wrap<Vec3<Real>, Real>> wrap_around(const StepModel& m, bool sphere, const Real& radius,
                                                  const Vec3<Real>& a, const Vec3<Real>& b,
                                                  const std::optional<Vec3<Real>>& side) {
  using V = Vec3<Real>;
  using P = Vec2<Real>;
  const std::array<V, 2> axes = sphere ? plane_through(a, b) : std::array{V{{Real(1)}}, V{{Real(0), Real(1)}}};
  const auto flat = [&](const V& v) { return sphere ? P{{dot(v, axes[0]), dot(v, axes[1])}} : P{{v[0], v[1]}}; };
  const CircleWrap<Real> circle(m, {flat(a), flat(b)}, radius);
  const bool inside = side && is_less(length(*side), radius, "a side site against the surface of a geom");
  const auto found = inside ? circle.inside() : circle.outside(side ? std::optional(unit(flat(*side))) : std::nullopt);
  if (!found) return std::nullopt;
  const auto& [on, off, arc] = *found;
  if (sphere) return {{axes[0] * on[0] + axes[1] * on[1], axes[0] * off[0] + axes[1] * off[1], arc}};

  // Unrolled, the path is a straight line, so it climbs the cylinder evenly.
  const Real before = length(flat(a) - on);
  const Real slope = (b[2] - a[2]) / (before + arc + length(flat(b) - off));
  const Real low = a[2] + slope * before;
  const Real high = a[2] + slope * (before + arc);
  return {{V{{on[0], on[1], low}}, V{{off[0], off[1], high}}, length(P{{arc, Real(high - low)}})}};
}

}  // namespace truestep::reference
