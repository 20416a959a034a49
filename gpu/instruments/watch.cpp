// Folds each step's state into a world's running hash, and notes what went wrong in the step.
#include "truestep/watch.hpp"
#include "gpu/common/teams.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::instruments {
namespace {

struct Watch {
  Vectors<const float> qpos, qvel, qacc;
  Vectors<const std::int32_t> tree_asleep;
  Scalars<const std::int32_t> ncon, nsorted, nefc, rows_wanted, niter, iterations;
  Vectors<std::int32_t> record;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    const Vector<std::int32_t> own = record[world];
    std::uint64_t hash = std::uint64_t{static_cast<std::uint32_t>(own[watch::hash_high])} << 32 |
                         static_cast<std::uint32_t>(own[watch::hash_low]);
    // Each fold is one to one, so no single changed value can go unseen.
    const auto fold = [&](std::uint32_t word) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15U + 1;
      hash ^= hash >> 32;
    };
    bool finite = true;
    const auto fold_reals = [&](const Vectors<const float>& values) {
      for (int i = 0; i < values.size; ++i) {
        const float value = values[world][i];
        std::uint32_t word = 0x7FC00000;  // for every NaN
        if (value == value) __builtin_memcpy(&word, &value, sizeof word);
        fold(word);
        finite = finite && magnitude(value) <= watch::largest_value;
      }
    };
    fold_reals(qpos);
    fold_reals(qvel);
    fold_reals(qacc);
    for (int tree = 0; tree < tree_asleep.size; ++tree) fold(tree_asleep[world][tree]);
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
                  Watch{call.vectors<const float>("qpos_next"), call.vectors<const float>("qvel_next"),
                        call.vectors<const float>("qacc"), call.vectors<const std::int32_t>("tree_asleep_next"),
                        count("ncon"), count("nsorted"), count("nefc"), count("rows_wanted"),
                        call.scalars<const std::int32_t>("solver_niter", Call::optional), count("iterations"),
                        call.vectors<std::int32_t>("watch")},
                  32);
}

const Registration registration = instrument("instrument/watch", "the hash and the events of a step", enqueue);

}  // namespace
}  // namespace truestep::gpu::instruments
