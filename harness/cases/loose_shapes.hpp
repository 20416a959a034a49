// Pairs of shapes that belong to no model, as the inputs of `collision` take them.
#pragma once

#include <array>

#include "harness/core/array.hpp"

namespace truestep {

struct LooseShape {
  int type;
  std::array<double, 4> size;         // as geom_size, or as hfield_size
  std::vector<double> values{};       // a hull's vertices, or a field's heights row by row
  std::vector<std::int32_t> faces{};  // of a hull
  int columns = 0;                    // of a field
};

struct LoosePair {
  std::array<LooseShape, 2> shapes;
  double margin = 0;
};

// In float32, without a sample axis. Pair k is an explicit pair of the geoms 2k and 2k + 1, with MuJoCo's default
// parameters, and no other geoms collide.
Arrays model_of_loose_pairs(const std::vector<LoosePair>& pairs);

}  // namespace truestep
