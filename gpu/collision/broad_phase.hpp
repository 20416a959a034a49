// The pairs of geoms whose boxes along the world's axes overlap, in the order of the pairs.
//
// A run is a few consecutive pairs of one geom with the geoms of one body. It is tested first, against the box around
// that whole body. A warp keeps a queue of runs and one of pairs, so that every test has all its lanes.
#pragma once

#include "gpu/collision/pairs.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu::collision {

// Each geom that is in a pair has a box, in the order of the geoms. The boxes of bodies with several follow.
struct BoxTables {
  static constexpr int longest_run = 8;

  struct Geom {
    std::int32_t id;
    float slack;  // by which its box is widened; it is infinite for a plane
  };
  struct alignas(8) Body {
    std::int32_t first_box, end_box;
  };
  struct alignas(8) Run {
    std::uint16_t box, other_box;
    std::int32_t first_pair;  // the next run's ends it
  };

  // With Call::prepared.
  explicit BoxTables(Call& call);

  int geom_count, body_count, run_count;
  const Geom* geoms;
  const Body* bodies;
  const Run* runs;
  const std::int32_t* second_box;  // of each pair
};

class BroadPhase {
 public:
  static std::size_t shared_bytes(const BoxTables& tables) {
    return sizeof(Queues) + sizeof(Box) * (tables.geom_count + tables.body_count);
  }

  // By a warp. `memory` is shared.
  template <class Problem>
  SIMT_DEVICE BroadPhase(const BoxTables& tables, const Problem& problem, int world, void* memory)
      : tables_(tables), queues_(*static_cast<Queues*>(memory)), boxes_(reinterpret_cast<Box*>(&queues_ + 1)) {
    read_ahead(0);
    for_own<WarpTeam>(tables.geom_count, [&](int box) {
      const auto [id, slack] = tables.geoms[box];
      const Axes X = load_axes(problem.geom_xmat[world].row(id));
      const float* const own = problem.pairs.bounds + bounds::size * id;
      const Vec3 centre = load_vec3(problem.geom_xpos[world].row(id)) + X.to_world(load_vec3(own, bounds::centre));
      const Vec3 half = Axes{magnitudes(X.x), magnitudes(X.y), magnitudes(X.z)}
                            .to_world(load_vec3(own, bounds::half))
                            .plus(magnitudes(centre), 8 * epsilon<float>) +
                        Vec3{slack, slack, slack};
      boxes_[box] = {centre - half, centre + half};
    });
    WarpTeam::sync();
    for_own<WarpTeam>(tables.body_count, [&](int body) {
      const auto [first, end] = tables.bodies[body];
      Box all{{huge, huge, huge}, {-huge, -huge, -huge}};
      SIMT_UNROLL_4
      for (int box = first; box < (planted(Fault::tight_run) ? first + 1 : end); ++box) all.take_in(Box{boxes_[box]});
      boxes_[tables.geom_count + body] = all;
    });
    WarpTeam::sync();
  }

  // Calls visit(pair) from all lanes, with a pair for each or else −1.
  template <class Visit>
  SIMT_DEVICE void for_batches(const Visit& visit) {
    SIMT_NO_UNROLL
    for (int head = 0;; head = smaller(head + 32, pair_tail_)) {
      SIMT_NO_UNROLL
      while (pair_tail_ - head < 32 && (next_run_ < tables_.run_count || run_head_ < run_tail_)) queue_pairs();
      if (head == pair_tail_) return;
      WarpTeam::sync();
      const int place = head + simt::Warp::lane();
      const int pair = place < pair_tail_ ? queues_.pairs[place % Queues::pair_room] : -1;
      WarpTeam::sync();
      visit(pair);
    }
  }

 private:
  static constexpr float huge = 0x1p127F;

  // One whose pose is not a number overlaps nothing, and leaves the box of its body as it is.
  struct Box {
    alignas(16) Vec3 low;
    alignas(16) Vec3 high;

    [[nodiscard]] SIMT_DEVICE bool overlaps(const Box& b) const {
      return low.x <= b.high.x && low.y <= b.high.y && low.z <= b.high.z && b.low.x <= high.x && b.low.y <= high.y &&
             b.low.z <= high.z;
    }

    SIMT_DEVICE void take_in(const Box& b) {
      low = {-at_least(-low.x, -b.low.x), -at_least(-low.y, -b.low.y), -at_least(-low.z, -b.low.z)};
      high = {at_least(high.x, b.high.x), at_least(high.y, b.high.y), at_least(high.z, b.high.z)};
    }
  };

  struct Queues {
    static constexpr int run_room = 128, pair_room = 32 * (BoxTables::longest_run + 1);
    std::int32_t runs[run_room], pairs[pair_room];
  };

  // The table is read one round ahead, which hides its latency.
  SIMT_DEVICE void read_ahead(int first) {
    SIMT_UNROLL
    for (int k = 0; k < 2; ++k)
      ahead_[k] = tables_.runs[smaller(first + 32 * k + simt::Warp::lane(), tables_.run_count)];
  }

  SIMT_DEVICE void queue_runs() {
    const BoxTables::Run own[2] = {ahead_[0], ahead_[1]};
    read_ahead(next_run_ + 64);
    bool close[2];
    SIMT_UNROLL
    for (int k = 0; k < 2; ++k) {
      close[k] = Box{boxes_[own[k].box]}.overlaps(Box{boxes_[own[k].other_box]}) &&
                 next_run_ + 32 * k + simt::Warp::lane() < tables_.run_count;
    }
    SIMT_UNROLL
    for (int k = 0; k < 2; ++k, next_run_ += 32) {
      const int place = WarpTeam::allot_one(close[k], run_tail_);
      if (close[k]) queues_.runs[place % Queues::run_room] = next_run_ + simt::Warp::lane();
    }
  }

  SIMT_DEVICE void queue_pairs() {
    SIMT_NO_UNROLL
    while (run_tail_ - run_head_ < 32 && next_run_ < tables_.run_count) queue_runs();
    WarpTeam::sync();
    const int place = run_head_ + simt::Warp::lane();
    std::uint32_t close = 0;
    int first = 0;
    if (place < run_tail_) {
      const BoxTables::Run* const run = tables_.runs + queues_.runs[place % Queues::run_room];
      const Box box = boxes_[run->box];
      first = run->first_pair;
      const int count = run[1].first_pair - first;
      // The run of one pair has had its test.
      close = count == 1 ? 1 : 0;
      SIMT_UNROLL_4
      for (int k = 0; k < (count > 1 ? count : 0); ++k)
        close |= (box.overlaps(Box{boxes_[tables_.second_box[first + k]]}) ? 1U : 0U) << k;
    }
    run_head_ = smaller(run_head_ + 32, run_tail_);
    WarpTeam::sync();
    SIMT_NO_UNROLL
    for (int next = WarpTeam::allot(simt::count_bits(close), pair_tail_); close != 0; close &= close - 1)
      queues_.pairs[next++ % Queues::pair_room] = first + first_vote(close);
  }

  const BoxTables& tables_;
  Queues& queues_;
  Box* boxes_;
  BoxTables::Run ahead_[2];
  int next_run_ = 0, run_head_ = 0, run_tail_ = 0, pair_tail_ = 0;
};

}  // namespace truestep::gpu::collision
