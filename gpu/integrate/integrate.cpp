// The next state. An implicit step first solves for its acceleration, with variants of the stages for M.
#include "gpu/common/loops.hpp"
#include "gpu/common/schedule.hpp"
#include "gpu/common/staging.hpp"
#include "gpu/integrate/extended_implicit.hpp"
#include "gpu/integrate/full_implicit.hpp"
#include "gpu/integrate/next_state.hpp"
#include "gpu/integrate/runge_kutta.hpp"
#include "gpu/module/part.hpp"

namespace truestep::gpu::integrate {
namespace {

// qacc_step = A⁻¹·force.
void solve_implicit(Call& call, const Problem& problem) {
  Part factor(call, "mass-factor/" + call.choice("factor"));
  Part solve(call, "mass-solve/" + call.choice("solve"));
  const Vectors<float> qLD = call.workspace<float>(problem.M.size);
  const Vectors<float> inverse = call.workspace<float>(problem.m.nv);
  factor.add("M", problem.A);
  factor.add("breakdown", call.workspace<std::int32_t>(problem.m.ntree));
  solve.add("y", problem.force);
  solve.add("x", problem.qacc_step);
  for (Part* part : {&factor, &solve}) {
    part->add("qLD", qLD);
    part->add("qLDiagInv", inverse);
    part->settle();
    part->enqueue(problem.worlds.active.data);
  }
}

void solve_all_trees(Call& call, const Problem& problem, bool in_parallel) {
  solve_implicit(call, problem);
  if (has_lone_bodies(call.prepared<ModelTables>().host)) launch_loops<LoneBodies>(call, problem, in_parallel);
}

void accelerate(Call& call, const Extended& problem, bool in_parallel) {
  const Problem& plain = problem;
  const std::int32_t method = *call.prepared<ModelTables>().host.opt_integrator;
  launch_loops<ImplicitRows>(call, plain, in_parallel);
  if (method != integrator::euler) launch_loops<TendonResistances, ActuatorResistances>(call, problem, in_parallel);
  launch_loops<ExtendedRows>(call, problem, in_parallel);
  if (method == integrator::implicit) {
    launch_loops<BiasSlopes, BlockSolves>(call, problem, in_parallel);
  } else {
    solve_all_trees(call, plain, in_parallel);
  }
}

// `Launch::loops` runs the loops that make the next state.
template <class Launch>
void enqueue(Call& call) {
  const Model<float>& host = call.prepared<ModelTables>().host;
  if (*host.opt_integrator == integrator::rk4) {
    Launch::template loops<Rest, Sleep, RkVelocities, RkPositions, RkActivations>(call, RungeKutta(call));
  } else if (has_extended_forces(host) || *host.opt_integrator == integrator::implicit) {
    const Extended problem(call);
    if (problem.implicit) accelerate(call, problem, Launch::in_parallel);
    Launch::template loops<Rest, Sleep, Velocities, Positions, Activations>(call, problem);
  } else {
    const Problem problem(call);
    if (problem.implicit) {
      launch_loops<ImplicitRows>(call, problem, Launch::in_parallel);
      solve_all_trees(call, problem, Launch::in_parallel);
    }
    Launch::template loops<Rest, Sleep, Velocities, Positions>(call, problem);
  }
}

template <class Team>
struct OneKernel {
  static constexpr bool in_parallel = !std::is_same_v<Team, Solo>;

  template <class... Loops, class P>
  static void loops(Call& call, const P& problem) {
    launch_per_world<Team>(call, InTurn<P, Loops...>{problem});
  }
};

struct KernelPerLoop {
  static constexpr bool in_parallel = true;

  template <class... Loops, class P>
  static void loops(Call& call, const P& problem) {
    launch_loops<Loops...>(call, problem);
  }
};

// Lone bodies take many registers and few lanes. So in a large batch a kernel of their own has solved them before,
// unless their blocks are made along with the matrix.
enum class Lone { none, solved_before, solved_here };

// The whole implicit step by a warp, with its matrix in shared memory.
template <class P, Lone Bodies>
struct Fused {
  static constexpr bool extended = std::is_same_v<P, Extended>;
  P problem;
  Schedule schedule;

  template <class Team>
  SIMT_DEVICE void run(int w) const {
    P p = problem;
    auto* const A = simt::shared_memory<float>();
    float* const x = schedule.x(A);
    p.A = {A, 0, schedule.entries};
    run_loops<Team, Rest, Sleep>(p, w);
    start_matrix(p, w, x);
    if constexpr (extended) {
      if (*p.m.opt_integrator != integrator::euler) run_loops<Team, TendonResistances, ActuatorResistances>(p, w);
      run_loops<Team, ExtendedRows>(p, w);
    }
    schedule.factor_in_place(A);
    schedule.solve_in_place(A);
    for_own<Team>(p.m.nv, [&](int dof) {
      if (Bodies != Lone::solved_before || !is_lone_body(p.m, p.m.dof_treeid[dof])) p.qacc_step[w][dof] = x[dof];
    });
    Team::sync();
    if constexpr (Bodies == Lone::solved_here) run_loops<Team, LoneBodies>(p, w);
    run_loops<Team, Velocities, Positions>(p, w);
    if constexpr (extended) run_loops<Team, Activations>(p, w);
  }

 private:
  // As ImplicitRows. Only the diagonal and the entries within a joint with actuators have a resistance. To the
  // others it adds 0.
  SIMT_DEVICE void start_matrix(const Problem& p, int w, float* x) const {
    SIMT_UNROLL_4
    for (int slot = simt::Warp::lane(); slot < schedule.entries; slot += 32) p.A[w][slot] = p.M[w][slot] + 0.0F;
    WarpTeam::sync();
    for_own<WarpTeam>(p.m.nv, [&](int dof) {
      const int joint = p.m.dof_jntid[dof];
      const bool driven = p.m.actuator_start[joint] < p.m.actuator_start[joint + 1];
      const int within = driven ? smaller(dof - p.m.jnt_dofadr[joint], p.forest.depth(dof)) : 0;
      SIMT_NO_UNROLL
      for (int back = 0; back <= within; ++back) {
        const int slot = p.forest.diagonal(dof) - back;
        p.A[w][slot] = implicit_entry(p, w, dof, dof - back, p.M[w][slot]);
      }
      x[dof] = total_force(p, w, dof);
    });
    WarpTeam::sync();
  }
};

template <class P>
void launch_fused(Call& call, const P& problem) {
  const Schedule& schedule = call.prepared<Schedule>();
  const std::size_t bytes = sizeof(float) * schedule.floats();
  if (!has_lone_bodies(call.prepared<ModelTables>().host))
    return launch_per_world<WarpTeam>(call, Fused<P, Lone::none>{problem, schedule}, bytes);
  if constexpr (std::is_same_v<P, Problem>) {
    if (problem.worlds.count > call.tunable("few-worlds")) {
      launch_loops<LoneBodies>(call, problem);
      return launch_per_world<WarpTeam>(call, Fused<P, Lone::solved_before>{problem, schedule}, bytes);
    }
  }
  launch_per_world<WarpTeam>(call, Fused<P, Lone::solved_here>{problem, schedule}, bytes);
}

void enqueue_fused(Call& call) {
  const Model<float>& host = call.prepared<ModelTables>().host;
  if (!Problem::is_implicit(host) || *host.opt_integrator == integrator::implicit || !call.prepared<Schedule>().fits)
    return enqueue<OneKernel<WarpTeam>>(call);
  has_extended_forces(host) ? launch_fused(call, Extended(call)) : launch_fused(call, Problem(call));
}

const std::vector<Operand> outputs{{"qacc_step"},    {"qvel_next"},    {"qpos_next"},      {"tree_asleep_next"},
                                   {"act_next"},     {"rk_done_next"}, {"rk_qpos_next"},   {"rk_act_next"},
                                   {"rk_qvel_next"}, {"rk_qacc_next"}, {"rk_act_dot_next"}};
const std::vector<Tunable> parts{choice("factor", {"serial", "fused-gather", "warp"}),
                                 choice("solve", {"serial", "level-gather", "warp"})};

const Registration serial{{
    .name = "integrate/serial",
    .summary = "one thread for each world steps the velocities, and then the positions",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .float32 = enqueue<OneKernel<Solo>>,
}};

const Registration parallel{{
    .name = "integrate/parallel",
    .summary = "a thread for each dof steps the velocities, and then one for each body the positions",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .twins = {{"integrate/serial"}},
    .float32 = enqueue<KernelPerLoop>,
}};

const Registration warp{{
    .name = "integrate/warp",
    .summary = "a warp for each world steps the velocities and the positions in one kernel",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .twins = {{"integrate/serial"}},
    .float32 = enqueue<OneKernel<WarpTeam>>,
}};

const Registration fused{{
    .name = "integrate/fused",
    .summary = "a warp for each world builds, factors and solves the implicit step on chip, in the same kernel",
    .claims = deterministic,
    .operands = outputs,
    .tunables = {choice("factor", {"warp"}), choice("solve", {"warp"}), {"few-worlds", 1024, 0, 1 << 20}},
    .twins = {{"integrate/warp:factor=warp:solve=warp"}, {"integrate/fused:few-worlds=0"}},
    .float32 = enqueue_fused,
}};

}  // namespace
}  // namespace truestep::gpu::integrate
