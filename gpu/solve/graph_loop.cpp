#include "gpu/solve/graph_loop.hpp"

namespace truestep::gpu::solve {
namespace {

struct SetCounter {
  static constexpr int max_threads = 1;
  std::int32_t* counter;
  int value;

  SIMT_DEVICE void operator()() const { *counter = value; }
};

struct Decrement {
  static constexpr int max_threads = 1;
  std::int32_t *counter, *any_live;

  SIMT_DEVICE void operator()() const {
    --*counter;
    *any_live = 0;
  }
};

// Every thread that writes, writes the same value.
struct OrLiveFlags {
  Scalars<std::int32_t> live;
  std::int32_t* any_live;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    if (live[world] != 0) *any_live = 1;
  }
};

struct EndPass {
  static constexpr int max_threads = 1;
  std::int32_t *counter, *any_live;
  simt::Condition condition;

  SIMT_DEVICE void operator()() const {
    if (*any_live == 0) *counter = 0;
    condition.set(*counter > 0);
  }
};

// On the host for as long as a graph may read it.
struct FirstCount {
  std::int32_t value;

  explicit FirstCount(const Call& call) : value(call.constant("most_iterations")[0]) {}
};

}  // namespace

GraphLoop::GraphLoop(Call& call, const Problem& problem, bool counter_set_on_device)
    : call_(call),
      problem_(problem),
      counter_set_on_device_(counter_set_on_device),
      counter_(call.workspace<std::int32_t>().data),
      any_live_(call.workspace<std::int32_t>().data) {}

void GraphLoop::run(const std::function<void()>& start, const std::function<void()>& iteration) {
  const std::int32_t& most = call_.prepared<FirstCount>().value;
  const bool faulty = call_.planted(Fault::stale_counter);
  if (!counter_set_on_device_ || (faulty && !call_.is_captured())) call_.upload(counter_, &most, sizeof most);
  const bool on_host = call_.choice("loop") == "host";
  const auto launches = [&] {
    if (counter_set_on_device_ && !faulty) call_.launch({1, 1}, SetCounter{counter_, most});
    start();
    call_.repeat(counter_, most, !on_host, [&](simt::Condition condition) {
      iteration();
      call_.launch({1, 1}, Decrement{counter_, any_live_});
      launch_per_item(call_, problem_.worlds, 1, OrLiveFlags{problem_.live, any_live_});
      call_.launch({1, 1}, EndPass{counter_, any_live_, condition});
    });
  };
  on_host ? launches() : call_.as_graph(launches);
}

}  // namespace truestep::gpu::solve
