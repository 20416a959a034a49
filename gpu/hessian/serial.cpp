#include "gpu/hessian/serial.hpp"

#include "gpu/hessian/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::hessian {
namespace {

struct Serial {
  static constexpr int max_threads = 32;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const bool backwards = (planted(Fault::order_by_position) && world % 2 == 1) ||
                           (planted(Fault::order_by_wave) && simt::wave_width() == 64);
    build_serially(problem.M[world], problem.rows[world], problem.H[world], problem.n, backwards);
  }
};

void enqueue(Call& call) {
  const int width = call.planted(Fault::never_launched) ? 2048 : Serial::max_threads;
  call.launch(thread_per_world(call.worlds(), width), Serial{Problem(call)});
}

const Registration registration{{
    .name = "hessian/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = {{"M", TRUESTEP_LOWER}, {"H", TRUESTEP_LOWER}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::hessian
