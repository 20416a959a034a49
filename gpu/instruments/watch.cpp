// Folds each step's state into a world's running hash, and notes what went wrong in the step.
#include "truestep/watch.hpp"
#include "gpu/common/teams.hpp"
#include "gpu/instruments/carried.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::instruments {
namespace {

struct Watch {
  CarriedState state;
  Scalars<const std::int32_t> ncon, nsorted, nefc, rows_wanted, niter, iterations;
  Vectors<std::int32_t> record;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const Vector<std::int32_t> own = record[world];
    std::uint64_t hash = std::uint64_t{static_cast<std::uint32_t>(own[watch::hash_high])} << 32 |
                         static_cast<std::uint32_t>(own[watch::hash_low]);
    bool finite = true;
    for (const Words& array : state.next) {
      for (int i = 0; i < array.size; ++i) {
        const std::uint32_t word = array.of(world)[i];
        hash = watch::fold(hash, word, array.real);
        finite = finite && (!array.real || watch::is_in_range(word));
      }
    }
    own[watch::hash_low] = static_cast<std::int32_t>(hash);
    own[watch::hash_high] = static_cast<std::int32_t>(hash >> 32);
    const bool capped = niter.data != nullptr && niter[world] >= iterations[world];
    own[watch::events] = (finite ? 0 : watch::not_finite) | (ncon[world] > nsorted[world] ? watch::contacts_full : 0) |
                         (rows_wanted[world] > nefc[world] ? watch::rows_full : 0) | (capped ? watch::capped : 0);
  }
};

void enqueue(Call& call) {
  const auto count = [&](const char* name) { return call.scalars<const std::int32_t>(name); };
  launch_per_item(call, call.worlds(), 1,
                  Watch{CarriedState(call), count("ncon"), count("nsorted"), count("nefc"), count("rows_wanted"),
                        call.scalars<const std::int32_t>("solver_niter", Call::optional), count("iterations"),
                        call.vectors<std::int32_t>("watch")},
                  32);
}

const Registration registration = instrument("instrument/watch", "the hash and the events of a step", enqueue);

}  // namespace
}  // namespace truestep::gpu::instruments
