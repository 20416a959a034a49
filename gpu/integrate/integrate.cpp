// The next state. An implicit step first solves for its acceleration, with variants of the stages for M.
#include "gpu/common/loops.hpp"
#include "gpu/integrate/implicit.hpp"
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

void prepare_implicit(Call& call, const Problem& problem, bool in_parallel) {
  if (!problem.implicit) return;
  launch_loops<ImplicitRows>(call, problem, in_parallel);
  solve_implicit(call, problem);
  if (has_lone_bodies(call.prepared<ModelTables>().host)) launch_loops<LoneBodies>(call, problem, in_parallel);
}

template <class Team>
void enqueue_in_turn(Call& call) {
  const Problem problem(call);
  prepare_implicit(call, problem, Team::width() > 1);
  launch_per_world<Team>(call, InTurn<Problem, Sleep, Velocities, Positions>{problem});
}

void enqueue_parallel(Call& call) {
  const Problem problem(call);
  prepare_implicit(call, problem, true);
  launch_loops<Sleep, Velocities, Positions>(call, problem);
}

const std::vector<Operand> outputs{{"qacc_step"}, {"qvel_next"}, {"qpos_next"}, {"tree_asleep_next"}};
const std::vector<Tunable> parts{choice("factor", {"serial", "fused-gather", "warp"}),
                                 choice("solve", {"serial", "level-gather", "warp"})};

const Registration serial{{
    .name = "integrate/serial",
    .summary = "one thread for each world steps the velocities, and then the positions",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .float32 = enqueue_in_turn<Solo>,
}};

const Registration parallel{{
    .name = "integrate/parallel",
    .summary = "a thread for each dof steps the velocities, and then one for each body the positions",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .twins = {{"integrate/serial"}},
    .float32 = enqueue_parallel,
}};

const Registration warp{{
    .name = "integrate/warp",
    .summary = "a warp for each world steps the velocities and the positions in one kernel",
    .claims = deterministic,
    .operands = outputs,
    .tunables = parts,
    .twins = {{"integrate/serial"}},
    .float32 = enqueue_in_turn<WarpTeam>,
}};

}  // namespace
}  // namespace truestep::gpu::integrate
