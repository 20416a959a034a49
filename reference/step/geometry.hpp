// Vectors, quaternions (w, x, y, z), row-major rotation matrices and spatial vectors (angular; linear).
#pragma once

#include <array>

#include "reference/step/bounded.hpp"
#include "truestep/contract.hpp"

namespace truestep::reference {

template <class Real, int N>
struct Tuple {
  std::array<Real, N> at{};

  Real& operator[](int i) { return at[i]; }
  const Real& operator[](int i) const { return at[i]; }

  // Entry `index` of an array of such tuples.
  template <class Stored>
  static Tuple load(const Stored* values, int index = 0) {
    Tuple loaded;
    for (int i = 0; i < N; ++i) loaded[i] = Real(values[N * index + i]);
    return loaded;
  }

  Tuple& operator+=(const Tuple& other) {
    for (int i = 0; i < N; ++i) at[i] += other[i];
    return *this;
  }

  friend Tuple operator*(Tuple a, const Real& scale) {
    for (Real& entry : a.at) entry = entry * scale;
    return a;
  }

  friend Tuple operator-(Tuple a) {
    for (Real& entry : a.at) entry = -entry;
    return a;
  }

  friend Tuple operator+(Tuple a, const Tuple& b) { return a += b; }
  friend Tuple operator-(Tuple a, const Tuple& b) { return a += -b; }

  friend Real dot(const Tuple& a, const Tuple& b) {
    Real sum = 0;
    for (int i = 0; i < N; ++i) sum += a[i] * b[i];
    return sum;
  }

  friend Real length(const Tuple& a) { return root(dot(a, a)); }
};

template <class Real>
using Vec2 = Tuple<Real, 2>;
template <class Real>
using Vec3 = Tuple<Real, 3>;
template <class Real>
using Quat = Tuple<Real, 4>;
template <class Real>
using Mat3 = Tuple<Real, 9>;

// Gives every entry the largest error of any, because another formula may round in another direction.
template <class Real, int N>
Tuple<Real, N> isotropic(Tuple<Real, N> x) {
  if constexpr (is_bounded<Real>) {
    double most = 0;
    for (const Bounded& entry : x.at) most = std::max(most, entry.error());
    for (Bounded& entry : x.at) entry = {entry.value(), most};
  }
  return x;
}

// The first axis if x is shorter than the model's guard.
template <class Real, int N>
Tuple<Real, N> unit(const Tuple<Real, N>& x) {
  const Real size = length(x);
  Tuple<Real, N> direction{{Real(1)}};
  if (static_cast<double>(size) >= model_guard) direction = x * (Real(1) / size);
  if constexpr (is_bounded<Real>) {
    // The errors of x and of its length are not independent: together they only turn it.
    double squares = 0;
    for (const Bounded& entry : x.at) squares += entry.error() * entry.error();
    const double shift = std::sqrt(squares);
    const double turn = shift == 0 ? 0 : std::min(2.0, shift / std::max(size.value() - shift, 0.0));
    for (Bounded& entry : direction.at) entry = Bounded::rounded(entry.value(), turn, 3);
  }
  return direction;
}

template <class Real>
Vec3<Real> cross(const Vec3<Real>& a, const Vec3<Real>& b) {
  return {{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]}};
}

// Entry by entry.
template <class Real>
Vec3<Real> scaled(const Vec3<Real>& a, const Vec3<Real>& b) {
  return {{a[0] * b[0], a[1] * b[1], a[2] * b[2]}};
}

template <class Real>
Vec3<Real> axis_of(const Mat3<Real>& X, int k) {
  return {{X[k], X[3 + k], X[6 + k]}};
}

template <class Real>
Vec3<Real> to_world(const Mat3<Real>& X, const Vec3<Real>& v) {
  return isotropic(axis_of(X, 0) * v[0] + axis_of(X, 1) * v[1] + axis_of(X, 2) * v[2]);
}

template <class Real>
Vec3<Real> to_local(const Mat3<Real>& X, const Vec3<Real>& v) {
  return isotropic(Vec3<Real>{{dot(axis_of(X, 0), v), dot(axis_of(X, 1), v), dot(axis_of(X, 2), v)}});
}

template <class Real>
Vec3<Real> vector_part(const Quat<Real>& q) {
  return {{q[1], q[2], q[3]}};
}

template <class Real>
Quat<Real> quaternion(const Real& w, const Vec3<Real>& v) {
  return {{w, v[0], v[1], v[2]}};
}

template <class Real>
Quat<Real> conjugate(const Quat<Real>& q) {
  return quaternion(q[0], -vector_part(q));
}

template <class Real>
Quat<Real> product(const Quat<Real>& a, const Quat<Real>& b) {
  const Vec3<Real> u = vector_part(a);
  const Vec3<Real> v = vector_part(b);
  return quaternion<Real>(a[0] * b[0] - dot(u, v), v * a[0] + u * b[0] + cross(u, v));
}

template <class Real>
Mat3<Real> matrix_of(const Quat<Real>& q) {
  const auto& [w, x, y, z] = q.at;
  const auto twice = [](const Real& value) { return Real(2) * value; };
  return isotropic(Mat3<Real>{{w * w + x * x - y * y - z * z, twice(x * y - w * z), twice(x * z + w * y),
                               twice(x * y + w * z), w * w - x * x + y * y - z * z, twice(y * z - w * x),
                               twice(x * z - w * y), twice(y * z + w * x), w * w - x * x - y * y + z * z}});
}

template <class Real>
Vec3<Real> rotated(const Quat<Real>& q, const Vec3<Real>& v) {
  return to_world(matrix_of(q), v);
}

template <class Real>
Quat<Real> rotation(const Vec3<Real>& axis, const Real& angle) {
  const auto [cosine, sine] = cosine_and_sine(Real(angle / Real(2)));
  return quaternion(cosine, axis * sine);
}

// After it has spun for a time about an axis of its own frame.
template <class Real>
Quat<Real> turned(const Quat<Real>& q, const Vec3<Real>& spin, const Real& time) {
  return product(unit(q), rotation(unit(spin), Real(time * length(spin))));
}

// The rotation vector, of at most half a turn.
template <class Real>
Vec3<Real> logarithm(const Quat<Real>& q) {
  const Vec3<Real> v = is_less(q[0], Real(0), "a rotation against half a turn") ? -vector_part(q) : vector_part(q);
  return isotropic(unit(v) * (Real(2) * first_quadrant_atan2(length(v), magnitude(q[0]))));
}

// The target, moved by whole periods to lie nearest to `now`.
template <class Real>
Real wrapped(const Real& target, const Real& now, const Real& period, const char* subject) {
  const Real turns = (target - now) / period;
  const double whole = std::floor(static_cast<double>(turns));
  return target - period * Real(is_less(turns, Real(whole + 0.5), subject) ? whole : whole + 1);
}

template <class Real>
struct Spatial {
  Vec3<Real> angular, linear;

  friend Spatial operator+(const Spatial& a, const Spatial& b) { return {a.angular + b.angular, a.linear + b.linear}; }
  friend Spatial operator*(const Spatial& a, const Real& scale) { return {a.angular * scale, a.linear * scale}; }
  friend Real dot(const Spatial& a, const Spatial& b) { return dot(a.angular, b.angular) + dot(a.linear, b.linear); }

  // The linear part, about a point at this offset.
  [[nodiscard]] Vec3<Real> at(const Vec3<Real>& offset) const { return linear + cross(angular, offset); }
  [[nodiscard]] Spatial cross_motion(const Spatial& m) const {
    return {cross(angular, m.angular), cross(angular, m.linear) + cross(linear, m.angular)};
  }
  [[nodiscard]] Spatial cross_force(const Spatial& f) const {
    return {cross(angular, f.angular) + cross(linear, f.linear), cross(angular, f.linear)};
  }
};

// (Ixx, Iyy, Izz, Ixy, Ixz, Iyz, m·d, m).
template <class Real>
using Inertia = Tuple<Real, 10>;

template <class Real>
Spatial<Real> momentum(const Inertia<Real>& I, const Spatial<Real>& v) {
  const Mat3<Real> about_point{{I[0], I[3], I[4], I[3], I[1], I[5], I[4], I[5], I[2]}};
  const Vec3<Real> moment{{I[6], I[7], I[8]}};
  return {to_world(about_point, v.angular) + cross(moment, v.linear), v.linear * I[9] - cross(moment, v.angular)};
}

}  // namespace truestep::reference
