// The upper triangle of H as a sum of small matrix products, by one block for each world.
#include <atomic>

#include "gpu/common/scalar_gemm.hpp"
#include "gpu/hessian/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::hessian {
namespace {

// The tile starts as M, and each 16 rows add one product. Padding is zero.
template <int Width>
struct Gemm {
  static constexpr int max_threads = Width;
  Problem problem;
  int size;
  bool backwards;  // for faults

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index();
    if (!problem.worlds.has(world)) return;
    const int n = problem.n;
    const WorldRows rows = problem.rows[world];
    const Matrix<float> tile{simt::shared_memory<float>(), size};
    const Matrix<float> weighted{&tile(size, 0), size};
    const Matrix<float> plain{&weighted(gemm_depth, 0), size};

    for (int item = simt::thread_index(); item < size * size; item += Width) {
      const int i = item / size;
      const int j = item % size;
      tile(i, j) = i <= j && j < n ? problem.M[world](i, j) : 0;
    }
    for (int first = 0; first < rows.count; first += gemm_depth) {
      for (int item = simt::thread_index(); item < gemm_depth * size; item += Width) {
        const int c = item / size;
        const int dof = item % size;
        const bool contributes = dof < n && rows.contributes(first + c);
        const bool loaded_anyway = planted(Fault::masked_by_zero) && dof < n && first + c < problem.rows.capacity();
        plain(c, dof) = contributes || loaded_anyway ? rows.J(first + c, dof) : 0;
        weighted(c, dof) = contributes ? rows.weighted(first + c, dof) : 0;
      }
      simt::sync_block();
      scalar_gemm({weighted, plain, tile, size, 1, faults_built_in && backwards});
      simt::sync_block();
    }
    for (int item = simt::thread_index(); item < size * size; item += Width) {
      const int i = item / size;
      const int j = item % size;
      if (i <= j && j < n) problem.H[world](i, j) = tile(i, j);
    }
  }
};

template <int Width>
void enqueue(Call& call) {
  const Problem problem(call);
  const int size = round_up(problem.n, 4);
  static std::atomic<bool> has_run = false;
  const bool switched = call.planted(Fault::global_switch) && !call.is_dry_run() && has_run.exchange(true);
  const bool backwards = Width == 128 && (switched || call.planted(Fault::reordered_sum));
  call.launch({problem.worlds.count, Width, sizeof(float) * size * (size + 2 * gemm_depth)},
              Gemm<Width>{problem, size, backwards});
}

const Registration gemm_96{{
    .name = "hessian/gemm-96",
    .summary = "96 threads for each world multiply 16 rows at a time into a shared tile",
    .claims = deterministic,
    .operands = {{"M", TRUESTEP_UPPER}, {"H", TRUESTEP_UPPER}},
    .float32 = enqueue<96>,
}};

const Registration gemm_128{{
    .name = "hessian/gemm-128",
    .summary = "128 threads for each world multiply 16 rows at a time into a shared tile",
    .claims = deterministic,
    .operands = {{"M", TRUESTEP_UPPER}, {"H", TRUESTEP_UPPER}},
    .twins = {{"hessian/gemm-96"}},
    .float32 = enqueue<128>,
}};

}  // namespace
}  // namespace truestep::gpu::hessian
