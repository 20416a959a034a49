// The loops that make the next state from the step's acceleration.
#pragma once

#include "gpu/common/actuators.hpp"
#include "gpu/integrate/problem.hpp"

namespace truestep::gpu::integrate {

// Each tree's count of rest, before its island has had its say.
struct Rest {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.ntree; }
  SIMT_DEVICE static void run(const Problem& p, int w, int tree) {
    const int state = p.tree_asleep[w][tree];
    const int counted = smaller((state < 0 ? state : fully_awake) + 1, -1);
    p.rest[w][tree] = p.tree_island[w][tree] < 0 ? state : (rests(p, w, tree) ? counted : fully_awake);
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

// An island falls asleep once all of its trees have rested.
struct Sleep {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.ntree; }
  SIMT_DEVICE static void run(const Problem& p, int w, int tree) {
    const Vector<const std::int32_t> island = p.tree_island[w];
    const int rested = planted(Fault::early_sleeper) ? -2 : -1;
    bool sleeps = island[tree] >= 0 && p.rest[w][tree] >= rested;
    for (int other = 0; other < p.m.ntree && sleeps; ++other)
      sleeps = island[other] != island[tree] || p.rest[w][other] >= rested;
    p.asleep_next[w][tree] = sleeps ? island[tree] : p.rest[w][tree];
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

}  // namespace truestep::gpu::integrate
