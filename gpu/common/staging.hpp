// A tree's entries of M or of its factor, in shared memory.
#pragma once

#include <algorithm>

#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu {

// The room that the largest tree needs, in floats. It is 0 if that would leave too few warps on a multiprocessor.
inline int room_for_a_tree(const Forest& forest) {
  int most = 0;
  for (int tree = 0; tree < forest.trees; ++tree) most = std::max(most, forest.entries(tree));
  return most <= 4096 ? most : 0;
}

// By a warp, with several loads in flight.
template <class From>
SIMT_DEVICE void copy_by_warp(const Vector<From>& from, const Vector<float>& to, int count) {
  constexpr int batch = 4;
  for (int first = simt::Warp::lane(); first < count; first += 32 * batch) {
    float values[batch];
    SIMT_UNROLL
    for (int k = 0; k < batch; ++k) values[k] = first + 32 * k < count ? from[first + 32 * k] : 0;
    SIMT_UNROLL
    for (int k = 0; k < batch; ++k) {
      if (first + 32 * k < count) to[first + 32 * k] = values[k];
    }
  }
}

}  // namespace truestep::gpu
