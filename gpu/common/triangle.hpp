// Positions in a lower triangle that is packed row by row.
#pragma once

#include "gpu/simt/simt.hpp"

namespace truestep::gpu {

struct Entry {
  int row, column;
};

SIMT_ANYWHERE constexpr int triangle_size(int n) { return n * (n + 1) / 2; }

SIMT_DEVICE Entry triangle_entry(int position) {
  auto row = static_cast<int>((simt::sqrt(static_cast<float>(8 * position + 1)) - 1) / 2);
  // The float root may land on either side of a perfect square.
  if (triangle_size(row + 1) <= position) ++row;
  if (triangle_size(row) > position) --row;
  return {row, position - triangle_size(row)};
}

}  // namespace truestep::gpu
