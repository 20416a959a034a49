// The pairs of geoms that pass the model's filters, with what their contacts have in common. The host lists them once.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu::collision {

// Where each of a pair's real values starts.
namespace material {
inline constexpr int margin = 0, reported = 1, friction = 2, solref = 7, solreffriction = 9, solimp = 11, size = 16;
}  // namespace material

struct Pairs {
  int count;
  const std::int32_t *first, *second, *dim;
  const float* reach;  // no contact if the centres are further apart, or the second is further above a plane
  const float* materials;
};

// With Call::prepared.
struct PairTables {
  explicit PairTables(Call& call);

  Pairs device;
};

}  // namespace truestep::gpu::collision
