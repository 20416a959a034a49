#include "gpu/cholesky/cyclic_factor.hpp"
#include "gpu/cholesky/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

template <int Side, int Blocks>
struct Fast {
  using Factor = CyclicFactor<Side, Blocks>;
  static constexpr int max_threads = 64;
  static constexpr int systems = max_threads / Factor::lanes;
  static constexpr int max_size = Side * Blocks;
  Problem<float> problem;

  SIMT_DEVICE void operator()() const {
    const int slot = simt::thread_index() / Factor::lanes;
    const int own = simt::block_index() * systems + slot;
    const bool wanted = problem.worlds.has(own);
    // Lanes without a system repeat their neighbour's in the warp, and write nothing.
    if (simt::Warp::ballot(wanted) == 0) return;
    const int world = wanted ? own : own ^ 1;

    Factor factor(simt::shared_memory<typename Factor::Shared>()[slot], problem.n);
    factor.load(problem.H[world].data, problem.H.row_stride, problem.b[world].data);
    factor.factor();
    if (problem.L.data != nullptr) factor.store_factor(problem.L[world], wanted);
    const bool broke = factor.solve(problem.x[world], wanted);
    if (wanted && simt::thread_index() % Factor::lanes == 0) problem.breakdown[world] = broke ? 1 : 0;
  }
};

// Takes the first layout that holds the system, which is the one with the fewest registers.
template <class Kernel, class... Larger>
void launch_first_that_fits(Call& call, const Problem<float>& problem) {
  if (problem.n <= Kernel::max_size) {
    call.launch({divide_up(problem.worlds.count, Kernel::systems), Kernel::max_threads,
                 Kernel::systems * sizeof(typename Kernel::Factor::Shared)},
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
  launch_first_that_fits<Fast<4, 3>, Fast<4, 5>, Fast<4, 7>, Fast<4, 9>, Fast<4, 11>, Fast<4, 13>, Fast<4, 16>,
                         Fast<8, 11>, Fast<8, 14>, Fast<8, 17>>(call, problem);
}

const Registration registration{{
    .name = "cholesky/fast",
    .summary = "root-free factor and solve in registers, dealt cyclically to 4 x 4 or 8 x 8 lanes",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_LOWER}, {"L", TRUESTEP_LOWER, TRUESTEP_OPTIONAL}, {"x"}, {"breakdown"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
