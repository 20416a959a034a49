// The hulls of a model's meshes, in the form that the kernels search. The host makes these tables once.
#pragma once

#include <array>

#include "gpu/collision/support_map.hpp"
#include "gpu/common/model.hpp"

namespace truestep::gpu::collision {

inline constexpr int cluster_size = 16;
// Triangles within this angle of each other make one face.
inline constexpr float flat_angle = 5e-4F;

// Vertices and faces are numbered across all hulls. An array NAME_start has one more entry than its things.
struct Hulls {
  const std::int32_t* cluster_start;           // of each mesh
  const float* spheres;                        // the centre and the radius of each cluster
  const float* vertices;                       // `cluster_size` for each cluster, the last of which may be repeated
  const std::int32_t* link_start;              // of each vertex
  const std::int32_t* links;                   // a neighbour of the vertex, and a face at the vertex or −1
  const float* normals;                        // of each face
  const std::int32_t *corner_start, *corners;  // counter-clockwise from outside
  const std::int32_t* plane_start;
  const float* planes;  // the normal and the offset of each triangle of a face
  SupportMap supports;
};

// With Call::prepared.
struct HullTables {
  explicit HullTables(Call& call);

  Hulls device;
};

}  // namespace truestep::gpu::collision
