// A right-looking root-free factorisation H = W D⁻¹ Wᵀ, D = diag(W), and its solve, wholly in registers.
//
// Side × Side lanes share one system. Lane (p, q) holds the entries (Side·I + p, Side·J + q) for J ≤ I < Blocks, so all
// lanes stay equally busy as the trailing matrix shrinks, and for t² / 2 multiply-adds a lane reads only 2t values.
// b rides along as one more row, which makes the forward substitution part of the factorisation.
//
// A smaller system sits at the end of the layout and the blocks before it are skipped. So it costs no extra work, and
// `Blocks` changes no bit. Register indices depend only on I and J, which are unrolled.
#pragma once

#include "gpu/cholesky/pivot.hpp"
#include "gpu/common/triangle.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu::cholesky {

// Four floats that move to or from shared memory in one instruction.
struct alignas(16) Quad {
  float at[4];
};

template <int Side, int Blocks>
class CyclicFactor {
  static_assert(Side == 4 || Side == 8);

 public:
  static constexpr int lanes = Side * Side;

  // A line holds what the lanes of one p have of a column. An odd number of quads spreads the lines over the banks.
  static constexpr int line_quads = divide_up(Blocks + 1, 4) | 1;
  static constexpr int exchange_quads = Side * (line_quads > Side / 2 + 1 ? line_quads : Side / 2 + 1);
  struct Shared {
    Quad exchange[2][exchange_quads];  // used in turn, so that one barrier for each exchange is enough
    float floors[Side * round_up(Blocks, 8) + 16];
  };

  SIMT_DEVICE CyclicFactor(Shared& shared, int n)
      : shared_(shared),
        p_(simt::thread_index() / Side % Side),
        q_(simt::thread_index() % Side),
        padding_(Side * Blocks - n) {}

  // H and b have unit stride along a row.
  SIMT_DEVICE void load(const float* H, int row_stride, const float* b) {
    const int first_column = q_ - padding_;
    SIMT_UNROLL
    for (int I = 0; I < Blocks; ++I) {
      const float* row = H + ((Side * I + p_ - padding_) * row_stride + first_column);
      SIMT_UNROLL
      for (int J = 0; J <= I; ++J) {
        const bool stored = Side * J + first_column >= 0 && (J < I || q_ <= p_);
        at(I, J) = stored ? row[Side * J] : 0;
      }
      at(Blocks, I) = Side * I + first_column >= 0 ? b[Side * I + first_column] : 0;
    }
  }

  // Adds left(i)·right(j) to each entry (i, j). Call it between `load` and `factor`.
  template <class Left, class Right>
  SIMT_DEVICE void add_product(const Left& left, const Right& right) {
    float by_column[Blocks];
    SIMT_UNROLL
    for (int I = 0; I < Blocks; ++I) {
      by_column[I] = Side * I + q_ >= padding_ ? right(Side * I + q_ - padding_) : 0;
      const float by_row = Side * I + p_ >= padding_ ? left(Side * I + p_ - padding_) : 0;
      SIMT_UNROLL
      for (int J = 0; J <= I; ++J) at(I, J) = multiply_add(by_row, by_column[J], at(I, J));
    }
  }

  // Of the matrix with its diagonal multiplied by `weight`.
  SIMT_DEVICE void factor(float weight = 1) {
    SIMT_UNROLL
    for (int K = 0; K < Blocks; ++K) {
      if (p_ == q_) shared_.floors[Side * K + q_] = pivot_floor(at(K, K) *= weight);
    }
    factor_from<0>();
  }

  // L = W D^(−1/2). Call it between `factor` and `solve`, from every lane.
  SIMT_DEVICE void store_factor(const Matrix<float>& L, bool wanted) {
    SIMT_UNROLL
    for (int J = 0; J < Blocks; ++J) {
      Quad* pivots = next_exchange();
      if (p_ == q_) pivots[q_].at[0] = at(J, J);
      sync();
      const float root = simt::sqrt(pivots[q_].at[0]);
      const int j = Side * J + q_ - padding_;
      SIMT_UNROLL
      for (int I = J; I < Blocks; ++I) {
        const int i = Side * I + p_ - padding_;
        if (wanted && j >= 0 && i >= j) L(i, j) = i == j ? root : at(I, J) / root;
      }
    }
  }

  // Back substitution. Every lane learns whether a pivot was bad.
  [[nodiscard]] SIMT_DEVICE bool solve(const Vector<float>& x, bool wanted) {
    bool broke = false;
    solve_from<Blocks - 1>(x, wanted, broke);
    return (simt::Warp::ballot(broke) >> first_lane_of_row() & ((1U << Side) - 1)) != 0;
  }

 private:
  // Row `Blocks` holds b[Side·J + q], then the forward solution, and at last x[Side·J + p].
  SIMT_DEVICE float& at(int I, int J) { return entries_[triangle_size(I) + J]; }

  // Two small systems share a warp and stay in step, which is cheaper than two half-warp barriers.
  SIMT_DEVICE static void sync() {
    if constexpr (lanes <= 32) {
      simt::Warp::sync();
    } else {
      simt::sync_block();
    }
  }

  SIMT_DEVICE static int first_lane_of_row() { return simt::Warp::lane() & ~(Side - 1); }

  SIMT_DEVICE Quad* next_exchange() {
    turn_ ^= 1;
    return shared_.exchange[turn_];
  }

  template <int K>
  SIMT_DEVICE void factor_from() {
    const int skipped = padding_ - Side * K;
    SIMT_NO_UNROLL
    for (int k = skipped > 0 ? skipped : 0; k < Side; ++k) eliminate<K>(k);
    if constexpr (K + 1 < Blocks) factor_from<K + 1>();
  }

  // Column Side·K + k. Entry (i, j) takes its terms in ascending order of the column, each as W[i]·(−W[j]·(1 / pivot)).
  template <int K>
  SIMT_DEVICE void eliminate(int k) {
    // Lines run backwards from b, so that the entries still in use fill whole quads.
    constexpr int live = Blocks + 1 - K;
    constexpr int quads = divide_up(live, 4);
    Quad* lines = next_exchange();
    if (q_ == k) {
      SIMT_UNROLL
      for (int quad = 0; quad < quads; ++quad) {
        Quad part{};
        SIMT_UNROLL
        for (int e = 0; e < 4; ++e) part.at[e] = 4 * quad + e < live ? at(Blocks - 4 * quad - e, K) : 0;
        lines[p_ * line_quads + quad] = part;
      }
    }
    sync();

    const float scale = -simt::clamped_reciprocal(lines[k * line_quads + quads - 1].at[(live - 1) % 4]);
    Quad by_row[quads];
    Quad by_column[quads];
    SIMT_UNROLL
    for (int quad = 0; quad < quads; ++quad) {
      by_row[quad] = lines[p_ * line_quads + quad];
      by_column[quad] = lines[q_ * line_quads + quad];
    }
    SIMT_UNROLL
    for (int J = K; J < Blocks; ++J) {
      const float multiplier = by_column[(Blocks - J) / 4].at[(Blocks - J) % 4] * scale;
      if (J == K && q_ <= k) continue;
      SIMT_UNROLL
      for (int I = J; I <= Blocks; ++I) {
        at(I, J) = multiply_add(by_row[(Blocks - I) / 4].at[(Blocks - I) % 4], multiplier, at(I, J));
      }
    }
  }

  // x[j] = (y[j] − Σ W[i, j]·x[i]) / W[j, j]. Each p sums its rows below the block, these sums are subtracted in order
  // of p, and the rows of the block follow from the last to the first.
  template <int K>
  SIMT_DEVICE void solve_from(const Vector<float>& x, bool wanted, bool& broke) {
    const int skipped = padding_ - Side * K;
    if (skipped >= Side) return;
    float partial = 0;
    SIMT_UNROLL
    for (int I = Blocks - 1; I > K; --I) partial = multiply_add(at(I, K), at(Blocks, I), partial);

    constexpr int quads = Side / 4;
    Quad* line = next_exchange() + q_ * (2 * quads + 1);
    line[p_ / 4].at[p_ % 4] = partial;
    line[quads + p_ / 4].at[p_ % 4] = at(K, K);
    sync();
    Quad gathered[2 * quads];
    SIMT_UNROLL
    for (int quad = 0; quad < 2 * quads; ++quad) gathered[quad] = line[quad];
    const float pivot = q_ >= skipped ? line[quads + q_ / 4].at[q_ % 4] : 1;
    // A positive pivot at the very ends of float32's range has a wrong reciprocal, which must not pass in silence.
    const bool clamped = pivot > 0 && (pivot < simt::least_invertible || pivot > simt::most_invertible);
    broke = broke || clamped || (q_ >= skipped && is_bad_pivot(pivot, shared_.floors[Side * K + q_]));
    const float reciprocal = simt::clamped_reciprocal(pivot);

    float rest = at(Blocks, K);
    SIMT_UNROLL
    for (int p = 0; p < Side; ++p) rest -= gathered[p / 4].at[p % 4];
    SIMT_UNROLL
    for (int k = Side - 1; k >= 0; --k) {
      const float known = simt::Warp::shuffle(rest * reciprocal, first_lane_of_row() + k);
      if (q_ < k) rest = multiply_add(-gathered[quads + k / 4].at[k % 4], known, rest);
      if (p_ == k) at(Blocks, K) = known;
    }
    if (wanted && q_ == 0 && p_ >= skipped) x[p_ - skipped] = at(Blocks, K);
    if constexpr (K > 0) solve_from<K - 1>(x, wanted, broke);
  }

  float entries_[triangle_size(Blocks) + Blocks];
  Shared& shared_;
  int p_, q_, padding_;
  int turn_ = 0;
};

}  // namespace truestep::gpu::cholesky
