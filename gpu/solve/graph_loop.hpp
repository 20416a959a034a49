// The while-loop of the graph drivers: a counter on the device, and three small kernels that end each pass.
#pragma once

#include "gpu/solve/problem.hpp"

namespace truestep::gpu::solve {

class GraphLoop {
 public:
  // Takes its workspace. The variant has the tunable of `tunable`.
  GraphLoop(Call& call, const Problem& problem, bool counter_set_on_device);

  static Tunable tunable() { return choice("loop", {"node", "host"}); }

  // Launches `start`, and then `iteration` for as long as any world is live.
  void run(const std::function<void()>& start, const std::function<void()>& iteration);

 private:
  Call& call_;
  const Problem& problem_;
  bool counter_set_on_device_;
  std::int32_t *counter_, *any_live_;
};

}  // namespace truestep::gpu::solve
