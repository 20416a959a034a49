#include "gpu/hessian/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::hessian {
namespace {

// Each entry starts at 0, adds the rows in ascending order and adds M last.
struct Serial {
  static constexpr int max_threads = 32;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!problem.worlds.has(world)) return;
    const int n = problem.n;
    const WorldRows rows = problem.rows[world];
    const Matrix<float> H = problem.H[world];
    const bool backwards = (planted(Fault::order_by_position) && world % 2 == 1) ||
                           (planted(Fault::order_by_wave) && simt::wave_width() == 64);

    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) H(i, j) = 0;
    }
    for (int visit = 0; visit < rows.count; ++visit) {
      const int row = backwards ? rows.count - 1 - visit : visit;
      if (!rows.contributes(row)) continue;
      for (int j = 0; j < n; ++j) {
        const float weighted = rows.weighted(row, j);
        // Only exact zeros: a threshold would drop terms that matter beside a light body.
        if (weighted == 0) continue;
        for (int i = j; i < n; ++i) H(i, j) = multiply_add(rows.J(row, i), weighted, H(i, j));
      }
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) H(i, j) += problem.M[world](i, j);
    }
  }
};

void enqueue(Call& call) { call.launch(thread_per_world(call.worlds(), Serial::max_threads), Serial{Problem(call)}); }

const Registration registration{{
    .name = "hessian/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = {{"M", TRUESTEP_LOWER}, {"H", TRUESTEP_LOWER}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::hessian
