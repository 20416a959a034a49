#include "gpu/cholesky/cyclic_factor.hpp"
#include "gpu/cholesky/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

// It takes the sizes that do not fit in `Padded` fewer blocks. `Resident` blocks of threads should fit on a
// multiprocessor at once, which limits the registers.
template <int Side, int Blocks, int Padded, int Resident, int Shares = 1>
struct Fast {
  // A long kernel without loops would outgrow the instruction cache.
  static constexpr int most_unrolled = Blocks <= 9 ? 9 : 5;
  using Factor = CyclicFactor<Side, Blocks, Padded, Side == 4 ? most_unrolled : 0, Shares>;
  static constexpr int max_threads = 64, resident_blocks = Resident;
  static constexpr int systems = max_threads / Factor::lanes;
  static constexpr int max_size = Factor::most_dofs;
  // So few of these kernels' warps are resident that none hides the loads of another.
  static constexpr bool waits_for_loads = Side == 4 && Blocks > 11;
  static constexpr int ahead = 128 * Resident * systems;  // about as many systems as a large card holds at once
  static constexpr std::size_t shared_bytes =
      systems * (sizeof(typename Factor::Shared) + (waits_for_loads ? sizeof(typename Factor::Staging) : 0));
  Problem<float> problem;

  SIMT_DEVICE void operator()() const {
    const int slot = systems == 1 ? 0 : simt::thread_index() / Factor::lanes;
    const int own = simt::block_index() * systems + slot;
    const bool wanted = problem.worlds.has(own);
    // Lanes without a system repeat their neighbour's in the warp, and write nothing.
    if (simt::Warp::ballot(wanted) == 0) return;
    const int world = wanted ? own : own ^ 1;

    auto* const shared = simt::shared_memory<typename Factor::Shared>();
    Factor factor(shared[slot], problem.n);
    if constexpr (waits_for_loads) {
      factor.load_by_rows(problem.H[world].data, problem.H.row_stride, problem.b[world].data,
                          reinterpret_cast<typename Factor::Staging*>(shared + systems)[slot]);
      prefetch(world + ahead);
    } else {
      factor.load(problem.H[world].data, problem.H.row_stride, problem.b[world].data);
    }
    factor.factor();
    if (problem.L.data != nullptr) factor.store_factor(problem.L[world], wanted);
    const bool broke = factor.solve(problem.x[world], wanted);
    if (wanted && simt::thread_index() % Factor::lanes == 0) problem.breakdown[world] = broke ? 1 : 0;
  }

  SIMT_DEVICE void prefetch(int world) const {
    if (world >= problem.worlds.count) return;
    for (int i = simt::thread_index() % Factor::lanes; i < problem.n; i += Factor::lanes) {
      for (int j = 0; j < i + 16; j += 16) simt::prefetch(&problem.H[world](i, smaller(i, j)));
    }
  }
};

// Takes the first layout that holds the system, which is the one with the fewest registers.
template <class Kernel, class... Larger>
void launch_first_that_fits(Call& call, const Problem<float>& problem) {
  if (problem.n <= Kernel::max_size) {
    call.launch({divide_up(problem.worlds.count, Kernel::systems), Kernel::max_threads, Kernel::shared_bytes},
                Kernel{problem});
  } else if constexpr (sizeof...(Larger) > 0) {
    launch_first_that_fits<Larger...>(call, problem);
  } else {
    Call::decline("takes up to " + std::to_string(Kernel::max_size) + " dofs, not " + std::to_string(problem.n));
  }
}

void enqueue(Call& call) {
  const Problem<float> problem(call, Call::optional);
  if (problem.H.column_stride != 1 || problem.b.stride != 1) Call::decline("needs the rows of H and b contiguous");
  launch_first_that_fits<Fast<4, 3, 3, 16>, Fast<4, 4, 1, 16>, Fast<4, 5, 1, 16>, Fast<4, 7, 2, 16>, Fast<4, 9, 2, 12>,
                         Fast<4, 11, 2, 8>, Fast<4, 14, 3, 6>, Fast<4, 17, 3, 4>, Fast<8, 11, 3, 6, 2>,
                         Fast<8, 13, 2, 4, 2>, Fast<8, 14, 1, 6>, Fast<8, 16, 2, 6>, Fast<8, 17, 1, 4>>(call, problem);
}

const Registration registration{{
    .name = "cholesky/fast",
    .summary = "root-free factor and solve in registers, dealt cyclically to 4 x 4, 4 x 8 or 8 x 8 lanes",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER, TRUESTEP_OPTIONAL}, {"x"}, {"breakdown"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
