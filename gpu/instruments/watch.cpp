// Folds each step's state into a world's running hash, and notes what went wrong in the step.
#include "truestep/watch.hpp"
#include "gpu/common/teams.hpp"
#include "gpu/instruments/carried.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::instruments {
namespace {

// The hash takes the words one by one, so the other lanes of a warp do all else.
struct Watch {
  static constexpr int max_threads = 32, batch = 4, most_staged = batch * max_threads;
  CarriedState state;
  Scalars<const std::int32_t> ncon, nsorted, nefc, rows_wanted, niter, iterations;
  Vectors<std::int32_t> record;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const Vector<std::int32_t> own = record[world];
    std::uint64_t hash = std::uint64_t{static_cast<std::uint32_t>(own[watch::hash_high])} << 32 |
                         static_cast<std::uint32_t>(own[watch::hash_low]);
    bool finite = true;
    auto* const staged = simt::shared_memory<std::uint32_t>();
    const int lane = simt::Warp::lane();
    SIMT_NO_UNROLL
    for (const Words& array : state.next) {
      SIMT_NO_UNROLL
      for (int first = 0; first < array.size; first += most_staged) {
        const int count = smaller(most_staged, array.size - first);
        SIMT_UNROLL
        for (int k = 0; k < batch; ++k) {
          const int place = lane + k * max_threads;
          const std::uint32_t word = array.of(world)[first + smaller(place, count - 1)];
          staged[place] = array.real ? watch::canonical(word) : word;
          finite &= !array.real || watch::is_in_range(word);
        }
        WarpTeam::sync();
        SIMT_UNROLL_4
        for (int place = 0; place < (lane == 0 ? count : 0); ++place) hash = watch::fold(hash, staged[place], false);
        WarpTeam::sync();
      }
    }
    finite = simt::Warp::ballot(!finite) == 0;
    if (lane != 0) return;
    own[watch::hash_low] = static_cast<std::int32_t>(hash);
    own[watch::hash_high] = static_cast<std::int32_t>(hash >> 32);
    const bool capped = niter.data != nullptr && niter[world] >= iterations[world];
    own[watch::events] = (finite ? 0 : watch::not_finite) | (ncon[world] > nsorted[world] ? watch::contacts_full : 0) |
                         (rows_wanted[world] > nefc[world] ? watch::rows_full : 0) | (capped ? watch::capped : 0);
  }
};

void enqueue(Call& call) {
  const auto count = [&](const char* name) { return call.scalars<const std::int32_t>(name); };
  launch_block_per_item(call, call.worlds(), 1,
                        Watch{CarriedState(call), count("ncon"), count("nsorted"), count("nefc"), count("rows_wanted"),
                              call.scalars<const std::int32_t>("solver_niter", Call::optional), count("iterations"),
                              call.vectors<std::int32_t>("watch")},
                        Watch::max_threads, sizeof(std::uint32_t) * Watch::most_staged);
}

const Registration registration = instrument("instrument/watch", "the hash and the events of a step", enqueue);

}  // namespace
}  // namespace truestep::gpu::instruments
