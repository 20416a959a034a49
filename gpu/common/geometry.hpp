// Vectors, quaternions, frames and spatial vectors in float32, and their way to and from memory.
#pragma once

#include "gpu/common/elementary.hpp"
#include "gpu/module/views.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu {

inline constexpr auto guard = static_cast<float>(model_guard);

struct Vec3 {
  float x, y, z;

  // By comparisons, so that a vector stays in registers.
  SIMT_DEVICE float operator[](int k) const {
    if (k == 0) return x;
    return k == 1 ? y : z;
  }
  SIMT_DEVICE Vec3 operator-() const { return {-x, -y, -z}; }
  SIMT_DEVICE Vec3 operator+(const Vec3& b) const { return {x + b.x, y + b.y, z + b.z}; }
  SIMT_DEVICE Vec3 operator-(const Vec3& b) const { return {x - b.x, y - b.y, z - b.z}; }
  SIMT_DEVICE Vec3 operator*(float s) const { return {x * s, y * s, z * s}; }

  // This + b·s.
  [[nodiscard]] SIMT_DEVICE Vec3 plus(const Vec3& b, float s) const {
    return {multiply_add(b.x, s, x), multiply_add(b.y, s, y), multiply_add(b.z, s, z)};
  }
  [[nodiscard]] SIMT_DEVICE Vec3 with(int k, float value) const {
    return {k == 0 ? value : x, k == 1 ? value : y, k == 2 ? value : z};
  }
};

SIMT_DEVICE float dot(const Vec3& a, const Vec3& b) {
  return multiply_add(a.z, b.z, multiply_add(a.y, b.y, a.x * b.x));
}
SIMT_DEVICE float length(const Vec3& a) { return simt::sqrt(dot(a, a)); }
SIMT_DEVICE Vec3 magnitudes(const Vec3& a) { return {magnitude(a.x), magnitude(a.y), magnitude(a.z)}; }

SIMT_DEVICE Vec3 cross(const Vec3& a, const Vec3& b) {
  return {multiply_add(a.y, b.z, -a.z * b.y), multiply_add(a.z, b.x, -a.x * b.z), multiply_add(a.x, b.y, -a.y * b.x)};
}

SIMT_DEVICE Vec3 unit(const Vec3& a) {
  const float size = length(a);
  return size < guard ? Vec3{1, 0, 0} : a * (1 / size);
}

// The first of the largest.
SIMT_DEVICE int largest(const Vec3& a) {
  const int best = a.y > a.x ? 1 : 0;
  return a.z > a[best] ? 2 : best;
}

// A rotation matrix, by its columns.
struct Axes {
  Vec3 x, y, z;

  SIMT_DEVICE Vec3 operator[](int k) const {
    return {Vec3{x.x, y.x, z.x}[k], Vec3{x.y, y.y, z.y}[k], Vec3{x.z, y.z, z.z}[k]};
  }
  [[nodiscard]] SIMT_DEVICE Vec3 to_world(const Vec3& v) const { return (x * v.x).plus(y, v.y).plus(z, v.z); }
  [[nodiscard]] SIMT_DEVICE Vec3 to_local(const Vec3& v) const { return {dot(x, v), dot(y, v), dot(z, v)}; }
};

struct Quat {
  float w;
  Vec3 v;

  SIMT_DEVICE Quat operator*(const Quat& b) const {
    return {multiply_add(w, b.w, -dot(v, b.v)), cross(v, b.v).plus(b.v, w).plus(v, b.w)};
  }
  [[nodiscard]] SIMT_DEVICE Quat conjugate() const { return {w, -v}; }

  [[nodiscard]] SIMT_DEVICE Vec3 rotate(const Vec3& a) const {
    const Vec3 turn = cross(v, a) * 2;
    return a.plus(turn, w) + cross(v, turn);
  }

  [[nodiscard]] SIMT_DEVICE Axes axes() const {
    const Vec3 u = v * 2;
    const float level = multiply_add(w, w, -dot(v, v));
    const Vec3 skew = u * w;
    return {Vec3{level, skew.z, -skew.y}.plus(u, v.x), Vec3{-skew.z, level, skew.x}.plus(u, v.y),
            Vec3{skew.y, -skew.x, level}.plus(u, v.z)};
  }

  // The rotation vector, of at most half a turn.
  [[nodiscard]] SIMT_DEVICE Vec3 logarithm() const {
    return unit(w < 0 ? -v : v) * (2 * first_quadrant_atan2(length(v), magnitude(w)));
  }
};

SIMT_DEVICE Quat unit(const Quat& q) {
  const float size = simt::sqrt(multiply_add(q.w, q.w, dot(q.v, q.v)));
  if (size < guard) return {1, {}};
  const float scale = 1 / size;
  return {q.w * scale, q.v * scale};
}

SIMT_DEVICE Quat rotation(const Vec3& axis, float angle) {
  const Circle half = on_circle(angle / 2);
  return {half.cosine, axis * half.sine};
}

struct Pose {
  Vec3 p;
  Quat r;

  [[nodiscard]] SIMT_DEVICE Pose then(const Vec3& offset, const Quat& turn) const {
    return {p + r.rotate(offset), r * turn};
  }
};

struct Spatial {
  Vec3 angular, linear;

  SIMT_DEVICE Spatial operator+(const Spatial& b) const { return {angular + b.angular, linear + b.linear}; }
  [[nodiscard]] SIMT_DEVICE Spatial plus(const Spatial& b, float s) const {
    return {angular.plus(b.angular, s), linear.plus(b.linear, s)};
  }
  // The linear part, about a point at this offset.
  [[nodiscard]] SIMT_DEVICE Vec3 at(const Vec3& offset) const { return linear + cross(angular, offset); }
  [[nodiscard]] SIMT_DEVICE Spatial cross_motion(const Spatial& m) const {
    return {cross(angular, m.angular), cross(angular, m.linear) + cross(linear, m.angular)};
  }
  [[nodiscard]] SIMT_DEVICE Spatial cross_force(const Spatial& f) const {
    return {cross(angular, f.angular) + cross(linear, f.linear), cross(angular, f.linear)};
  }
};

SIMT_DEVICE float dot(const Spatial& a, const Spatial& b) {
  return dot(a.angular, b.angular) + dot(a.linear, b.linear);
}

struct Inertia {
  Vec3 diagonal, products, moment;  // the products are xy, xz and yz
  float mass;

  SIMT_DEVICE Inertia operator+(const Inertia& b) const {
    return {diagonal + b.diagonal, products + b.products, moment + b.moment, mass + b.mass};
  }
  SIMT_DEVICE Spatial operator*(const Spatial& v) const {
    const Axes I{{diagonal.x, products.x, products.y},
                 {products.x, diagonal.y, products.z},
                 {products.y, products.z, diagonal.z}};
    return {I.to_world(v.angular) + cross(moment, v.linear), cross(v.angular, moment).plus(v.linear, mass)};
  }
};

// `From` is a pointer or a Vector, and `first` counts its entries.
template <class From>
SIMT_DEVICE Vec3 load_vec3(const From& from, int first = 0) {
  return {from[first], from[first + 1], from[first + 2]};
}

template <class From>
SIMT_DEVICE Quat load_quat(const From& from, int first = 0) {
  return {from[first], load_vec3(from, first + 1)};
}

template <class From>
SIMT_DEVICE Spatial load_spatial(const From& from) {
  return {load_vec3(from), load_vec3(from, 3)};
}

template <class From>
SIMT_DEVICE Inertia load_inertia(const From& from) {
  return {load_vec3(from), load_vec3(from, 3), load_vec3(from, 6), from[9]};
}

template <class From>
SIMT_DEVICE Axes load_axes(const From& from) {
  return {{from[0], from[3], from[6]}, {from[1], from[4], from[7]}, {from[2], from[5], from[8]}};
}

SIMT_DEVICE void store(const Vector<float>& to, const Vec3& a) {
  to[0] = a.x;
  to[1] = a.y;
  to[2] = a.z;
}

SIMT_DEVICE void store(const Vector<float>& to, const Quat& q) {
  to[0] = q.w;
  store(to.from(1), q.v);
}

SIMT_DEVICE void store(const Vector<float>& to, const Spatial& s) {
  store(to, s.angular);
  store(to.from(3), s.linear);
}

SIMT_DEVICE void store(const Vector<float>& to, const Inertia& I) {
  store(to, Spatial{I.diagonal, I.products});
  store(to.from(6), I.moment);
  to[9] = I.mass;
}

SIMT_DEVICE void store(const Vector<float>& to, const Axes& X) {
  store({to.data, 3 * to.stride}, X.x);
  store({&to[1], 3 * to.stride}, X.y);
  store({&to[2], 3 * to.stride}, X.z);
}

}  // namespace truestep::gpu
