// Arrays on their way to and from shared memory.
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

// By a warp, whose lanes store neighbouring entries however short the rows are.
SIMT_DEVICE void copy_rows_by_warp(const float* from, int stride, const Matrix<float>& to, int rows, int columns) {
  // Such a row has work for most lanes by itself, and needs less arithmetic that way.
  if (const int column = simt::Warp::lane(); columns > 16 && columns <= 32) {
    SIMT_UNROLL_4
    for (int row = 0; row < (column < columns ? rows : 0); ++row)
      to.data[row * to.row_stride + column] = from[row * stride + column];
    return;
  }
  const int whole_rows = 32 / columns;
  const int rest = 32 % columns;
  int row = simt::Warp::lane() / columns;
  int column = simt::Warp::lane() % columns;
  SIMT_UNROLL_4
  while (row < rows) {
    to.data[row * to.row_stride + column] = from[row * stride + column];
    column += rest;
    row += whole_rows + (column >= columns ? 1 : 0);
    if (column >= columns) column -= columns;
  }
}

}  // namespace truestep::gpu
