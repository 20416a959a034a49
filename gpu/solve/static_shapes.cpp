// The monolith with the number of dofs known to the compiler. TRUESTEP_STATIC_DOFS lists the sizes that are built.
#include "gpu/solve/serial_solver.hpp"
#include "static_sizes.hpp"

namespace truestep::gpu::solve {
namespace {

template <bool InReductions, int Size, int... Others>
void enqueue(Call& call) {
  const int n = call.vectors<const float>("qfrc_smooth").size;
  if (n == Size) {
    if constexpr (InReductions)
      return run_monolith(call, 32, Fixed<Size>{}, Fixed<Size>{});
    else
      return run_monolith(call, 32, n, Fixed<Size>{});
  }
  if constexpr (sizeof...(Others) > 0) return enqueue<InReductions, Others...>(call);
  Call::decline("is not built for " + std::to_string(n) + " dofs; TRUESTEP_STATIC_DOFS adds sizes");
}

const Registration elementwise{{
    .name = "solve/static-elementwise",
    .summary = "monolith with a constant number of dofs in the loops that do not reduce",
    .claims = deterministic,
    .operands = operands_for({solver::cg, solver::newton}),
    .twins = {{.variant = "solve/monolith", .in_fast_math = true}},
    .float32 = enqueue<false, TRUESTEP_STATIC_SIZES>,
}};

const Registration all{{
    .name = "solve/static-all",
    .summary = "monolith with a constant number of dofs everywhere, so that its sums unroll",
    .claims = deterministic,
    .operands = operands_for({solver::cg, solver::newton}),
    .twins = {{"solve/monolith"}},
    .float32 = enqueue<true, TRUESTEP_STATIC_SIZES>,
}};

}  // namespace
}  // namespace truestep::gpu::solve
