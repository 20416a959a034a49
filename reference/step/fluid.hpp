// MuJoCo's two models of a fluid. Each takes the velocity against the wind in the frame of a body's inertia or of a
// geom, and gives a torque and a force in that frame, and their change with the velocity.
#pragma once

#include "reference/step/points.hpp"

namespace truestep::reference {

// A body as the box that has its inertia. Each of the six components has a drag that is linear and one that is
// quadratic.
template <class Real>
class BoxInFluid {
  using V = Vec3<Real>;

 public:
  BoxInFluid(const StepModel& m, int body, const Spatial<Real>& velocity) : v_(velocity) {
    const V I = V::load(m.body_inertia, body);
    V box;
    for (int k = 0; k < 3; ++k) {
      const Real spread = larger(Real(I[(k + 1) % 3] + I[(k + 2) % 3] - I[k]), inexact<Real>(model_guard));
      box[k] = root(Real(spread / Real(m.body_mass[body]) * Real(6)));
    }
    const Real diameter = (box[0] + box[1] + box[2]) / Real(3);
    const Real stokes = rounded_pi<Real>() * diameter * Real(std::max(*m.opt_viscosity, 0.0));
    const Real density = std::max(*m.opt_density, 0.0);
    for (int k = 0; k < 3; ++k) {
      const Real& b = box[(k + 1) % 3];
      const Real& c = box[(k + 2) % 3];
      viscous_.angular[k] = stokes * diameter * diameter;
      viscous_.linear[k] = Real(3) * stokes;
      quadratic_.angular[k] = density * box[k] * (b * b * b * b + c * c * c * c) * magnitude(v_.angular[k]) / Real(64);
      quadratic_.linear[k] = density * b * c * magnitude(v_.linear[k]) / Real(2);
    }
  }

  [[nodiscard]] Spatial<Real> wrench() const { return against(viscous_ + quadratic_, v_); }
  [[nodiscard]] Spatial<Real> change(const Spatial<Real>& dv) const {
    return against(viscous_ + quadratic_ * Real(2), dv);
  }

 private:
  static Spatial<Real> against(const Spatial<Real>& drag, const Spatial<Real>& v) {
    return {-scaled(drag.angular, v.angular), -scaled(drag.linear, v.linear)};
  }

  Spatial<Real> v_, viscous_, quadratic_;
};

// A geom as an ellipsoid, with added mass, the lifts of Magnus and of Kutta, and drag.
//
// With the semi-axes s in units of the largest, R, let c = (s₁s₂, s₂s₀, s₀s₁)². Along the direction d the ellipsoid
// shows the area πR²√(Q/N), where N = Σ cₖdₖ² and Q = Σ cₖ²dₖ². Both N and Q/N are means of the cₖ.
template <class Real>
class EllipsoidInFluid {
  using V = Vec3<Real>;

 public:
  EllipsoidInFluid(const StepModel& model, int geom, const Spatial<Real>& velocity)
      : m(model), p_(m.geom_fluid + 12 * geom), w_(velocity.angular), v_(velocity.linear) {
    const V size = semi_axes(geom);
    R_ = larger(size[0], larger(size[1], size[2]));
    const Real middle = size[0] + size[1] + size[2] - R_ - smaller(size[0], smaller(size[1], size[2]));
    const V s = size * Real(Real(1) / R_);
    for (int k = 0; k < 3; ++k) {
      c_[k] = square(s[(k + 1) % 3] * s[(k + 2) % 3]);
      const Real moment = s[k] * square(square(larger(s[(k + 1) % 3], s[(k + 2) % 3])));
      spin_drag_[k] = Real(p_[angular]) * moment + Real(p_[slender]) * (middle / R_ - moment);
    }
    const Real least = smaller(c_[0], smaller(c_[1], c_[2]));
    const Real most = larger(c_[0], larger(c_[1], c_[2]));
    N_ = known_within(dot(scaled(c_, d_), d_), least, most);
    mean_ = known_within(Real(dot(scaled(c_, d_), scaled(c_, d_)) / N_), least, most);
    inverse_N_ = known_within(Real(Real(1) / N_), Real(Real(1) / most), Real(Real(1) / least));
    inverse_mean_ = known_within(Real(Real(1) / mean_), Real(Real(1) / most), Real(Real(1) / least));
    area_ = pi_ * R_ * R_ * root(mean_);
    guarded_area_ = follows(m, rule::scale_free_fluid) ? area_ : Real(area_ * root(share(numerator())));
    pressure_ = density_ * (guarded_area_ * Real(p_[blunt]) + Real(p_[slender]) * (pi_ * R_ * middle - guarded_area_));
    const Real diameter = Real(2) * (size[0] + size[1] + size[2]) / Real(3);
    stokes_ = Real(3) * pi_ * diameter * Real(*m.opt_viscosity);
    spin_stokes_ = pi_ * diameter * diameter * diameter * Real(*m.opt_viscosity);
    spin_unit_ = Real(8) * pi_ * square(square(R_)) * R_ / Real(15);
    magnus_ = Real(p_[magnus]) * density_ * Real(4) * pi_ * size[0] * size[1] * size[2] / Real(3);
  }

  [[nodiscard]] Spatial<Real> wrench() const {
    const V torque = cross(added(mass, v_), v_) + cross(added(inertia, w_), w_) -
                     w_ * Real(spin_stokes_ + density_ * spin_unit_ * length(scaled(spin_drag_, w_)));
    const Real lift =
        Real(p_[kutta]) * density_ * guarded_area_ * inverse_mean_ * speed_ * speed_ * share(speed_ * denominator());
    const V force = cross(added(mass, v_), w_) + cross(w_, v_) * magnus_ + cross(cross(scaled(c_, d_), d_), d_) * lift -
                    v_ * Real(stokes_ + pressure_ * speed_);
    return Spatial<Real>{torque, force} * Real(p_[strength]);
  }

  // MuJoCo leaves the geom's strength out of this.
  [[nodiscard]] Spatial<Real> change(const Spatial<Real>& by) const {
    const auto& [dw, dv] = by;
    const V moment = scaled(spin_drag_, w_);
    const Real spin = density_ * spin_unit_ * share(spin_unit_ * length(moment));
    const V torque = cross(added(mass, dv), v_) + cross(added(mass, v_), dv) + cross(added(inertia, dw), w_) +
                     cross(added(inertia, w_), dw) - dw * Real(spin_stokes_ + spin * length(moment)) -
                     w_ * Real(spin * dot(scaled(spin_drag_, unit(moment)), dw));
    const V force = cross(added(mass, dv), w_) + cross(added(mass, v_), dw) +
                    (cross(dw, v_) + cross(w_, dv)) * magnus_ + change_of_drag(dv) + change_of_lift(dv);
    return {torque, force};
  }

 private:
  // The columns of geom_fluid. The last two have three each.
  enum { strength, blunt, slender, angular, kutta, magnus, mass, inertia = 9 };

  static Real square(const Real& x) { return x * x; }

  [[nodiscard]] V semi_axes(int geom) const {
    const V size = V::load(m.geom_size, geom);
    if (m.geom_type[geom] == shape::sphere) return {{size[0], size[0], size[0]}};
    if (m.geom_type[geom] == shape::capsule) return {{size[0], size[0], Real(size[0] + size[1])}};
    return m.geom_type[geom] == shape::cylinder ? V{{size[0], size[0], size[1]}} : size;
  }

  [[nodiscard]] V added(int column, const V& velocity) const {
    return scaled(V::load(p_ + column), velocity) * density_;
  }

  // Without rule::scale_free_fluid no divisor is less than the guard. This is what that leaves of a quotient.
  [[nodiscard]] Real share(const Real& divisor) const {
    if (follows(m, rule::scale_free_fluid)) return 1;
    return known_within(smaller(Real(divisor / inexact<Real>(model_guard)), Real(1)), Real(0), Real(1));
  }
  // N and Q in the model's units, with the velocity in place of d.
  [[nodiscard]] Real numerator() const { return square(R_ * R_ * speed_) * N_; }
  [[nodiscard]] Real denominator() const { return numerator() * square(R_ * R_) * mean_; }

  [[nodiscard]] V change_of_drag(const V& dv) const {
    const V a = c_ * inverse_N_;
    V of_area;
    for (int k = 0; k < 3; ++k) of_area[k] = a[k] * d_[k] * (c_[k] * inverse_mean_ - Real(1));
    const Real widening = density_ * (Real(p_[blunt]) - Real(p_[slender])) * area_ * dot(of_area, dv) *
                          share(numerator() * root(Real(numerator() * denominator())));
    return -(dv * Real(stokes_ + pressure_ * speed_) + d_ * Real(speed_ * (pressure_ * dot(d_, dv) + widening)));
  }

  [[nodiscard]] V change_of_lift(const V& dv) const {
    const V a = c_ * inverse_N_;
    const V along = scaled(d_, dv);
    Real inner = 0;
    for (int k = 0; k < 3; ++k)
      inner += along[k] * (a[k] * c_[k] * inverse_mean_ * share(denominator()) - a[k] + share(speed_ * speed_));
    V change;
    for (int k = 0; k < 3; ++k) {
      const Real excess = a[k] - Real(1);
      change[k] = d_[k] * (Real(2) * (dot(a, along) - a[k] * dot(d_, dv)) + excess * inner) - excess * dv[k];
    }
    return change * Real(Real(p_[kutta]) * density_ * speed_ * area_ * N_ * inverse_mean_ *
                         share(speed_ * root(Real(numerator() * denominator()))));
  }

  const StepModel& m;
  const double* p_;
  V w_, v_;
  V d_ = unit(v_);
  Real speed_ = length(v_), density_ = *m.opt_density, pi_ = rounded_pi<Real>();
  V c_, spin_drag_;
  Real R_, N_, mean_, inverse_N_, inverse_mean_, area_, guarded_area_, pressure_, stokes_, spin_stokes_, spin_unit_,
      magnus_;
};

// Calls visit(body, point, frame, model) for each box and ellipsoid. A body that has ellipsoids has no box.
template <class Real, class Visit>
void for_each_in_fluid(const StepModel& m, StepData<Real>& data, const Visit& visit) {
  if (m.nfluid == 0) return;
  const auto is_moved = [&](int body) { return m.body_mass[body] >= model_guard && last_dof(m, body) >= 0; };
  const auto velocity = [&](int body, const Vec3<Real>& point, const Mat3<Real>& X) {
    const Spatial<Real> v = data.input("cvel").spatial(body);
    return Spatial<Real>{to_local(X, v.angular),
                         to_local(X, v.at(arm_to(m, data, body, point)) - Vec3<Real>::load(m.opt_wind))};
  };
  std::vector<bool> has_ellipsoids(m.nbody);
  for (int geom = 0; geom < m.nfluidgeom; ++geom) {
    const int body = m.geom_bodyid[geom];
    if (!(m.geom_fluid[12 * geom] > 0) || !is_moved(body)) continue;
    has_ellipsoids[body] = true;
    const Vec3<Real> point = data.input("geom_xpos").vector(geom);
    const Mat3<Real> X = data.input("geom_xmat").template tuple<9>(geom);
    visit(body, point, X, EllipsoidInFluid<Real>(m, geom, velocity(body, point, X)));
  }
  for (int body = 0; body < m.nbody; ++body) {
    if (has_ellipsoids[body] || !is_moved(body)) continue;
    const Vec3<Real> point = data.input("xipos").vector(body);
    const Mat3<Real> X = data.input("ximat").template tuple<9>(body);
    visit(body, point, X, BoxInFluid<Real>(m, body, velocity(body, point, X)));
  }
}

}  // namespace truestep::reference
