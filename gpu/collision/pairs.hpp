// The pairs of geoms that pass the model's filters, with what their contacts have in common. The host lists them once.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu::collision {

// Where each of a pair's real values starts.
namespace material {
inline constexpr int margin = 0, reported = 1, friction = 2, solref = 7, solreffriction = 9, solimp = 11, size = 16;
}  // namespace material

// Likewise for a geom: the box around it in its own frame, and the radius of the sphere about its frame's origin.
namespace bounds {
inline constexpr int centre = 0, half = 3, extent = 6, size = 7;
}  // namespace bounds

struct Pairs {
  int count;
  const std::int32_t *first, *second, *dim;
  const float* reach;  // no contact if the centres are further apart, or the second is further above a plane
  const float* materials;
  const float* bounds;  // of each geom
};

// With Call::prepared.
struct PairTables {
  explicit PairTables(Call& call);

  Pairs device;
  // On the host: the geoms of each pair, and its margin; and the extent of each geom.
  std::vector<std::int32_t> first, second;
  std::vector<float> margins, extents;
  bool all_primitive = true;
};

}  // namespace truestep::gpu::collision
