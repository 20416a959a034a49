// A left-looking blocked Cholesky factor by 16 lanes, with no shared memory and no barrier. Lane t keeps row t of a
// 16 × 16 tile in registers, so every loop over a tile's columns must unroll.
#pragma once

#include "gpu/cholesky/pivot.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu::cholesky {

inline constexpr int tile_size = 16;
using TileLanes = simt::Group<tile_size>;

template <class Real>
class RegisterTile {
 public:
  // Rows past n are those of the identity, and entries above the diagonal are 0.
  SIMT_DEVICE RegisterTile(const Matrix<const Real>& H, int n, int top, int left)
      : row_(top + TileLanes::lane()), left_(left), inside_(row_ < n || planted(Fault::unpadded_tiles)) {
    SIMT_UNROLL
    for (int j = 0; j < tile_size; ++j) {
      const Real padding = left + j == row_ ? 1 : 0;
      entries_[j] = inside_ && left + j <= row_ ? H(row_, left + j) : padding;
      if (left + j == row_) diagonal_ = entries_[j];
    }
  }

  // Subtracts the earlier columns one at a time. A lane reads only rows of L that it wrote itself.
  SIMT_DEVICE void subtract_earlier_columns(const Matrix<Real>& L, const RegisterTile& diagonal) {
    for (int c = 0; c < left_; ++c) {
      const Real own = inside_ ? L(row_, c) : 0;
      const Real beside_diagonal = diagonal.inside_ ? L(diagonal.row_, c) : 0;
      SIMT_UNROLL
      for (int j = 0; j < tile_size; ++j) {
        entries_[j] = multiply_add(-own, TileLanes::shuffle(beside_diagonal, j), entries_[j]);
      }
    }
  }

  // Only the lane that met a bad pivot has `broke` set.
  SIMT_DEVICE void factor(bool& broke) {
    const int lane = TileLanes::lane();
    SIMT_UNROLL
    for (int k = 0; k < tile_size; ++k) {
      const Real rest = entries_[k] - dot_with_row(*this, k);
      const Real root = TileLanes::shuffle(lane == k ? pivot_root(rest, diagonal_, broke) : Real{0}, k);
      if (lane >= k) entries_[k] = lane == k ? root : rest / root;
    }
  }

  SIMT_DEVICE void solve_against(const RegisterTile& diagonal) {
    SIMT_UNROLL
    for (int k = 0; k < tile_size; ++k) {
      const Real rest = entries_[k] - dot_with_row(diagonal, k);
      entries_[k] = rest / TileLanes::shuffle(diagonal.entries_[k], k);
    }
  }

  SIMT_DEVICE void store(const Matrix<Real>& L) const {
    SIMT_UNROLL
    for (int j = 0; j < tile_size; ++j) {
      if (!inside_ || left_ + j > row_) continue;
      L(row_, left_ + j) = planted(Fault::narrow_tiles) ? static_cast<float>(entries_[j]) : entries_[j];
    }
  }

 private:
  // This lane's first k entries times those of row k of `other`, summed from 0.
  [[nodiscard]] SIMT_DEVICE Real dot_with_row(const RegisterTile& other, int k) const {
    Real dot = 0;
    SIMT_UNROLL
    for (int j = 0; j < tile_size; ++j) {
      if (j < k) dot = multiply_add(entries_[j], TileLanes::shuffle(other.entries_[j], k), dot);
    }
    return dot;
  }

  Real entries_[tile_size];
  Real diagonal_ = 0;
  int row_, left_;
  bool inside_;
};

// H and L may be one buffer. Every lane learns whether the factorisation broke down.
template <class Real>
SIMT_DEVICE bool factor_in_tiles(const Matrix<const Real>& H, const Matrix<Real>& L, int n) {
  bool broke = false;
  for (int left = 0; left < n; left += tile_size) {
    RegisterTile<Real> diagonal(H, n, left, left);
    diagonal.subtract_earlier_columns(L, diagonal);
    diagonal.factor(broke);
    for (int top = left + tile_size; top < n; top += tile_size) {
      RegisterTile<Real> below(H, n, top, left);
      below.subtract_earlier_columns(L, diagonal);
      below.solve_against(diagonal);
      below.store(L);
    }
    diagonal.store(L);
  }
  return TileLanes::ballot(broke) != 0;
}

}  // namespace truestep::gpu::cholesky
