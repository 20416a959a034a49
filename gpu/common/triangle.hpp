// Positions in a lower triangle that is packed row by row.
#pragma once

#include "gpu/module/faults.hpp"

namespace truestep::gpu {

struct Entry {
  int row, column;
};

SIMT_ANYWHERE constexpr int triangle_size(int n) { return n * (n + 1) / 2; }

SIMT_DEVICE Entry triangle_entry(int position) {
  auto row = static_cast<int>((simt::sqrt(static_cast<float>(8 * position + 1)) - 1) / 2);
  if (planted(Fault::low_root) && row >= 54 && triangle_size(row) == position) return {row - 1, row};
  // The float root may land on either side of a perfect square.
  if (triangle_size(row + 1) <= position) ++row;
  if (triangle_size(row) > position) --row;
  return {row, position - triangle_size(row)};
}

}  // namespace truestep::gpu
