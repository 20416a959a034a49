// The stable order of a world's contacts by their pair of bodies, by one warp.
#include "gpu/common/teams.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::contact_sort {
namespace {

using simt::Warp;

struct GeomBodies {
  const std::int32_t* device;

  explicit GeomBodies(Call& call) {
    const auto bodies = call.constant("geom_bodyid");
    device = call.table(std::vector(bodies.begin(), bodies.end()));
  }
};

struct Problem {
  Worlds worlds;
  const std::int32_t* geom_bodyid;
  Scalars<const std::int32_t> ncon;
  Matrices<const std::int32_t> geom;
  Scalars<std::int32_t> nsorted;
  Vectors<std::int32_t> order, keys;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        geom_bodyid(call.prepared<GeomBodies>().device),
        ncon(call.scalars<const std::int32_t>("ncon")),
        geom(call.matrices<const std::int32_t>("contact_geom")),
        nsorted(call.scalars<std::int32_t>("nsorted")),
        order(call.vectors<std::int32_t>("contact_order")),
        keys(call.workspace<std::int32_t>(order.size)) {}

  [[nodiscard]] SIMT_DEVICE std::int32_t key(int w, int contact) const {
    const int a = geom_bodyid[geom[w](contact, 0)];
    const int b = geom_bodyid[geom[w](contact, 1)];
    const int low = smaller(a, b);
    const int high = a + b - low;
    if (planted(Fault::float_key)) return static_cast<int>(static_cast<float>(low) * 1e7F + static_cast<float>(high));
    return (low << 16) + high;
  }

  // Lane 0 sorts in these two arrays.
  SIMT_DEVICE void insertion_sort(int w, int count, const Vector<std::int32_t>& key_of,
                                  const Vector<std::int32_t>& index) const {
    for (int i = Warp::lane(); i < count; i += 32) {
      key_of[i] = key(w, i);
      index[i] = i;
    }
    Warp::sync();
    for (int i = 1; i < count && Warp::lane() == 0; ++i) {
      const std::int32_t own = key_of[i];
      int place = i;
      for (; place > 0 && key_of[place - 1] > own; --place) {
        key_of[place] = key_of[place - 1];
        index[place] = index[place - 1];
      }
      key_of[place] = own;
      index[place] = i;
    }
    Warp::sync();
  }
};

// Each method sorts up to so many contacts, and leaves more to the sort in global memory.
struct InGlobalMemory {
  static constexpr int most = 0;
  SIMT_DEVICE static void sort(const Problem& /*problem*/, int /*world*/, int /*count*/) {}
};

struct Bitonic {
  static constexpr int most = 32;

  SIMT_DEVICE static void sort(const Problem& problem, int world, int count) {
    const int lane = Warp::lane();
    std::int64_t entry = std::int64_t{lane < count ? problem.key(world, lane) : INT32_MAX} * 32 + lane;
    // The first run is always ascending, so the network ends once that holds all contacts.
    for (int run = 2; run / 2 < count; run *= 2) {
      for (int distance = run / 2; distance > 0; distance /= 2) {
        const std::int64_t other = Warp::shuffle(entry, lane ^ distance);
        const bool keeps_less = ((lane & distance) == 0) == ((lane & run) == 0);
        if (keeps_less == (other < entry)) entry = other;
      }
    }
    if (lane < count) problem.order[world][lane] = static_cast<int>(entry % 32);
  }
};

struct InSharedMemory {
  int most;

  SIMT_DEVICE void sort(const Problem& problem, int world, int count) const {
    auto* keys = simt::shared_memory<std::int32_t>();
    problem.insertion_sort(world, count, {keys}, {keys + most});
    for (int i = Warp::lane(); i < count; i += 32) problem.order[world][i] = keys[most + i];
  }
};

template <class Method>
struct Sort {
  static constexpr int max_threads = 32;
  Problem problem;
  Method method;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int count = smaller(problem.ncon[world], problem.order.size);
    const int sorted = planted(Fault::no_fallback) ? smaller(count, method.most) : count;
    if (Warp::lane() == 0) problem.nsorted[world] = count;
    for (int i = sorted + Warp::lane(); i < problem.order.size; i += 32) problem.order[world][i] = i;
    if (sorted > method.most) return problem.insertion_sort(world, sorted, problem.keys[world], problem.order[world]);
    method.sort(problem, world, sorted);
  }
};

template <class Method>
void launch(Call& call, const Method& method, std::size_t shared_bytes = 0) {
  call.launch({call.worlds().count, 32, shared_bytes}, Sort<Method>{Problem(call), method});
}

void enqueue_shared(Call& call) {
  const int most = smaller(call.tunable("cap"), call.vectors<std::int32_t>("contact_order").size);
  launch(call, InSharedMemory{most}, sizeof(std::int32_t) * 2 * most);
}

const std::vector<Operand> outputs{{"nsorted"}, {"contact_order"}};

const Registration global{{
    .name = "contact-sort/global-insertion",
    .summary = "a warp writes the keys, and its first lane sorts them in global memory",
    .claims = deterministic,
    .operands = outputs,
    .float32 = [](Call& call) { launch(call, InGlobalMemory{}); },
}};

const Registration bitonic{{
    .name = "contact-sort/warp-bitonic",
    .summary = "a network of shuffles for up to 32 contacts",
    .claims = deterministic,
    .operands = outputs,
    .twins = {{"contact-sort/global-insertion"}},
    .float32 = [](Call& call) { launch(call, Bitonic{}); },
}};

const Registration shared{{
    .name = "contact-sort/shared-insertion",
    .summary = "the first lane sorts in shared memory, up to a cap",
    .claims = deterministic,
    .operands = outputs,
    .tunables = {{"cap", 512, 1, 4096}},
    .twins = {{"contact-sort/global-insertion"}},
    .float32 = enqueue_shared,
}};

}  // namespace
}  // namespace truestep::gpu::contact_sort
