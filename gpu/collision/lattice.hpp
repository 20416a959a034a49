// Points of the Minkowski difference, rounded to integers. Every decision about them is then exact, so a simplex or a
// polytope stays convex however flat, thin or symmetric the shapes are.
#pragma once

#include "gpu/common/geometry.hpp"

namespace truestep::gpu::collision {

__extension__ using Int128 = __int128;

template <class Integer>
struct Exact3 {
  Integer x, y, z;

  SIMT_DEVICE Exact3 operator-(const Exact3& b) const { return {x - b.x, y - b.y, z - b.z}; }
  [[nodiscard]] SIMT_DEVICE Vec3 rounded() const {
    return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
  }
};

// A point has up to 28 bits and a difference 29. So a cross product has 59, and a product of two of those 120.
using Node = Exact3<std::int32_t>;
using Area = Exact3<std::int64_t>;

SIMT_DEVICE Area cross(const Node& a, const Node& b) {
  const auto minor = [](std::int64_t p, std::int64_t q, std::int64_t r, std::int64_t s) { return p * q - r * s; };
  return {minor(a.y, b.z, a.z, b.y), minor(a.z, b.x, a.x, b.z), minor(a.x, b.y, a.y, b.x)};
}

template <class A, class B>
SIMT_DEVICE Int128 dot(const Exact3<A>& a, const Exact3<B>& b) {
  return Int128{a.x} * b.x + Int128{a.y} * b.y + Int128{a.z} * b.z;
}

SIMT_DEVICE Area normal_of(const Node& a, const Node& b, const Node& c) { return cross(b - a, c - a); }

// Of a number that is not negative, times 2⁻⁶².
SIMT_DEVICE float scaled_down(Int128 value) {
  const auto low = static_cast<std::int64_t>(value & ((Int128{1} << 62) - 1));
  return multiply_add(static_cast<float>(low), 0x1p-62F, static_cast<float>(static_cast<std::int64_t>(value >> 62)));
}

// Each entry is rounded once, so the direction is right to a few roundings even for a sliver.
SIMT_DEVICE Vec3 direction_of(const Area& area) { return unit(area.rounded() * 0x1p-30F); }

class Lattice {
 public:
  // No point is further than `span` from the origin.
  SIMT_DEVICE explicit Lattice(float span) : scale_(0x1p26F / span) {}

  // The points are 4 apart and the origin lies between them, so that no symmetry puts it on an edge.
  [[nodiscard]] SIMT_DEVICE Node node_at(const Vec3& point) const {
    return {4 * whole(point.x) + 1, 4 * whole(point.y) + 2, 4 * whole(point.z) + 3};
  }
  [[nodiscard]] SIMT_DEVICE float in_steps(float length) const { return 4 * scale_ * length; }

 private:
  [[nodiscard]] SIMT_DEVICE std::int32_t whole(float x) const {
    constexpr float most = 0x1p26F - 4;
    const float scaled = clamped(x * scale_, -most, most);
    return is_finite(scaled) ? static_cast<std::int32_t>(scaled) : 0;
  }

  float scale_;
};

}  // namespace truestep::gpu::collision
