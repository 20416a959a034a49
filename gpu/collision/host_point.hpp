// A point in double, for the tables that the host makes of a hull.
#pragma once

#include <array>
#include <cmath>

namespace truestep::gpu::collision {

struct HostPoint {
  double x = 0, y = 0, z = 0;

  double operator[](int k) const { return std::array{x, y, z}[k]; }
  HostPoint operator-(const HostPoint& b) const { return {x - b.x, y - b.y, z - b.z}; }
  HostPoint operator+(const HostPoint& b) const { return {x + b.x, y + b.y, z + b.z}; }
  HostPoint operator*(double s) const { return {x * s, y * s, z * s}; }
  [[nodiscard]] double dot(const HostPoint& b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] double length() const { return std::sqrt(dot(*this)); }
  [[nodiscard]] HostPoint cross(const HostPoint& b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
};

}  // namespace truestep::gpu::collision
