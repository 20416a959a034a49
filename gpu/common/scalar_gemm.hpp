// C ± AᵀB over 16 terms, by a whole block, on tiles in shared memory.
#pragma once

#include "gpu/common/arithmetic.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu {

inline constexpr int gemm_depth = 16;

// A and B are gemm_depth × size and C is size × size, where size is a multiple of 4.
struct TileProduct {
  Matrix<float> A, B, C;
  int size;
  float sign;
  bool backwards = false;  // for a fault
};

// Threads stride over Rows × Columns pieces of C. Each dot is summed from 0 in ascending order and applied once, so
// neither the size of a piece nor the width of the block can change a bit.
template <int Rows, int Columns>
SIMT_DEVICE void gemm_in_pieces(const TileProduct& product) {
  const int across = product.size / Columns;
  const int pieces = product.size / Rows * across;
  for (int piece = simt::thread_index(); piece < pieces; piece += simt::block_width()) {
    const int top = piece / across * Rows;
    const int left = piece % across * Columns;
    float dots[Rows][Columns] = {};
    for (int term = 0; term < gemm_depth; ++term) {
      const int k = faults_built_in && product.backwards ? gemm_depth - 1 - term : term;
      SIMT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        SIMT_UNROLL
        for (int j = 0; j < Columns; ++j) {
          dots[i][j] = multiply_add(product.A(k, top + i), product.B(k, left + j), dots[i][j]);
        }
      }
    }
    SIMT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      SIMT_UNROLL
      for (int j = 0; j < Columns; ++j) product.C(top + i, left + j) += product.sign * dots[i][j];
    }
  }
}

// Takes the largest piece that keeps three quarters of the threads busy. The caller places the barriers.
SIMT_DEVICE void scalar_gemm(const TileProduct& product) {
  const int entries = product.size * product.size;
  const int busy = divide_up(3 * simt::block_width(), 4);
  if (product.size % 8 == 0 && entries / 32 >= busy) {
    gemm_in_pieces<8, 4>(product);
  } else if (entries / 16 >= busy) {
    gemm_in_pieces<4, 4>(product);
  } else if (entries / 8 >= busy) {
    gemm_in_pieces<4, 2>(product);
  } else if (entries / 4 >= simt::block_width()) {
    gemm_in_pieces<2, 2>(product);
  } else {
    gemm_in_pieces<1, 1>(product);
  }
}

}  // namespace truestep::gpu
