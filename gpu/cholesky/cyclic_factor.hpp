// A right-looking root-free factorisation H = W D⁻¹ Wᵀ, D = diag(W), and its solve, wholly in registers.
//
// Side × Side lanes share one system. Lane (p, q) holds the entries (Side·I + p, Side·J + q) for J ≤ I < Blocks, so all
// lanes stay equally busy as the trailing matrix shrinks, and for t² / 2 multiply-adds a lane reads only 2t values.
// b is the last row, which makes the forward substitution part of the factorisation.
//
// A smaller system sits at the end of the layout and the blocks before it are skipped. So it costs no extra work, and
// `Blocks` changes no bit. Register indices depend only on I and J, which are unrolled.
#pragma once

#include <type_traits>

#include "gpu/cholesky/pivot.hpp"
#include "gpu/common/triangle.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu::cholesky {

// Four floats that move to or from shared memory in one instruction.
struct alignas(16) Quad {
  float at[4];
};

// Only the first `Padded` blocks may hold padding. The last `Unrolled` ones have no loop over their columns. With two
// `Shares`, one warp does the work of 8 × 8 lanes: lane (p, q) also has the entries of (p + 4, q). That changes no bit.
template <int Side, int Blocks, int Padded = Blocks, int Unrolled = 0, int Shares = 1>
class CyclicFactor {
  static_assert((Side == 4 && Shares == 1) || (Side == 8 && Shares <= 2));
  static constexpr int height = Side / Shares;

 public:
  static constexpr int lanes = height * Side, width = Side * Blocks, most_dofs = width - 1;

  // A line holds what the lanes of one p have of a column. An odd number of quads spreads the lines over the banks.
  static constexpr int line_quads = divide_up(Blocks, 4) | 1;
  static constexpr int exchange_quads = Side * (line_quads > Side / 2 + 1 ? line_quads : Side / 2 + 1);
  struct Shared {
    Quad exchange[2][exchange_quads];  // the back substitution uses them in turn, and needs one barrier for a block
    float diagonal[round_up(width, 32) + 16];
  };

  // The bits of p and q are interleaved. Lanes then share their quads in pairs whether they read by p or by q, which
  // halves the cost of such a read on NVIDIA's cards.
  SIMT_DEVICE CyclicFactor(Shared& shared, int n)
      : shared_(shared),
        p_(((simt::thread_index() >> 1 & 3) | (simt::thread_index() >> 3 & 4)) & (height - 1)),
        q_(((simt::thread_index() & 1) | (simt::thread_index() >> 2 & 6)) & (Side - 1)),
        padding_(most_dofs - n) {}

  // H and b have unit stride along a row. If b is the literal nullptr, `load_right_side` has to follow. A lane that is
  // not `wanted` starts from 0.
  template <class PointerOrNull>
  SIMT_DEVICE void load(const float* H, int row_stride, PointerOrNull b, bool wanted = true) {
    const float* row = H + ((p_ - padding_) * row_stride + q_ - padding_);
    SIMT_UNROLL
    for (int slab = 0; slab < Shares * Blocks; ++slab, row += height * row_stride) {
      const int I = slab / Shares;
      const int share = slab % Shares;
      const bool of_b = slab + 1 == Shares * Blocks && p_ + 1 == height;
      if constexpr (std::is_pointer_v<PointerOrNull>) {
        if (of_b) row = b + (q_ - padding_);
      }
      // With a bound that depends on I, Clang unrolls too late to keep this object out of scratch.
      SIMT_UNROLL
      for (int J = 0; J < Blocks; ++J) {
        if (J > I) continue;
        const bool stored = is_unknown(J) && (J < I || q_ <= p_of(share)) && (!of_b || b != nullptr);
        at(I, J, share) = wanted && stored ? row[Side * J] : 0;
      }
    }
  }

  struct Staging {
    Quad columns[2][round_up(width, 16)];
    Quad to_other_banks[4];
  };

  // The same for 4 × 4 lanes, which here read 16 entries of one row and then deal them out. A read of 4 entries from
  // each of 4 rows takes the cache four times as long.
  SIMT_DEVICE void load_by_rows(const float* H, int row_stride, const float* b, Staging& staging) {
    const int lane = simt::thread_index() & 15;
    Quad columns[Blocks][divide_up(Blocks, 4)];
    const float* row = H + (lane - padding_ * (row_stride + 1));
    SIMT_UNROLL
    for (int i = 0; i < width; ++i, row += row_stride) {
      if (i == most_dofs) row = b + (lane - padding_);
      SIMT_UNROLL
      for (int j = 0; j <= i; j += 16) {
        const bool stored = j + lane <= smaller(i, most_dofs - 1) && (j >= Side * Padded || j + lane >= padding_);
        columns[i / 4][j / 16].at[i % 4] = stored ? row[j] : 0;
      }
    }
    SIMT_UNROLL
    for (int I = 0; I < Blocks; ++I) {
      SIMT_UNROLL
      for (int k = 0; k <= I / 4; ++k) staging.columns[I % 2][16 * k + lane] = columns[I][k];
      sync();
      SIMT_UNROLL
      for (int J = 0; J <= I; ++J) at(I, J) = staging.columns[I % 2][4 * J + q_].at[p_];
    }
  }

  // Adds left[i]·(weight·right[j]) to each entry (i, j). Both have `width` entries, and start with the padding.
  SIMT_DEVICE void add_product(const float* left, const float* right, float weight) requires(Shares == 1) {
    float by_column[Blocks];
    SIMT_UNROLL
    for (int I = 0; I < Blocks; ++I) {
      by_column[I] = weight * right[Side * I + q_];
      if (planted(Fault::tf32_hessian)) by_column[I] = as_tf32(by_column[I]);
      const float by_row = left[Side * I + p_];
      SIMT_UNROLL
      for (int J = 0; J <= I; ++J) at(I, J) = multiply_add(by_row, by_column[J], at(I, J));
    }
  }

  // Gives both halves of a warp the sum of their matrices.
  SIMT_DEVICE void join_halves() {
    SIMT_UNROLL
    for (float& entry : entries_) entry += simt::Warp::shuffle(entry, simt::Warp::lane() ^ 16);
  }

  // Call it last before `factor`.
  SIMT_DEVICE void load_right_side(const float* b) requires(Shares == 1) {
    SIMT_UNROLL
    for (int J = 0; J < Blocks; ++J) {
      if (p_ + 1 == Side && is_unknown(J)) at(Blocks - 1, J) = b[Side * J + q_ - padding_];
    }
  }

  // Of the matrix with its diagonal multiplied by `weight`.
  SIMT_DEVICE void factor(float weight = 1) {
    SIMT_UNROLL
    for (int K = 0; K < Blocks; ++K) {
      for_shares([&](int share) {
        if (p_of(share) == q_) shared_.diagonal[Side * K + q_] = at(K, K, share) *= weight;
      });
    }
    factor_from<0>();
  }

  // L = W D^(−1/2). Call it between `factor` and `solve`, from every lane.
  SIMT_DEVICE void store_factor(const Matrix<float>& L, bool wanted) {
    SIMT_UNROLL
    for (int J = 0; J < Blocks; ++J) {
      Quad* pivots = shared_.exchange[1];
      sync();
      for_shares([&](int share) {
        if (p_of(share) == q_) pivots[q_].at[0] = at(J, J, share);
      });
      sync();
      const float root = simt::sqrt(pivots[q_].at[0]);
      const int j = Side * J + q_ - padding_;
      SIMT_UNROLL
      for (int slab = 0; slab < Shares * Blocks; ++slab) {
        const int I = slab / Shares;
        const int i = height * slab + p_ - padding_;
        if (I >= J && wanted && j >= 0 && i >= j && height * slab + p_ < most_dofs)
          L(i, j) = i == j ? root : at(I, J, slab % Shares) / root;
      }
    }
    sync();
  }

  // Back substitution. Every lane learns whether a pivot was bad.
  [[nodiscard]] SIMT_DEVICE bool solve(const Vector<float>& x, bool wanted) {
    bool broke = false;
    // Lane (p, q) keeps x[Side·J + q] of every block J that is p modulo `height`.
    float answers[divide_up(Blocks, height)] = {};
    solve_from<Blocks - 1>(answers, broke);
    SIMT_UNROLL
    for (int k = 0; k * height < Blocks; ++k) {
      const int column = lanes * k + Side * p_ + q_;
      if (wanted && column >= padding_ && column < most_dofs) x[column - padding_] = answers[k];
    }
    const std::uint32_t votes = simt::Warp::ballot(broke);
    return (Side == 4 ? votes >> (simt::Warp::lane() & 16) & 0xFFFFU : votes) != 0;
  }

 private:
  // The back substitution leaves x[Side·I + p] in (I, I).
  SIMT_DEVICE float& at(int I, int J, int share = 0) { return entries_[Shares * (triangle_size(I) + J) + share]; }
  [[nodiscard]] SIMT_DEVICE int p_of(int share) const { return p_ + height * share; }

  template <class Visit>
  SIMT_DEVICE static void for_shares(const Visit& visit) {
    visit(0);
    if constexpr (Shares == 2) visit(1);
  }

  // Whether this lane's column of a block is neither padding nor the one that ends b.
  [[nodiscard]] SIMT_DEVICE bool is_unknown(int J) const {
    return (J >= Padded || Side * J + q_ >= padding_) && (J + 1 < Blocks || q_ + 1 < Side);
  }

  // Two small systems share a warp and stay in step, which is cheaper than two half-warp barriers.
  SIMT_DEVICE static void sync() {
    if constexpr (lanes <= 32) {
      simt::Warp::sync();
    } else {
      simt::sync_block();
    }
  }

  // The lane of the warp that has this lane's p, and the given q.
  SIMT_DEVICE static int lane_with(int q) {
    return (simt::Warp::lane() & (Side == 4 ? 22 : 6)) | (q & 1) | (q & 6) << 2;
  }

  template <int K>
  SIMT_DEVICE void factor_from() {
    constexpr int end = K + 1 < Blocks ? Side : Side - 1;
    const int skipped = K < Padded ? padding_ - Side * K : 0;
    if constexpr (K >= Blocks - Unrolled) {
      SIMT_UNROLL
      for (int k = 0; k < end; ++k) {
        if (k >= skipped) eliminate<K>(k);
      }
    } else {
      SIMT_NO_UNROLL
      for (int k = skipped > 0 ? skipped : 0; k < end; ++k) eliminate<K>(k);
    }
    if constexpr (K + 1 < Blocks) factor_from<K + 1>();
  }

  // Column Side·K + k. Entry (i, j) takes its terms in ascending order of the column, each as W[i]·(−W[j]·(1 / pivot)).
  template <int K>
  SIMT_DEVICE void eliminate(int k) {
    // Lines run backwards from the last block, so that the entries still in use fill whole quads.
    constexpr int live = Blocks - K;
    constexpr int quads = divide_up(live, 4);
    const auto of_block = [](auto& line, int I) -> auto& {
      return line[(Blocks - 1 - I) / 4].at[(Blocks - 1 - I) % 4];
    };
    Quad* const lines = shared_.exchange[0];
    if (q_ == k) {
      for_shares([&](int share) {
        Quad* const own = lines + p_of(share) * line_quads;
        SIMT_UNROLL
        for (int I = Blocks - 1; I >= K; --I) of_block(own, I) = at(I, K, share);
      });
    }
    sync();

    const Quad* const of_pivot = lines + k * line_quads;
    const float scale = -simt::clamped_reciprocal(of_block(of_pivot, K));
    Quad by_row[Shares][quads];
    Quad by_column[quads];
    SIMT_UNROLL
    for (int quad = quads - 1; quad >= 0; --quad) {
      by_column[quad] = lines[q_ * line_quads + quad];
      for_shares([&](int share) { by_row[share][quad] = lines[p_of(share) * line_quads + quad]; });
    }
    sync();
    SIMT_UNROLL
    for (int J = K; J < Blocks; ++J) {
      // A column that is done takes multiples of 0, which is cheaper than a branch. In its first block they might be
      // those of entries above the diagonal, which need not be finite.
      const bool done = J == K && q_ <= k;
      const float multiplier = (done ? 0 : of_block(by_column, J)) * scale;
      // As in `load`, the bounds must not depend on J.
      SIMT_UNROLL
      for (int I = K; I < Blocks; ++I) {
        if (I < J || (I == K && done)) continue;
        for_shares([&](int share) {
          at(I, J, share) = multiply_add(of_block(by_row[share], I), multiplier, at(I, J, share));
        });
      }
    }
  }

  // x[j] = −Σ W[i, j]·x[i] / W[j, j], where the x of b's row is −1. Each p sums its rows below the block, these sums
  // are subtracted in order of p, and the rows of the block follow from the last to the first.
  template <int K>
  SIMT_DEVICE void solve_from(float* answers, bool& broke) {
    if (K < Padded && padding_ >= Side * (K + 1)) return;
    constexpr bool last = K + 1 == Blocks;
    constexpr int quads = Side / 4;
    Quad* line = shared_.exchange[(Blocks - K) % 2] + q_ * (2 * quads + 1);
    for_shares([&](int share) {
      float partial = 0;
      SIMT_UNROLL
      for (int I = Blocks - 1; I > K; --I) partial = multiply_add(at(I, K, share), at(I, I, share), partial);
      const int p = p_of(share);
      if (!last) line[p / 4].at[p % 4] = partial;
      line[quads + p / 4].at[p % 4] = at(K, K, share);
    });
    sync();
    Quad gathered[2 * quads];
    SIMT_UNROLL
    for (int quad = last ? quads : 0; quad < 2 * quads; ++quad) gathered[quad] = line[quad];
    const float pivot = line[quads + q_ / 4].at[q_ % 4];
    // A pivot at the very ends of float32's range has a wrong reciprocal, which must not pass in silence.
    const bool clamped = simt::invertible(pivot) != pivot && !planted(Fault::unguarded_pivot);
    const bool bad = is_bad_pivot(pivot, pivot_floor(shared_.diagonal[Side * K + q_]));
    broke |= is_unknown(K) && (clamped || bad);
    const float reciprocal = simt::clamped_reciprocal(pivot);

    float rest = 0;
    SIMT_UNROLL
    for (int p = 0; p < (last ? 0 : Side); ++p) rest -= gathered[p / 4].at[p % 4];
    SIMT_UNROLL
    for (int k = Side - 1; k >= 0; --k) {
      const float known = last && k + 1 == Side ? -1 : simt::Warp::shuffle(rest * reciprocal, lane_with(k));
      if (q_ < k) rest = multiply_add(-gathered[quads + k / 4].at[k % 4], known, rest);
      if (p_ == k % height) at(K, K, k / height) = known;
    }
    if (p_ == K % height) answers[K / height] = rest * reciprocal;
    if constexpr (K > 0) solve_from<K - 1>(answers, broke);
  }

  float entries_[Shares * triangle_size(Blocks)];
  Shared& shared_;
  int p_, q_, padding_;
};

}  // namespace truestep::gpu::cholesky
