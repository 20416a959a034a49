// A world's J without its zeros, and the products with it.
//
// A row has entries for the one or two trees that it moves. Consecutive rows on the same trees make a run, and each
// tree lists its runs. If any row moves three trees, all rows of that world are taken as dense. Every sum takes its
// terms in ascending order, so no bit depends on the runs or on the threads.
#pragma once

#include "gpu/common/jacobian.hpp"
#include "gpu/solve/chip_world.hpp"

namespace truestep::gpu::solve {

template <bool Cones>
struct SparseWorld : ChipWorld<Cones, true> {
  Jacobian J;  // as it was given, for the rare paths
};

// Shared memory while it lasts, and after that the world's workspace.
struct Room {
  float *near, *near_end, *far;

  // It is aligned for quads.
  SIMT_DEVICE float* take(int floats) {
    floats = round_up(floats, 4);
    if (floats <= near_end - near) return (near += floats) - floats;
    return (far += floats) - floats;
  }
};

class TreeRows {
 public:
  struct Run {
    std::int16_t first, count;
    std::int32_t place;  // of the tree's first entry in each of the rows
  };
  static constexpr int floats_of_run = sizeof(Run) / sizeof(float);

  static constexpr int floats_of_spans = 2;

  // `of_trees` has a word for each tree, and two more.
  SIMT_DEVICE TreeRows(const Forest& forest, float* spans, float* entries, int stride, std::int32_t* of_trees)
      : forest_(forest),
        spans_(reinterpret_cast<ShortSpans*>(spans)),
        values_(entries),
        stride_(stride),
        run_start_(of_trees) {}

  // By the block. Returns whether a row moves three trees. The rows' vectors of `w` are in place, and not yet in use.
  template <class AnyWorld>
  SIMT_DEVICE bool find_spans(const AnyWorld& w) {
    std::int32_t& is_dense = run_start_[forest_.trees + 1];
    if (BlockTeam::lane() == 0) is_dense = 0;
    BlockTeam::sync();
    bool too_wide = false;
    for_own<BlockTeam>(w.rows, [&](int row) {
      if (!is_in_cone(w, row) || !w.continues_cone(row)) too_wide = !find_trees(w, row) || too_wide;
    });
    too_wide = simt::Warp::ballot(too_wide) != 0;
    for (int warp = 0; warp < BlockTeam::width() / 32; ++warp) {
      if (too_wide && BlockTeam::lane() == 32 * warp) is_dense = 1;
      BlockTeam::sync();
    }
    return is_dense != 0;
  }

  template <class AnyWorld>
  SIMT_DEVICE void copy_entries(const AnyWorld& w) {
    for_own<BlockTeam>(w.rows, [&](int row) {
      const RowSpans given = w.J.spans_of(row);
      spans_of(row).for_both([&](const Span& span, int place) {
        const float* const from = &w.J.values(row, given.place(span.first));
        SIMT_UNROLL_4
        for (int k = 0; k < span.count; ++k) values_[row * stride_ + place + k] = from[k];
      });
    });
  }

  template <class AnyWorld>
  SIMT_DEVICE void take_as_dense(const AnyWorld& w) {
    for_own<BlockTeam>(w.rows, [&](int row) { spans_[row] = shortened({{0, w.dofs}, {}}); });
    values_ = const_cast<float*>(w.J.values.data);
    stride_ = w.J.values.row_stride;
    BlockTeam::sync();
  }

  // By the block.
  template <class AnyWorld>
  SIMT_DEVICE void list_runs(const AnyWorld& w, Room& room) {
    // The first row of each run.
    std::int32_t* const starts = w.state.data;
    std::int32_t& count = run_start_[forest_.trees];
    if (BlockTeam::lane() < 32) count_runs(w.rows, starts, count);
    BlockTeam::sync();
    const int runs = count;
    runs_ = reinterpret_cast<Run*>(room.take(floats_of_run * (2 * runs + forest_.trees)));
    BlockTeam::sync();
    if (BlockTeam::lane() < 32) deal_runs(w.rows, starts, runs);
    BlockTeam::sync();
  }

  [[nodiscard]] SIMT_DEVICE RowSpans spans_of(int row) const {
    const ShortSpans own = spans_[row];
    return {{own.low_first, own.low_count}, {own.high_first, own.high_count}};
  }

  [[nodiscard]] SIMT_DEVICE const float* entries(int row) const { return values_ + row * stride_; }
  [[nodiscard]] SIMT_DEVICE int stride() const { return stride_; }

  template <class Visit>
  SIMT_DEVICE void for_runs(int tree, const Visit& visit) const {
    SIMT_NO_UNROLL
    for (int k = run_start_[tree]; k < run_start_[tree + 1]; ++k) visit(Run{runs_[k]});
  }

  [[nodiscard]] SIMT_DEVICE float row_times(int row, const float* x) const {
    float sum = 0;
    const auto [low, high] = spans_of(row);
    sum = add_products(entries(row), x + low.first, low.count, sum);
    return add_products(entries(row) + low.count, x + high.first, high.count, sum);
  }

  [[nodiscard]] SIMT_DEVICE float column_times(int dof, const float* f) const {
    const int tree = forest_.tree_of[dof];
    const int within = dof - forest_.tree_start[tree];
    float sum = 0;
    for_runs(tree, [&](const Run& run) {
      sum = add_products<4>(entries(run.first) + run.place + within, f + run.first, run.count, sum, stride_);
    });
    return sum;
  }

 private:
  struct alignas(8) ShortSpans {
    std::int16_t low_first, low_count, high_first, high_count;
  };

  SIMT_DEVICE static ShortSpans shortened(const RowSpans& spans) {
    const auto cut = [](int value) { return static_cast<std::int16_t>(value); };
    return {cut(spans.low.first), cut(spans.low.count), cut(spans.high.first), cut(spans.high.count)};
  }

  [[nodiscard]] SIMT_DEVICE Span span_of_tree(int tree) const {
    return tree < 0 ? Span{} : Span{forest_.tree_start[tree], forest_.size(tree)};
  }

  SIMT_DEVICE static bool is_zero(const float* entries, int count) {
    bool any = entries[0] != 0;
    SIMT_NO_UNROLL
    for (int k = 1; k < count && !any; k += 2) any = entries[k] != 0 || entries[smaller(k + 1, count - 1)] != 0;
    return !any;
  }

  // Only the entries that are not 0 count, so a dense J and a packed one give the same spans. The rows of a cone share
  // theirs. Returns false if they move three trees.
  template <class AnyWorld>
  SIMT_DEVICE bool find_trees(const AnyWorld& w, int first) {
    const int end = first + (is_in_cone(w, first) ? w.cone_dim(first) : 1);
    int one = -1;
    int other = -1;
    bool fits = true;
    SIMT_NO_UNROLL
    for (int row = first; row < end; ++row) {
      w.J.spans_of(row).for_both([&](const Span& span, int place) {
        SIMT_NO_UNROLL
        for (int dof = span.first, tree = forest_.tree_of[dof]; dof < span.end(); dof += forest_.size(tree++)) {
          if (tree == one || tree == other || is_zero(&w.J.values(row, place + dof - span.first), forest_.size(tree)))
            continue;
          fits = fits && other < 0;
          other = one;
          one = tree;
        }
      });
    }
    const bool swapped = other >= 0 && other < one;
    const RowSpans spans{span_of_tree(swapped ? other : one), span_of_tree(swapped ? one : other)};
    for (int row = first; row < end; ++row) spans_[row] = shortened(spans);
    return fits;
  }

  SIMT_DEVICE void count_runs(int rows, std::int32_t* starts, std::int32_t& count) const {
    const auto differ = [](const RowSpans& a, const RowSpans& b) {
      return a.low.first != b.low.first || a.low.count != b.low.count || a.high.first != b.high.first;
    };
    int runs = 0;
    SIMT_NO_UNROLL
    for (int row = simt::Warp::lane(); row - simt::Warp::lane() < rows; row += 32) {
      const bool starts_run = row < rows && (row == 0 || differ(spans_of(row - 1), spans_of(row)));
      const int run = WarpTeam::allot_one(starts_run, runs);
      if (starts_run) starts[run] = row;
    }
    if (simt::Warp::lane() == 0) count = runs;
  }

  SIMT_DEVICE void deal_runs(int rows, const std::int32_t* starts, int runs) const {
    int total = 0;
    SIMT_NO_UNROLL
    for (int tree = simt::Warp::lane(); tree - simt::Warp::lane() < forest_.trees; tree += 32) {
      const int dof = tree < forest_.trees ? forest_.tree_start[tree] : -1;
      const auto place_in = [&](int run) {
        const int place = spans_of(starts[run]).place(dof);
        return planted(Fault::one_sided_row) && place > 0 ? -1 : place;
      };
      int count = 0;
      SIMT_UNROLL_4
      for (int run = 0; run < runs; ++run) count += place_in(run) >= 0 ? 1 : 0;
      int next = WarpTeam::allot(count, total);
      if (tree < forest_.trees) run_start_[tree] = next;
      SIMT_UNROLL_4
      for (int run = 0; run < runs; ++run) {
        if (place_in(run) < 0) continue;
        const int end = run + 1 < runs ? starts[run + 1] : rows;
        runs_[next++] = {static_cast<std::int16_t>(starts[run]), static_cast<std::int16_t>(end - starts[run]),
                         place_in(run)};
      }
    }
    if (simt::Warp::lane() == 0) run_start_[forest_.trees] = total;
  }

  const Forest& forest_;
  ShortSpans* spans_;
  float* values_;
  int stride_;
  std::int32_t* run_start_;
  Run* runs_ = nullptr;
};

}  // namespace truestep::gpu::solve
