// The two models of a fluid. Each takes the velocity against the wind in its own frame, and gives a torque and a force
// in that frame, and their change with the velocity.
#pragma once

#include "gpu/common/points.hpp"

namespace truestep::gpu {

// Entry by entry.
SIMT_DEVICE Vec3 scaled(const Vec3& a, const Vec3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
// For each entry, the next one and the one after that.
SIMT_DEVICE Vec3 next_of(const Vec3& a) { return {a.y, a.z, a.x}; }
SIMT_DEVICE Vec3 last_of(const Vec3& a) { return {a.z, a.x, a.y}; }
SIMT_DEVICE Vec3 squares_of(const Vec3& a) { return scaled(a, a); }

// A body as the box that has its inertia.
class BoxInFluid {
 public:
  SIMT_DEVICE BoxInFluid(const DeviceModel& m, int body, const Spatial& velocity) : v_(velocity) {
    const Vec3 I = load_vec3(m.body_inertia, 3 * body);
    const Vec3 spread = next_of(I) + last_of(I) - I;
    const auto side = [&](float of) { return simt::sqrt(at_least(of, guard) / m.body_mass[body] * 6); };
    const Vec3 box{side(spread.x), side(spread.y), side(spread.z)};
    const float diameter = (box.x + box.y + box.z) / 3;
    const float stokes = pi * diameter * at_least(*m.opt_viscosity, 0);
    turning_ = stokes * diameter * diameter;
    moving_ = 3 * stokes;
    const float density = at_least(*m.opt_density, 0);
    const Vec3 fourth = squares_of(squares_of(box));
    quadratic_ = {scaled(scaled(box, next_of(fourth) + last_of(fourth)), magnitudes(v_.angular)) * (density / 64),
                  scaled(scaled(next_of(box), last_of(box)), magnitudes(v_.linear)) * (density / 2)};
  }

  [[nodiscard]] SIMT_DEVICE Spatial wrench() const { return against(v_, 1); }
  [[nodiscard]] SIMT_DEVICE Spatial change(const Spatial& dv) const { return against(dv, 2); }

 private:
  [[nodiscard]] SIMT_DEVICE Spatial against(const Spatial& v, float times) const {
    return {-(v.angular * turning_).plus(scaled(quadratic_.angular, v.angular), times),
            -(v.linear * moving_).plus(scaled(quadratic_.linear, v.linear), times)};
  }

  Spatial v_, quadratic_;
  float turning_, moving_;
};

// A geom as an ellipsoid. Sizes are in units of its largest semi-axis R, so that nothing underflows on a small one.
// With c = (s₁s₂, s₂s₀, s₀s₁)², it shows the area πR²√(Q/N) along the direction d, where N = Σ cₖdₖ² and Q = Σ cₖ²dₖ².
class EllipsoidInFluid {
 public:
  SIMT_DEVICE EllipsoidInFluid(const DeviceModel& m, int geom, const Spatial& velocity)
      : p_(m.geom_fluid + 12 * geom),
        guarded_(!m.follows(rule::scale_free_fluid)),
        w_(velocity.angular),
        v_(velocity.linear),
        d_(unit(v_)),
        speed_(length(v_)),
        density_(*m.opt_density) {
    const Vec3 size = semi_axes(m, geom);
    const int longest = largest(size);
    const float R = size[longest];
    const float middle = at_least(next_of(size)[longest], last_of(size)[longest]);
    const Vec3 s = size * (1 / R);
    c_ = squares_of(scaled(next_of(s), last_of(s)));
    const Vec3 widest{at_least(s.y, s.z), at_least(s.z, s.x), at_least(s.x, s.y)};
    const Vec3 moments = scaled(s, squares_of(squares_of(widest)));
    spin_drag_ = (moments * p_[angular]).plus(Vec3{1, 1, 1} * (middle / R) - moments, p_[slender]);
    const Vec3 normal = scaled(c_, d_);
    N_ = dot(normal, d_);
    mean_ = dot(normal, normal) / N_;
    const float square = R * R;
    numerator_ = square * speed_ * (square * speed_) * N_;
    denominator_ = numerator_ * (square * square) * mean_;
    area_ = pi * square * simt::sqrt(mean_);
    const float shown = guarded_area();
    pressure_ = density_ * multiply_add(shown, p_[blunt], p_[slender] * (pi * R * middle - shown));
    const float diameter = 2 * (size.x + size.y + size.z) / 3;
    stokes_ = 3 * pi * diameter * *m.opt_viscosity;
    spin_stokes_ = pi * diameter * diameter * diameter * *m.opt_viscosity;
    spin_unit_ = 8 * pi / 15 * square * square * R;
    magnus_ = p_[magnus] * density_ * (4 * pi / 3) * size.x * size.y * size.z;
  }

  [[nodiscard]] SIMT_DEVICE Spatial wrench() const {
    const float spin = multiply_add(density_ * spin_unit_, length(scaled(spin_drag_, w_)), spin_stokes_);
    const Vec3 torque = (cross(added(mass, v_), v_) + cross(added(inertia, w_), w_)).plus(w_, -spin);
    const float lift = p_[kutta] * density_ * guarded_area() / mean_ * speed_ * speed_ * share(speed_ * denominator_);
    const Vec3 force = cross(added(mass, v_), w_)
                           .plus(cross(w_, v_), magnus_)
                           .plus(cross(cross(scaled(c_, d_), d_), d_), lift)
                           .plus(v_, -multiply_add(pressure_, speed_, stokes_));
    return {torque * p_[strength], force * p_[strength]};
  }

  // MuJoCo leaves the geom's strength out of this.
  [[nodiscard]] SIMT_DEVICE Spatial change(const Spatial& by) const {
    const Vec3& dw = by.angular;
    const Vec3& dv = by.linear;
    const Vec3 moment = scaled(spin_drag_, w_);
    const float spin = density_ * spin_unit_ * share(spin_unit_ * length(moment));
    const Vec3 of_added = cross(added(mass, dv), v_) + cross(added(mass, v_), dv) + cross(added(inertia, dw), w_) +
                          cross(added(inertia, w_), dw);
    const Vec3 torque = of_added.plus(dw, -multiply_add(spin, length(moment), spin_stokes_))
                            .plus(w_, -spin * dot(scaled(spin_drag_, unit(moment)), dw));
    const Vec3 force =
        (cross(added(mass, dv), w_) + cross(added(mass, v_), dw)).plus(cross(dw, v_) + cross(w_, dv), magnus_);
    return {torque, force + change_of_drag(dv) + change_of_lift(dv)};
  }

 private:
  // The columns of geom_fluid. The last two have three each.
  enum { strength, blunt, slender, angular, kutta, magnus, mass, inertia = 9 };

  SIMT_DEVICE static Vec3 semi_axes(const DeviceModel& m, int geom) {
    const Vec3 size = load_vec3(m.geom_size, 3 * geom);
    if (m.geom_type[geom] == shape::sphere) return {size.x, size.x, size.x};
    if (m.geom_type[geom] == shape::capsule) return {size.x, size.x, size.x + size.y};
    return m.geom_type[geom] == shape::cylinder ? Vec3{size.x, size.x, size.y} : size;
  }

  [[nodiscard]] SIMT_DEVICE Vec3 added(int column, const Vec3& velocity) const {
    return scaled(load_vec3(p_, column), velocity) * density_;
  }

  // Without rule::scale_free_fluid no divisor is less than the guard. This is what that leaves of a quotient.
  [[nodiscard]] SIMT_DEVICE float share(float divisor) const {
    return guarded_ && divisor < guard ? divisor / guard : 1;
  }
  [[nodiscard]] SIMT_DEVICE float guarded_area() const { return area_ * simt::sqrt(share(numerator_)); }
  [[nodiscard]] SIMT_DEVICE float both_sums() const { return simt::sqrt(numerator_ * denominator_); }

  [[nodiscard]] SIMT_DEVICE Vec3 change_of_drag(const Vec3& dv) const {
    const Vec3 of_area = scaled(scaled(c_, d_), c_ * (1 / mean_) - Vec3{1, 1, 1}) * (1 / N_);
    const float widening =
        density_ * (p_[blunt] - p_[slender]) * area_ * dot(of_area, dv) * share(numerator_ * both_sums());
    return -(dv * multiply_add(pressure_, speed_, stokes_))
                .plus(d_, speed_ * multiply_add(pressure_, dot(d_, dv), widening));
  }

  [[nodiscard]] SIMT_DEVICE Vec3 change_of_lift(const Vec3& dv) const {
    const Vec3 ones{1, 1, 1};
    const Vec3 a = c_ * (1 / N_);
    const Vec3 along = scaled(d_, dv);
    const float inner =
        dot(along, (ones * share(speed_ * speed_) - a).plus(scaled(a, c_), share(denominator_) / mean_));
    const Vec3 turning = (ones * (2 * dot(a, along))).plus(a, -2 * dot(d_, dv)).plus(a - ones, inner);
    return (scaled(d_, turning) - scaled(a - ones, dv)) *
           (p_[kutta] * density_ * speed_ * area_ * N_ / mean_ * share(speed_ * both_sums()));
  }

  const float* p_;
  bool guarded_;
  Vec3 w_, v_, d_;
  float speed_, density_;
  Vec3 c_, spin_drag_;
  // The numerator and the denominator are N and Q in the model's units, with the velocity in place of d.
  float N_, mean_, numerator_, denominator_, area_, pressure_, stokes_, spin_stokes_, spin_unit_, magnus_;
};

// Calls visit(point, frame, model) for one of the model's boxes and ellipsoids.
template <class Problem, class Visit>
SIMT_DEVICE void with_fluid_element(const Problem& p, int w, int element, const Visit& visit) {
  const int body = p.m.fluid_body[element];
  const int geom = p.m.fluid_geom[element];
  const Vec3 point = load_vec3(geom < 0 ? p.xipos[w].row(body) : p.geom_xpos[w].row(geom));
  const Axes X = load_axes(geom < 0 ? p.ximat[w].row(body) : p.geom_xmat[w].row(geom));
  const Spatial v = load_spatial(p.cvel[w].row(body));
  const Vec3 wind = planted(Fault::still_air) ? Vec3{} : load_vec3(p.m.opt_wind);
  const Spatial local{X.to_local(v.angular), X.to_local(v.at(arm_to(p, w, body, point)) - wind)};
  if (geom < 0) {
    visit(point, X, BoxInFluid(p.m, body, local));
  } else {
    visit(point, X, EllipsoidInFluid(p.m, geom, local));
  }
}

}  // namespace truestep::gpu
