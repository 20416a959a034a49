// H = UᵀU and the solve by one warp for each world, on 16 × 16 tiles staged in shared memory. The stage's L array
// holds U. Rows and columns past n are those of the identity.
#pragma once

#include "gpu/cholesky/pivot.hpp"
#include "gpu/cholesky/problem.hpp"
#include "gpu/common/scalar_gemm.hpp"

namespace truestep::gpu::cholesky {

// C −= AᵀB.
struct ScalarProduct {
  SIMT_DEVICE static void subtract(const Matrix<float>& A, const Matrix<float>& B, const Matrix<float>& C) {
    scalar_gemm({A, B, C, gemm_depth, -1});
  }
};

template <class Product>
class BlockedUpper {
 public:
  static constexpr int lanes = 32;

  static simt::Grid grid(const Problem<float>& problem) {
    return {problem.worlds.count, lanes, sizeof(float) * (4 * tile_words + round_up(problem.n, size))};
  }

  SIMT_DEVICE BlockedUpper(const Problem<float>& problem, int world)
      : H_(problem.H[world]), U_(problem.L[world]), b_(problem.b[world]), x_(problem.x[world]), n_(problem.n) {}

  // Without `refactor` the stored U is used as it is. Both ways substitute in the same order, so they give the same x.
  // Returns whether a factorisation broke down.
  [[nodiscard]] SIMT_DEVICE bool solve(bool refactor) const {
    for (int i = lane(); i < round_up(n_, size); i += lanes) y()[i] = i < n_ ? b_[i] : 0;
    bool broke = false;
    for (int k = 0; k < n_; k += size) {
      load(diagonal(), refactor ? H_ : U_.read_only(), k, k);
      for (int j = 0; j < k; j += size) {
        load(left(), U_.read_only(), j, k);
        if (refactor) Product::subtract(left(), left(), diagonal());
        subtract_product(left().transposed(), j, k);
      }
      if (refactor) factor_diagonal(k, broke);
      solve_triangle(diagonal().transposed(), k, true);
      if (refactor) finish_block_row(k);
    }
    for (int k = round_up(n_, size) - size; k >= 0; k -= size) {
      for (int i = k + size; i < n_; i += size) {
        load(right(), U_.read_only(), k, i);
        subtract_product(right(), i, k);
      }
      load(diagonal(), U_.read_only(), k, k);
      solve_triangle(diagonal(), k, false);
    }
    for (int i = lane(); i < n_; i += lanes) x_[i] = y()[i];
    return simt::Warp::ballot(broke) != 0;
  }

 private:
  static constexpr int size = gemm_depth;
  static constexpr int tile_words = size * (size + 1);

  SIMT_DEVICE static int lane() { return simt::thread_index(); }
  SIMT_DEVICE static Matrix<float> tile(int slot) {
    return {simt::shared_memory<float>() + slot * tile_words, size + 1};
  }
  SIMT_DEVICE static Matrix<float> diagonal() { return tile(0); }
  SIMT_DEVICE static Matrix<float> work() { return tile(1); }
  SIMT_DEVICE static Matrix<float> left() { return tile(2); }
  SIMT_DEVICE static Matrix<float> right() { return tile(3); }
  SIMT_DEVICE static float* y() { return tile(4).data; }

  // Waits both for the tile's last readers and for its new content.
  SIMT_DEVICE void load(const Matrix<float>& to, const Matrix<const float>& from, int top, int start) const {
    simt::Warp::sync();
    for (int item = lane(); item < size * size; item += lanes) {
      const int i = top + item / size;
      const int j = start + item % size;
      const float padding = i == j ? 1 : 0;
      to(i - top, j - start) = i <= j && j < n_ ? from(i, j) : padding;
    }
    simt::Warp::sync();
  }

  SIMT_DEVICE void store(const Matrix<float>& from, int top, int start) const {
    simt::Warp::sync();
    for (int item = lane(); item < size * size; item += lanes) {
      const int i = top + item / size;
      const int j = start + item % size;
      if (i <= j && j < n_) U_(i, j) = from(i - top, j - start);
    }
  }

  // y[target ...] −= A·y[source ...], each dot summed from 0.
  SIMT_DEVICE static void subtract_product(const Matrix<float>& A, int source, int target) {
    if (lane() >= size) return;
    float dot = 0;
    for (int c = 0; c < size; ++c) dot = multiply_add(A(lane(), c), y()[source + c], dot);
    y()[target + lane()] -= dot;
  }

  // Row by row; lane j owns column j.
  SIMT_DEVICE void factor_diagonal(int k, bool& broke) const {
    const Matrix<float> A = diagonal();
    const int j = lane();
    for (int i = 0; i < size; ++i) {
      simt::Warp::sync();
      const bool owns_entry = j >= i && j < size;
      const float rest = owns_entry ? remainder(A, i) : 0;
      const float started_as = j == i && k + i < n_ ? H_(k + i, k + i) : 1;
      const float root = simt::Warp::shuffle(j == i ? pivot_root(rest, started_as, broke) : 0.0F, i);
      if (owns_entry) A(i, j) = j == i ? root : rest / root;
    }
    store(A, k, k);
  }

  // A[i, lane] less the terms of the rows above it, subtracted in turn.
  SIMT_DEVICE static float remainder(const Matrix<float>& A, int i) {
    float rest = A(i, lane());
    for (int c = 0; c < i; ++c) rest = multiply_add(-diagonal()(c, i), A(c, lane()), rest);
    return rest;
  }

  // Lane i owns unknown i of the block, and subtracts each other unknown as it becomes known.
  SIMT_DEVICE static void solve_triangle(const Matrix<float>& T, int k, bool forward) {
    const int i = lane();
    float rest = i < size ? y()[k + i] : 0;
    for (int step = 0; step < size; ++step) {
      const int c = forward ? step : size - 1 - step;
      if (i == c) rest /= T(c, c);
      const float known = simt::Warp::shuffle(rest, c);
      if (forward ? i > c && i < size : i < c) rest = multiply_add(-T(i, c), known, rest);
    }
    if (i < size) y()[k + i] = rest;
    simt::Warp::sync();
  }

  SIMT_DEVICE void finish_block_row(int k) const {
    for (int i = k + size; i < n_; i += size) {
      load(work(), H_, k, i);
      for (int j = 0; j < k; j += size) {
        load(left(), U_.read_only(), j, k);
        load(right(), U_.read_only(), j, i);
        Product::subtract(left(), right(), work());
      }
      simt::Warp::sync();
      for (int row = 0; row < size && lane() < size; ++row) {
        work()(row, lane()) = remainder(work(), row) / diagonal()(row, row);
      }
      store(work(), k, i);
    }
  }

  Matrix<const float> H_;
  Matrix<float> U_;
  Vector<const float> b_;
  Vector<float> x_;
  int n_;
};

template <class Product>
struct FactorAndSolve {
  static constexpr int max_threads = BlockedUpper<Product>::lanes;
  Problem<float> problem;

  static void enqueue(Call& call) {
    const Problem<float> problem(call);
    call.launch(BlockedUpper<Product>::grid(problem), FactorAndSolve{problem});
  }

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const bool broke = BlockedUpper<Product>(problem, world).solve(true);
    if (simt::thread_index() == 0) problem.breakdown[world] = broke ? 1 : 0;
  }
};

}  // namespace truestep::gpu::cholesky
