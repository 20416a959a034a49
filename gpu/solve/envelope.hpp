// H in blocks of 6 × 6, of which only the envelope is stored, and its root-free factor H = W D⁻¹ Wᵀ.
//
// Each tree is cut into blocks of up to six dofs, so a free body is one. The blocks are ordered by island. A row of
// blocks is stored from the first tree that a constraint joins it to, which holds all fill. A thread works on one row
// of H, and each step eliminates one column of blocks of every island, so the islands are factored side by side.
#pragma once

#include "gpu/cholesky/cyclic_factor.hpp"
#include "gpu/solve/tree_rows.hpp"

namespace truestep::gpu::solve {

inline constexpr int block_side = 6, block_floats = block_side * block_side;

// With Call::prepared.
struct BlockTables {
  int count;
  const std::int32_t *first_of_tree, *first_dof;  // each has one more entry

  explicit BlockTables(Call& call) {
    const Forest& forest = call.prepared<ForestTables>().host;
    std::vector<std::int32_t> of_trees;
    std::vector<std::int32_t> dofs;
    for (int tree = 0; tree < forest.trees; ++tree) {
      of_trees.push_back(static_cast<int>(dofs.size()));
      for (int dof = forest.tree_start[tree]; dof < forest.tree_start[tree + 1]; dof += block_side) dofs.push_back(dof);
    }
    of_trees.push_back(count = static_cast<int>(dofs.size()));
    dofs.push_back(forest.dofs);
    first_of_tree = call.table(of_trees);
    first_dof = call.table(dofs);
  }
};

class Envelope {
 public:
  // A row of blocks. `first` and `island` are the numbers of its first stored column, and of its island's first row.
  struct alignas(16) BlockRow {
    std::int16_t dof, size, tree, first, island;
    std::int32_t offset;  // of column 0, in blocks
  };

  // For each row of blocks: itself, the factor of its diagonal block, and its part of three vectors.
  static constexpr int floats_of_row = sizeof(BlockRow) / sizeof(float) + block_floats + 3 * block_side;

  SIMT_ANYWHERE static int floats_of_tables(int blocks, int trees) {
    return round_up(floats_of_row * blocks + 3 * trees + 4, 4);
  }

  SIMT_DEVICE Envelope(const Forest& forest, const BlockTables& blocks, const TreeRows& J, float* tables)
      : forest_(forest),
        blocks_(blocks),
        J_(J),
        rows_(reinterpret_cast<BlockRow*>(tables)),
        pivots_(reinterpret_cast<float*>(rows_ + blocks.count)),
        diagonal_(pivots_ + block_floats * blocks.count),
        right_(diagonal_ + block_side * blocks.count),
        forward_(right_ + block_side * blocks.count),
        label_(reinterpret_cast<std::int32_t*>(forward_ + block_side * blocks.count)),
        lowest_(label_ + forest.trees),
        row_of_tree_(lowest_ + forest.trees),
        totals_(row_of_tree_ + forest.trees) {}

  // By the block, once for each solve.
  SIMT_DEVICE void lay_out(Room& room) {
    if (BlockTeam::lane() < 32) {
      find_islands();
      order_rows();
    }
    BlockTeam::sync();
    H_ = room.take(block_floats * totals_[stored_blocks]);
  }

  // Mgrad = H⁻¹g, as Tile::solve_newton gives it.
  template <class AnyWorld>
  SIMT_DEVICE bool solve_newton(const AnyWorld& w) {
    SIMT_NO_UNROLL
    for (float raise = 0;; raise = at_least(64 * raise, 16 * epsilon<float>)) {
      for_rows([&](int I, int a) { build_row(w, I, a, 1 + raise); });
      const int steps = totals_[longest_island];
      SIMT_NO_UNROLL
      for (int step = 0; step < steps; ++step) {
        BlockTeam::sync();
        for_rows([&](int I, int a) { divide_by_pivots(I, a, rows_[I].island + step); });
        BlockTeam::sync();
        update_all_trailing(step);
      }
      SIMT_NO_UNROLL
      for (int step = steps - 1; step >= 0; --step) {
        BlockTeam::sync();
        for_rows([&](int I, int a) { substitute_back(w, I, a, rows_[I].island + step); });
      }
      if (!has_bad_pivot() || raise > 1e-3F) return raise > 0;
      BlockTeam::sync();
    }
  }

 private:
  static constexpr int stored_blocks = 0, longest_island = 1, sharers = 3;

  struct Square {
    cholesky::Quad quads[block_floats / 4];

    SIMT_DEVICE float& operator()(int a, int b) { return quads[(block_side * a + b) / 4].at[(block_side * a + b) % 4]; }
  };

  struct alignas(8) Six {
    float at[block_side];
  };

  template <class Visit>
  SIMT_DEVICE void for_rows(const Visit& visit) const {
    for_own<BlockTeam>(block_side * blocks_.count, [&](int item) { visit(item / block_side, item % block_side); });
  }

  [[nodiscard]] SIMT_DEVICE float* block(const BlockRow& row, int J) const {
    return H_ + block_floats * (row.offset + J);
  }
  SIMT_DEVICE static Six& line(float* square, int a) { return reinterpret_cast<Six*>(square)[a]; }
  SIMT_DEVICE static Square square_at(const float* entries) { return *reinterpret_cast<const Square*>(entries); }
  [[nodiscard]] SIMT_DEVICE int blocks_of(int tree) const {
    return blocks_.first_of_tree[tree + 1] - blocks_.first_of_tree[tree];
  }

  // An island's label is its least tree. The first lane joins them, since few runs have two trees.
  SIMT_DEVICE void find_islands() const {
    const auto lower_tree = [&](const TreeRows::Run& run) { return forest_.tree_of[J_.spans_of(run.first).low.first]; };
    const auto least = [&](int tree) {
      while (label_[tree] != tree) tree = label_[tree];
      return tree;
    };
    for_own<WarpTeam>(forest_.trees, [&](int tree) {
      int lowest = label_[tree] = tree;
      J_.for_runs(tree, [&](const TreeRows::Run& run) { lowest = smaller(lowest, lower_tree(run)); });
      lowest_[tree] = lowest;
    });
    WarpTeam::sync();
    for (int tree = 1; tree < forest_.trees && simt::Warp::lane() == 0; ++tree) {
      if (lowest_[tree] == tree) continue;
      J_.for_runs(tree, [&](const TreeRows::Run& run) {
        const int one = least(tree);
        const int other = least(lower_tree(run));
        label_[one] = label_[other] = smaller(one, other);
      });
    }
    for (int tree = 1; tree < forest_.trees && simt::Warp::lane() == 0; ++tree) label_[tree] = label_[label_[tree]];
    WarpTeam::sync();
  }

  SIMT_DEVICE void order_rows() const {
    const int lane = simt::Warp::lane();
    int longest = 0;
    for_own<WarpTeam>(forest_.trees, [&](int tree) {
      int before = 0;
      SIMT_UNROLL_4
      for (int other = 0; other < forest_.trees; ++other) {
        if (label_[other] < label_[tree] || (label_[other] == label_[tree] && other < tree)) before += blocks_of(other);
      }
      row_of_tree_[tree] = before;
    });
    WarpTeam::sync();
    int stored = 0;
    SIMT_NO_UNROLL
    for (int tree = lane; tree - lane < forest_.trees; tree += 32) {
      const int count = tree < forest_.trees ? blocks_of(tree) : 0;
      const int own = count > 0 ? row_of_tree_[tree] : 0;
      const int first = count > 0 ? row_of_tree_[lowest_[tree]] : 0;
      int next = WarpTeam::allot(count * (own - first) + triangle_size(count), stored);
      for (int k = 0; k < count; next += own + k - first + 1, ++k) {
        const std::int32_t* const dofs = blocks_.first_dof + blocks_.first_of_tree[tree] + k;
        const int island = row_of_tree_[label_[tree]];
        const auto cut = [](int value) { return static_cast<std::int16_t>(value); };
        rows_[own + k] = {cut(dofs[0]), cut(dofs[1] - dofs[0]), cut(tree), cut(first), cut(island), next - first};
        longest = larger(longest, own + k - island + 1);
      }
    }
    for (int distance = 16; distance > 0; distance /= 2)
      longest = larger(longest, simt::Warp::shuffle(longest, lane ^ distance));
    if (lane == 0) totals_[stored_blocks] = stored, totals_[longest_island] = longest;
  }

  // A row past the end of its tree is one of the identity.
  template <class AnyWorld>
  SIMT_DEVICE void build_row(const AnyWorld& w, int I, int a, float on_diagonal) const {
    const BlockRow row = rows_[I];
    const int dof = row.dof + a;
    SIMT_NO_UNROLL
    for (int J = row.first; J <= I; ++J) {
      const BlockRow column = rows_[J];
      Six entries;
      SIMT_UNROLL
      for (int b = 0; b < block_side; ++b) {
        const float padding = J == I && a == b ? 1 : 0;
        entries.at[b] = a < row.size && column.tree == row.tree && b < column.size ? w.M(column.dof + b, dof) : padding;
      }
      line(block(row, J), a) = entries;
    }
    if (a < row.size) J_.for_runs(row.tree, [&](const TreeRows::Run& run) { add_run(w, run, I, a); });
    diagonal_[block_side * I + a] = block(row, I)[(block_side + 1) * a] *= on_diagonal;
    right_[block_side * I + a] = a < row.size ? w.grad[dof] : 0;
  }

  template <class AnyWorld>
  SIMT_DEVICE void add_run(const AnyWorld& w, const TreeRows::Run& run, int I, int a) const {
    const BlockRow row = rows_[I];
    const int own = run.place + row.dof + a - forest_.tree_start[row.tree];
    J_.spans_of(run.first).for_both([&](const Span& span, int place) {
      // The trees of a span are neighbours in their island too.
      int J = row_of_tree_[forest_.tree_of[span.first]];
      SIMT_NO_UNROLL
      for (int dof = span.first; dof < span.end() && J <= I; dof += rows_[J++].size) {
        const int others = place + dof - span.first;
        Six& stored = line(block(row, J), a);
        if (rows_[J].size == block_side) {
          add_rows(w, run, own, others, Fixed<block_side>{}, stored);
        } else {
          add_rows(w, run, own, others, int{rows_[J].size}, stored);
        }
      }
    });
  }

  // `own` and `others` are the places in a row of J of this row of H, and of the block's first column.
  template <class AnyWorld, class Size>
  SIMT_DEVICE void add_rows(const AnyWorld& w, const TreeRows::Run& run, int own, int others, Size size,
                            Six& stored) const {
    Six sums = stored;
    const float* left = J_.entries(run.first) + own;
    const float* right = J_.entries(run.first) + others;
    const int end = run.first + run.count;
    SIMT_UNROLL_4
    for (int row = run.first; row < end; ++row, left += J_.stride(), right += J_.stride()) {
      float weighted = w.weight(row) * *left;
      if (planted(Fault::tf32_hessian)) weighted = as_tf32(weighted);
      SIMT_UNROLL
      for (int b = 0; b < block_side; ++b) {
        if (b < size) sums.at[b] = multiply_add(weighted, right[b], sums.at[b]);
      }
      if (w.starts_sliding_cone(row)) add_cone(w, row, own, others, size, sums);
    }
    stored = sums;
  }

  template <class AnyWorld>
  SIMT_DEVICE void add_cone(const AnyWorld& w, int first, int own, int others, int size, Six& sums) const {
    const auto terms_at = [&](int place) {
      return w.cone_terms(first, [&](int k) { return J_.entries(first + k)[place]; });
    };
    const auto weights = w.cone_weights(first);
    const auto left = terms_at(own);
    SIMT_UNROLL
    for (int b = 0; b < block_side; ++b) {
      if (b >= size) continue;
      const auto right = terms_at(others + b);
      sums.at[b] = multiply_add(weights.across * left.across, right.across, sums.at[b]);
      sums.at[b] = multiply_add(weights.along * left.along, right.along, sums.at[b]);
    }
  }

  // Every row that has a block in column K factors the diagonal block for itself, which saves a barrier. It is stored
  // apart: the multipliers above the diagonal, and on it the reciprocals of the pivots.
  SIMT_DEVICE void divide_by_pivots(int I, int a, int K) const {
    const BlockRow row = rows_[I];
    if (K > I || K < row.first) return;
    Square F = square_at(block(rows_[K], K));
    Six own = line(block(row, K), a);
    Six y = reinterpret_cast<const Six*>(right_)[K];
    Six pivots;
    SIMT_UNROLL
    for (int k = 0; k < block_side; ++k) {
      const float reciprocal = simt::clamped_reciprocal(pivots.at[k] = F(k, k));
      SIMT_UNROLL
      for (int j = k + 1; j < block_side; ++j) {
        const float multiplier = F(j, k) * reciprocal;
        SIMT_UNROLL
        for (int i = j; i < block_side; ++i) F(i, j) = multiply_add(-F(i, k), multiplier, F(i, j));
        own.at[j] = multiply_add(-own.at[k], multiplier, own.at[j]);
        y.at[j] = multiply_add(-y.at[k], multiplier, y.at[j]);
        F(k, j) = multiplier;
      }
      F(k, k) = reciprocal;
    }
    if (K < I) {
      line(block(row, K), a) = own;
    } else if (a == 0) {
      reinterpret_cast<Square*>(pivots_)[K] = F;
      reinterpret_cast<Six*>(forward_)[K] = y;
      SIMT_UNROLL
      for (int k = 0; k < block_side; ++k) {
        float& diagonal = diagonal_[block_side * K + k];
        const bool bad = cholesky::is_bad_pivot(pivots.at[k], cholesky::pivot_floor(diagonal));
        diagonal = bad || simt::invertible(pivots.at[k]) != pivots.at[k] ? 1 : 0;
      }
    }
  }

  // After the factorisation `diagonal_` has a flag for each pivot.
  [[nodiscard]] SIMT_DEVICE bool has_bad_pivot() const {
    bool bad = false;
    for_own<WarpTeam>(block_side * blocks_.count, [&](int item) { bad = bad || diagonal_[item] != 0; });
    return simt::Warp::ballot(bad) != 0;
  }

  // Only the few rows inside the envelope have work, so each is shared by several threads. A thread first finds its
  // next row, so that the lanes of a warp work at the same time.
  SIMT_DEVICE void update_all_trailing(int step) const {
    constexpr int of_a_block = sharers * block_side;
    const int items = of_a_block * blocks_.count;
    const auto has_work = [&](int I) { return rows_[I].island + step < I && rows_[I].island + step >= rows_[I].first; };
    SIMT_NO_UNROLL
    for (int item = BlockTeam::lane();; item += BlockTeam::width()) {
      SIMT_NO_UNROLL
      while (item < items && !has_work(item / of_a_block)) item += BlockTeam::width();
      if (item >= items) return;
      const int I = item / of_a_block;
      update_trailing(I, item % block_side, rows_[I].island + step, item % of_a_block / block_side);
    }
  }

  SIMT_DEVICE void update_trailing(int I, int a, int K, int share) const {
    const BlockRow row = rows_[I];
    Six scaled = line(block(row, K), a);
    float rest = share == 0 ? right_[block_side * I + a] : 0;
    SIMT_UNROLL
    for (int k = 0; k < block_side; ++k) {
      scaled.at[k] *= -pivots_[block_floats * K + (block_side + 1) * k];
      rest = multiply_add(scaled.at[k], forward_[block_side * K + k], rest);
    }
    if (share == 0) right_[block_side * I + a] = rest;
    SIMT_NO_UNROLL
    for (int J = I - share; J > (planted(Fault::no_fill) ? I - 1 : K); J -= sharers) {
      const BlockRow other = rows_[J];
      if (K < other.first) continue;
      Square W = square_at(block(other, K));
      Six sums = line(block(row, J), a);
      SIMT_UNROLL
      for (int b = 0; b < block_side; ++b) {
        SIMT_UNROLL
        for (int k = 0; k < block_side; ++k) sums.at[b] = multiply_add(scaled.at[k], W(b, k), sums.at[b]);
      }
      line(block(row, J), a) = sums;
    }
  }

  // Every row that is a column of block row K finds that block's x for itself.
  template <class AnyWorld>
  SIMT_DEVICE void substitute_back(const AnyWorld& w, int J, int a, int K) const {
    if (K < J || K >= blocks_.count) return;
    const BlockRow row = rows_[K];
    if (J < row.first) return;
    Square F = square_at(pivots_ + block_floats * K);
    Six x = reinterpret_cast<const Six*>(forward_)[K];
    float own = 0;
    SIMT_UNROLL
    for (int k = block_side - 1; k >= 0; --k) {
      x.at[k] *= F(k, k);
      SIMT_UNROLL
      for (int j = block_side - 1; j > k; --j) x.at[k] = multiply_add(-F(k, j), x.at[j], x.at[k]);
      if (k == a) own = x.at[k];
    }
    if (J == K) {
      if (a < row.size) w.Mgrad[row.dof + a] = own;
      return;
    }
    float rest = forward_[block_side * J + a];
    SIMT_UNROLL
    for (int k = block_side - 1; k >= 0; --k) rest = multiply_add(-block(row, J)[block_side * k + a], x.at[k], rest);
    forward_[block_side * J + a] = rest;
  }

  const Forest& forest_;
  const BlockTables& blocks_;
  const TreeRows& J_;
  BlockRow* rows_;
  float *pivots_, *diagonal_, *right_, *forward_;
  std::int32_t *label_, *lowest_, *row_of_tree_, *totals_;
  float* H_ = nullptr;
};

}  // namespace truestep::gpu::solve
