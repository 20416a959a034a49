// `collision/queued`: a broad phase, and then a thread for each search of the general collider.
//
// A world has few such searches, and they are long and branch much. A warp for each world would leave most lanes idle,
// and run the others one after another. Here the lanes of a warp take the same place in the queues of 32 worlds, which
// is mostly the same pair of geoms. A small batch waits for its longest search instead, so there each search has a
// warp.
#include "gpu/collision/broad_phase.hpp"
#include "gpu/collision/problem.hpp"
#include "gpu/common/largest_first.hpp"
#include "gpu/common/size_classes.hpp"

namespace truestep::gpu::collision {
namespace {

// Of a world.
struct Queues {
  // A pair that may touch, and the searches that it takes.
  struct Near {
    std::int32_t pair, first_search, searches;
  };
  struct Search {
    std::int32_t pair, prism;
  };

  Vectors<Near> near;
  Vectors<Search> searches;
  Vectors<Meeting> meetings;  // of each search
  Scalars<std::int32_t> near_count, search_count;
  Scalars<std::int32_t> overflowed;  // such a world has empty queues

  Queues(Call& call, int pairs, int contacts)
      : near(call.workspace<Near>(smaller(pairs, 4 * room_for(call, contacts)))),
        searches(call.workspace<Search>(room_for(call, contacts))),
        meetings(call.workspace<Meeting>(searches.size)),
        near_count(call.workspace<std::int32_t>()),
        search_count(call.workspace<std::int32_t>()),
        overflowed(call.workspace<std::int32_t>()) {}

 private:
  static int room_for(const Call& call, int contacts) { return call.tunable("short") != 0 ? 4 : 64 + contacts; }
};

// In shared memory, so that each contact has a lane to write it.
struct Window {
  Touch touches[32];
  std::int32_t pairs[32];
};

// Tests the pairs of a batch, and writes their contacts after the `count` before them.
template <class Test>
SIMT_DEVICE void add_contacts(const Problem<false>& problem, int world, int pair, int& count, const Test& test) {
  Touches touches;
  if (pair >= 0) test(touches);
  Window& window = *simt::shared_memory<Window>();
  const int lane = simt::Warp::lane();
  int start = count;
  const int first = WarpTeam::allot(touches.count, count);
  SIMT_NO_UNROLL
  for (const int end = smaller(count, problem.dim.size); start < end; start += 32) {
    SIMT_NO_UNROLL
    for (int slot = larger(first, start); slot < smaller(first + touches.count, start + 32); ++slot) {
      window.touches[slot - start] = touches.found[slot - first];
      window.pairs[slot - start] = pair;
    }
    WarpTeam::sync();
    if (start + lane < end) problem.write(world, window.pairs[lane], window.touches[lane], start + lane);
    WarpTeam::sync();
  }
}

// A model of primitives needs no queue.
struct OfPrimitives {
  static constexpr int max_threads = 32;
  Problem<false> problem;
  BoxTables boxes;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    int count = 0;
    BroadPhase(boxes, problem, world, simt::shared_memory<Window>() + 1).for_batches([&](int pair) {
      add_contacts(problem, world, pair, count, [&](Touches& touches) {
        if (problem.may_touch(world, pair)) problem.test(world, pair, touches);
      });
    });
    if (simt::Warp::lane() == 0) problem.ncon[world] = count;
  }
};

SIMT_DEVICE bool is_on_field(const auto& problem, int pair) {
  return problem.m.geom_type[problem.pairs.first[pair]] == shape::hfield;
}

SIMT_DEVICE Prisms prisms_of(const Problem<true>& problem, int world, int pair) {
  return {problem.m, problem.convex_of(world, problem.pairs.first[pair]),
          problem.convex_of(world, problem.pairs.second[pair]), problem.margin_of(pair)};
}

struct FillQueues {
  static constexpr int max_threads = 32;
  Problem<true> problem;
  BoxTables boxes;
  Queues queues;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    int near = 0;
    int searches = 0;
    if (problem.worlds.has(world))
      BroadPhase(boxes, problem, world, simt::shared_memory<Window>()).for_batches([&](int pair) {
        add(world, pair, near, searches);
      });
    if (simt::Warp::lane() != 0) return;
    const bool overflowed = near > queues.near.size || searches > queues.searches.size;
    queues.overflowed[world] = overflowed ? 1 : 0;
    queues.near_count[world] = overflowed ? 0 : near;
    queues.search_count[world] = overflowed ? 0 : searches;
  }

 private:
  // A pair may need one search, or one for each prism under its geom. Those of the whole batch are dealt to the lanes.
  SIMT_DEVICE void add(int world, int pair, int& near, int& searches) const {
    const int lane = simt::Warp::lane();
    const bool close = pair >= 0 && problem.may_touch(world, pair);
    const bool general = close && !problem.is_primitive(pair);
    int possible = general ? 1 : 0;
    if (general && is_on_field(problem, pair))
      possible = larger(prisms_of(problem, world, pair).count - (planted(Fault::lost_prism) ? 1 : 0), 0);
    int total = 0;
    const int before = WarpTeam::allot(possible, total);
    int first = searches;
    int count = 0;
    // A large geom can have millions of prisms, so this ends once the queue has overflowed.
    SIMT_NO_UNROLL
    for (int start = 0; start < total && searches <= queues.searches.size; start += 32) {
      const Queues::Search search = search_of(start + lane, pair, before);
      const bool needed = start + lane < total && (!is_on_field(problem, search.pair) ||
                                                   prisms_of(problem, world, search.pair).may_touch(search.prism));
      const std::uint32_t votes = simt::Warp::ballot(needed);
      const auto votes_before = [&](int item) {
        return simt::count_bits(
            votes & static_cast<std::uint32_t>((std::uint64_t{1} << larger(smaller(item - start, 32), 0)) - 1));
      };
      if (const int place = searches + votes_before(start + lane); needed && place < queues.searches.size)
        queues.searches[world][place] = search;
      first += votes_before(before);
      count += votes_before(before + possible) - votes_before(before);
      searches += simt::count_bits(votes);
    }
    const bool listed = close && (!general || count > 0);
    const int place = WarpTeam::allot_one(listed, near);
    if (listed && place < queues.near.size) queues.near[world][place] = {pair, first, count};
  }

  // The item belongs to the last lane that has no more items before its own.
  SIMT_DEVICE static Queues::Search search_of(int item, int pair, int before) {
    int owner = 0;
    SIMT_UNROLL
    for (int step = 16; step > 0; step /= 2) owner += simt::Warp::shuffle(before, owner + step) <= item ? step : 0;
    return {simt::Warp::shuffle(pair, owner), item - simt::Warp::shuffle(before, owner)};
  }
};

template <class Team>
struct RunSearches {
  static constexpr int max_threads = 32;
  [[maybe_unused]] static constexpr int resident_blocks = 16;
  // Each takes every `takers`-th search of its world.
  static constexpr int takers = 48;
  Problem<true> problem;
  Queues queues;
  const std::int32_t* order;  // in which neighbours have about as many searches
  int worlds_of_warp, groups;

  SIMT_DEVICE void operator()() const {
    const int own = simt::block_index() % groups * worlds_of_warp + simt::thread_index() / Team::width();
    if (own >= problem.worlds.count) return;
    const int world = order != nullptr ? order[own] : own;
    const bool several = *problem.m.opt_multiccd != 0;
    SIMT_NO_UNROLL
    for (int place = simt::block_index() / groups; place < queues.search_count[world]; place += takers) {
      const auto [pair, prism] = queues.searches[world][place];
      Meeting& met = queues.meetings[world][place];
      if (is_on_field(problem, pair)) {
        if (Team::lane() == 0) prisms_of(problem, world, pair).meet(prism, several, met);
        continue;
      }
      Touches touches;
      touches.margin = problem.margin_of(pair);
      convex_convex<Team>(touches, problem.convex_of(world, problem.pairs.first[pair]),
                          problem.convex_of(world, problem.pairs.second[pair]), several);
      if (Team::lane() == 0) met.take(touches);
    }
  }
};

struct Gather {
  static constexpr int max_threads = 32;
  Problem<false> problem;
  Queues queues;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int listed = queues.near_count[world];
    int count = 0;
    SIMT_NO_UNROLL
    for (int place = simt::Warp::lane(); place - simt::Warp::lane() < listed; place += 32) {
      const Queues::Near near = place < listed ? queues.near[world][place] : Queues::Near{-1, 0, 0};
      add_contacts(problem, world, near.pair, count, [&](Touches& touches) { collect(world, near, touches); });
    }
    if (simt::Warp::lane() == 0) problem.ncon[world] = count;
  }

 private:
  SIMT_DEVICE void collect(int world, const Queues::Near& near, Touches& touches) const {
    if (near.searches == 0) return problem.test(world, near.pair, touches);
    const Meeting* const met = &queues.meetings[world][near.first_search];
    if (!is_on_field(problem, near.pair)) {
      for (; touches.count < met->count; ++touches.count) touches.found[touches.count] = met->found[touches.count];
      return;
    }
    const int geom = problem.pairs.second[near.pair];
    touches.margin = problem.margin_of(near.pair);
    FieldContacts contacts{touches, problem.pairs.bounds[bounds::size * geom + bounds::extent]};
    for (int k = 0; k < near.searches; ++k) contacts.add(met[k]);
    contacts.finish(problem.shape_of(world, problem.pairs.first[near.pair]).X, problem.shape_of(world, geom).p);
  }
};

void enqueue(Call& call) {
  const BoxTables& boxes = call.prepared<BoxTables>();
  const Worlds worlds = call.worlds();
  const simt::Grid by_warps{worlds.count, 32, sizeof(Window) + BroadPhase::shared_bytes(boxes)};
  // With thousands of geoms the boxes would leave few warps on a multiprocessor, or not fit at all.
  if (by_warps.shared_bytes > 46 * 1024) return launch_parallel(call, worlds);
  if (call.prepared<PairTables>().all_primitive)
    return call.launch(by_warps, OfPrimitives{Problem<false>(call), boxes});
  const Problem<true> problem(call);
  const Queues queues(call, problem.pairs.count, problem.dim.size);
  call.launch(by_warps, FillQueues{problem, boxes, queues});
  const std::int32_t* const order = order_largest_first(call, worlds, {queues.search_count.data});
  // Lanes that branch apart take turns, so a small batch is spread over more warps.
  const int worlds_of_warp = smaller(divide_up(worlds.count, small_batch), 32);
  const int groups = divide_up(worlds.count, worlds_of_warp);
  const auto search = [&]<class Team>(Team /*team*/) {
    call.launch({groups * RunSearches<Team>::takers, worlds_of_warp * Team::width()},
                RunSearches<Team>{problem, queues, order, worlds_of_warp, groups});
  };
  worlds_of_warp == 1 && call.tunable("warps") != 0 ? search(WarpTeam{}) : search(Solo{});
  call.launch({worlds.count, 32, sizeof(Window)}, Gather{Problem<false>(call), queues});
  launch_parallel(call, {worlds.count, {queues.overflowed.data}});
}

const Registration registration{{
    .name = "collision/queued",
    .summary =
        "boxes of bodies and of geoms prune the pairs, and each search of the general collider gets a thread or a warp",
    .claims = deterministic,
    .operands = outputs(),
    .tunables = {{"short", 0, 0, 1}, {"warps", 1, 0, 1}},
    .twins = {{"collision/serial"}, {"collision/queued:short=1"}, {"collision/queued:warps=0"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::collision
