// The next state. An implicit step first solves for its acceleration, with variants of the stages for M.
#include "gpu/common/loops.hpp"
#include "gpu/integrate/extended_implicit.hpp"
#include "gpu/integrate/full_implicit.hpp"
#include "gpu/integrate/runge_kutta.hpp"
#include "gpu/module/part.hpp"

namespace truestep::gpu::integrate {
namespace {

struct Sleep {
  SIMT_ANYWHERE static int items(const Problem& /*p*/) { return 1; }
  SIMT_DEVICE static void run(const Problem& p, int w, int /*item*/) {
    const DeviceModel& m = p.m;
    const Vector<const std::int32_t> island = p.tree_island[w];
    for (int tree = 0; tree < m.ntree; ++tree) p.restless[w][tree] = 0;
    for (int tree = 0; tree < m.ntree; ++tree) {
      int state = p.tree_asleep[w][tree];
      if (island[tree] >= 0) {
        state = rests(p, w, tree) ? smaller((state < 0 ? state : fully_awake) + 1, -1) : fully_awake;
        if (state < (planted(Fault::early_sleeper) ? -2 : -1)) p.restless[w][island[tree]] = 1;
      }
      p.asleep_next[w][tree] = state;
    }
    for (int tree = 0; tree < m.ntree; ++tree) {
      if (island[tree] >= 0 && p.restless[w][island[tree]] == 0) p.asleep_next[w][tree] = island[tree];
    }
  }

 private:
  SIMT_DEVICE static bool rests(const Problem& p, int w, int tree) {
    const DeviceModel& m = p.m;
    bool slow = m.tree_may_sleep[tree] != 0;
    for (int k = 0, dof = m.tree_dofadr[tree]; slow && k < m.tree_dofnum[tree]; ++k, ++dof)
      slow = p.qvel[w][dof] == 0 || m.dof_length[dof] * magnitude(p.qvel[w][dof]) < *m.opt_sleep_tolerance;
    return slow && !p.applied.push(m, w, tree);
  }
};

struct Velocities {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    if (!p.implicit) p.qacc_step[w][dof] = p.qacc[w][dof];
    const bool asleep = p.asleep_next[w][p.m.dof_treeid[dof]] >= 0;
    p.qvel_next[w][dof] = asleep ? 0 : multiply_add(*p.m.opt_timestep, p.qacc_step[w][dof], p.qvel[w][dof]);
  }
};

struct Positions {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    const DeviceModel& m = p.m;
    const float h = *m.opt_timestep;
    for (int joint = m.body_jntadr[body]; joint < m.body_jntadr[body] + m.body_jntnum[body]; ++joint) {
      const Vector<const float> q = p.qpos[w].from(m.jnt_qposadr[joint]);
      const Vector<float> next = p.qpos_next[w].from(m.jnt_qposadr[joint]);
      const Vector<const float> v =
          (planted(Fault::old_velocity) ? p.qvel[w] : p.qvel_next[w].read_only()).from(m.jnt_dofadr[joint]);
      const int straight = m.straight_dofs(joint);
      for (int k = 0; k < straight; ++k) next[k] = multiply_add(h, v[k], q[k]);
      if (!m.turns_freely(joint)) continue;
      const Quat turn = load_quat(q, straight);
      const Vec3 spin = load_vec3(v, straight);
      const bool asleep = p.asleep_next[w][m.body_treeid[body]] >= 0;
      const bool unguarded = planted(Fault::unguarded_spin);
      const Vec3 axis = unguarded ? spin * (1 / length(spin)) : unit(spin);
      store(next.from(straight), asleep && !unguarded ? turn : unit(turn) * rotation(axis, h * length(spin)));
    }
  }
};

// The target of an integrating servo on a rotation stays within half a turn of the length.
struct Activations {
  SIMT_ANYWHERE static int items(const Extended& p) { return p.m.na; }
  SIMT_DEVICE static void run(const Extended& p, int w, int slot) {
    const int id = p.m.act_actuatorid[slot];
    const float act = next_activation(p.m, id, p.act[w][slot], p.act_dot[w][slot]);
    const float period = p.m.actuator_disabled[id] == disabled_by_flag ? 0 : period_of_servo(p.m, id);
    p.act_next[w][slot] = wrapped(act, p.actuator_length[w][id], period);
  }
};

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
    Launch::template loops<Sleep, RkVelocities, RkPositions, RkActivations>(call, RungeKutta(call));
  } else if (has_extended_forces(host) || *host.opt_integrator == integrator::implicit) {
    const Extended problem(call);
    if (problem.implicit) accelerate(call, problem, Launch::in_parallel);
    Launch::template loops<Sleep, Velocities, Positions, Activations>(call, problem);
  } else {
    const Problem problem(call);
    if (problem.implicit) {
      launch_loops<ImplicitRows>(call, problem, Launch::in_parallel);
      solve_all_trees(call, problem, Launch::in_parallel);
    }
    Launch::template loops<Sleep, Velocities, Positions>(call, problem);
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

}  // namespace
}  // namespace truestep::gpu::integrate
