// The drivers that give each world one thread. They differ only in how its loop is cut into kernels.
#include "gpu/solve/serial_solver.hpp"

namespace truestep::gpu::solve {
namespace {

template <int Width>
void enqueue_monolith(Call& call) {
  const int n = call.vectors<const float>("qfrc_smooth").size;
  run_monolith(call, Width, n, n);
}

// The host never reads back, so it launches every iteration that any world may need.
template <Span... Parts>
void enqueue_host_loop(Call& call) {
  constexpr int width = 64;
  const Problem problem(call);
  const SerialSolver<> solver{problem, {call, problem}, problem.dofs, problem.dofs};
  launch_span<Span::start>(call, solver, width);
  for (int pass = 0; pass < problem.most_iterations; ++pass) (launch_span<Parts>(call, solver, width, pass), ...);
}

Variant serial_driver(const char* name, const char* summary, void (*enqueue)(Call&),
                      std::vector<Twin> twins = {{"solve/monolith"}}) {
  return {.name = name,
          .summary = summary,
          .claims = deterministic,
          .operands = operands_for({solver::cg, solver::newton}),
          .twins = std::move(twins),
          .float32 = enqueue};
}

const Registration monolith{serial_driver(
    "solve/monolith", "one thread for each world runs the whole loop in one kernel", enqueue_monolith<32>, {})};
const Registration wave64{serial_driver("solve/monolith-wave64", "monolith in blocks of 64", enqueue_monolith<64>)};
const Registration split{serial_driver("solve/split",
                                       "a host loop that never reads back, with two kernels for each iteration",
                                       enqueue_host_loop<Span::step, Span::update>)};
const Registration lifted{serial_driver("solve/lifted",
                                        "a host loop that never reads back, with one kernel for each iteration",
                                        enqueue_host_loop<Span::iteration>)};

}  // namespace
}  // namespace truestep::gpu::solve
