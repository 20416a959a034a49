// The loops that follow each evaluation of RK4. The first three lead to the state of the next evaluation, and the
// fourth takes the step.
#pragma once

#include "gpu/common/actuators.hpp"
#include "gpu/integrate/problem.hpp"

namespace truestep::gpu::integrate {

// State that one evaluation hands to the next.
template <class In, class Out>
struct Handed {
  In now;
  Out next;
};

struct RungeKutta : Problem {
  static constexpr int last = rk4_evaluations - 1;

  Vectors<const float> act, act_dot;
  Vectors<float> act_next;
  Handed<Vectors<const std::int32_t>, Vectors<std::int32_t>> done;
  Handed<Vectors<const float>, Vectors<float>> first_qpos, first_act;
  using Rates = Handed<Matrices<const float>, Matrices<float>>;
  Rates velocities, accelerations, activation_rates;

  explicit RungeKutta(Call& call)
      : Problem(call),
        act(call.vectors<const float>("act", m.na == 0)),
        act_dot(call.vectors<const float>("act_dot", m.na == 0)),
        act_next(call.vectors<float>("act_next", m.na == 0)),
        done{call.vectors<const std::int32_t>("rk_done"), call.vectors<std::int32_t>("rk_done_next")},
        first_qpos{call.vectors<const float>("rk_qpos"), call.vectors<float>("rk_qpos_next")},
        first_act{call.vectors<const float>("rk_act", m.na == 0), call.vectors<float>("rk_act_next", m.na == 0)},
        velocities{call.matrices<const float>("rk_qvel"), call.matrices<float>("rk_qvel_next")},
        accelerations{call.matrices<const float>("rk_qacc"), call.matrices<float>("rk_qacc_next")},
        activation_rates{call.matrices<const float>("rk_act_dot", m.na == 0),
                         call.matrices<float>("rk_act_dot_next", m.na == 0)} {}

  [[nodiscard]] SIMT_DEVICE int evaluation(int w) const { return done.now[w][0]; }
  SIMT_DEVICE static float share_of_step(int evaluation) { return evaluation < 2 ? 0.5F : 1; }

  // Of an earlier evaluation, or else the latest.
  [[nodiscard]] SIMT_DEVICE float rate(int w, const Rates& rates, int index, int at, float latest) const {
    return at == evaluation(w) ? latest : rates.now[w](index, at);
  }

  SIMT_DEVICE void remember(int w, const Rates& rates, int index, float latest) const {
    for (int at = 0; at < last; ++at) rates.next[w](index, at) = rate(w, rates, index, at, latest);
  }

  // The weight of each evaluation's rate in what follows the latest.
  [[nodiscard]] SIMT_DEVICE float weight(int w, int at) const {
    if (evaluation(w) < last) return at == evaluation(w) ? share_of_step(at) : 0;
    if (planted(Fault::even_weights)) return 0.25F;
    return at == 0 || at == last ? 1.0F / 6 : 1.0F / 3;
  }

  [[nodiscard]] SIMT_DEVICE float combined(int w, const Rates& rates, int index, float latest) const {
    float sum = weight(w, evaluation(w)) * latest;
    for (int at = 0; at < last && evaluation(w) == last; ++at)
      sum = multiply_add(weight(w, at), rates.now[w](index, at), sum);
    return sum;
  }
};

struct RkVelocities {
  SIMT_ANYWHERE static int items(const RungeKutta& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const RungeKutta& p, int w, int dof) {
    const float step = p.qacc_step[w][dof] = p.combined(w, p.accelerations, dof, p.qacc[w][dof]);
    p.qvel_next[w][dof] = multiply_add(*p.m.opt_timestep, step, p.rate(w, p.velocities, dof, 0, p.qvel[w][dof]));
    p.remember(w, p.velocities, dof, p.qvel[w][dof]);
    p.remember(w, p.accelerations, dof, p.qacc[w][dof]);
    if (dof == 0) p.done.next[w][0] = (p.evaluation(w) + 1) % rk4_evaluations;
  }
};

struct RkPositions {
  SIMT_ANYWHERE static int items(const RungeKutta& p) { return p.m.njnt; }
  SIMT_DEVICE static void run(const RungeKutta& p, int w, int joint) {
    const DeviceModel& m = p.m;
    const float h = *m.opt_timestep;
    const int dof = m.jnt_dofadr[joint];
    const int straight = m.straight_dofs(joint);
    const Vector<const float> q = (p.evaluation(w) == 0 ? p.qpos : p.first_qpos.now)[w].from(m.jnt_qposadr[joint]);
    const Vector<float> next = p.qpos_next[w].from(m.jnt_qposadr[joint]);
    for (int k = 0; k < straight + (m.turns_freely(joint) ? 4 : 0); ++k)
      p.first_qpos.next[w][m.jnt_qposadr[joint] + k] = q[k];
    for (int k = 0; k < straight; ++k)
      next[k] = multiply_add(h, p.combined(w, p.velocities, dof + k, p.qvel[w][dof + k]), q[k]);
    if (!m.turns_freely(joint)) return;

    Vec3 spin{};
    Vec3 rate{};
    for (int at = 0; at <= p.evaluation(w); ++at) {
      const auto own = [&](int k) {
        return p.rate(w, p.velocities, dof + straight + k, at, p.qvel[w][dof + straight + k]);
      };
      const bool corrected = at > 0 && m.follows(rule::munthe_kaas) && !planted(Fault::uncorrected_spin);
      rate = rate_of_rotation_vector(corrected ? rate * (h * RungeKutta::share_of_step(at - 1)) : Vec3{},
                                     {own(0), own(1), own(2)});
      spin = spin.plus(rate, p.weight(w, at));
    }
    store(next.from(straight), unit(load_quat(q, straight)) * rotation(unit(spin), h * length(spin)));
  }

 private:
  // Of r = θn, whose body spins at ω: ω + ½ r × ω + (1 − ½θ cot ½θ) n × (n × ω).
  SIMT_DEVICE static Vec3 rate_of_rotation_vector(const Vec3& r, const Vec3& spin) {
    const float half = wrapped(length(r), 0, 2 * pi) / 2;
    if (magnitude(half) < guard) return spin;
    const Circle at = on_circle(half);
    const Vec3 across = cross(unit(r), spin);
    return spin.plus(across, half).plus(cross(unit(r), across), 1 - half * at.cosine / at.sine);
  }
};

struct RkActivations {
  SIMT_ANYWHERE static int items(const RungeKutta& p) { return p.m.na; }
  SIMT_DEVICE static void run(const RungeKutta& p, int w, int slot) {
    const int id = p.m.act_actuatorid[slot];
    const float first = p.first_act.next[w][slot] = (p.evaluation(w) == 0 ? p.act : p.first_act.now)[w][slot];
    const float rate = p.m.actuator_disabled[id] != 0 ? 0 : p.combined(w, p.activation_rates, slot, p.act_dot[w][slot]);
    p.act_next[w][slot] = p.evaluation(w) == RungeKutta::last ? next_activation(p.m, id, first, rate)
                                                              : multiply_add(*p.m.opt_timestep, rate, first);
    p.remember(w, p.activation_rates, slot, p.act_dot[w][slot]);
  }
};

}  // namespace truestep::gpu::integrate
