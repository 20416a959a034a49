// What `integrate` does after each evaluation of the classical Runge–Kutta method. After the first three it gives the
// state of the next evaluation, which is half a step, half a step and a whole step from the start, at the latest rate.
// After the fourth it takes the step, at the rates' mean with the weights 1, 2, 2 and 1.
#pragma once

#include "reference/step/actuation.hpp"

namespace truestep::reference {

// The rate of a rotation vector r = θn whose body spins at ω: ω + ½ r × ω + (1 − ½θ cot ½θ) n × (n × ω).
template <class Real>
Vec3<Real> rate_of_rotation_vector(const Vec3<Real>& r, const Vec3<Real>& spin) {
  if (static_cast<double>(length(r)) < model_guard) return spin;
  const Real half =
      wrapped(length(r), Real(0), Real(Real(2) * rounded_pi<Real>()), "a rotation against half a turn") / Real(2);
  const auto [cosine, sine] = cosine_and_sine(half);
  const Vec3<Real> n = unit(r);
  const Real bend = Real(1) - known_within(Real(half * cosine / sine), Real(0), Real(1));
  return isotropic(spin + cross(n, spin) * half + cross(n, cross(n, spin)) * bend);
}

template <class Real>
class RungeKutta {
  using Rates = std::array<Real, rk4_evaluations>;  // up to the latest
  static constexpr int kept = rk4_evaluations - 1;

 public:
  RungeKutta(const StepModel& model, StepData<Real>& data) : m(model), data_(data) {}

  void advance() {
    const auto step = data_.output("qacc_step");
    const auto velocity = data_.output("qvel_next");
    for (int dof = 0; dof < m.nv; ++dof)
      velocity.put(dof, rates("qvel", dof)[0] + h_ * step.put(dof, combined(rates("qacc", dof))));
    const auto position = data_.output("qpos_next");
    for (int joint = 0; joint < m.njnt; ++joint) move(joint, position);
    const auto act = data_.output("act_next");
    for (int slot = 0; slot < m.na; ++slot) {
      const int id = m.act_actuatorid[slot];
      const Real first = start("act")[slot];
      const Real rate = is_disabled(m, id) ? Real(0) : combined(rates("act_dot", slot));
      act.put(slot, done_ == kept ? next_activation(m, id, first, rate) : Real(first + h_ * rate));
    }
    remember();
  }

 private:
  static Real share_of_step(int evaluation) { return evaluation < 2 ? 0.5 : 1; }

  [[nodiscard]] Column<Real> start(const std::string& name) const {
    return data_.input(done_ == 0 ? name : "rk_" + name);
  }

  [[nodiscard]] Rates rates(const std::string& name, int index) const {
    Rates all{};
    for (int k = 0; k < done_; ++k) all[k] = data_.input("rk_" + name)[kept * index + k];
    all[done_] = data_.input(name)[index];
    return all;
  }

  [[nodiscard]] Real combined(const Rates& all) const {
    if (done_ < kept) return share_of_step(done_) * all[done_];
    const Real sixth = Real(1) / Real(6);
    const Real third = Real(1) / Real(3);
    return all[0] * sixth + all[1] * third + all[2] * third + all[3] * sixth;
  }

  void move(int joint, const Column<Real>& position) const {
    const int type = m.jnt_type[joint];
    const int q = m.jnt_qposadr[joint];
    const int dof = m.jnt_dofadr[joint];
    const int straight = type < joint_type::slide ? joint_type::dofs[type] - 3 : 1;
    for (int k = 0; k < straight; ++k)
      position.put(q + k, start("qpos")[q + k] + h_ * combined(rates("qvel", dof + k)));
    if (type >= joint_type::slide) return;

    std::array<Rates, 3> spins;
    for (int k = 0; k < 3; ++k) spins[k] = rates("qvel", dof + straight + k);
    const auto spin_in = [&](int at) { return Vec3<Real>{{spins[0][at], spins[1][at], spins[2][at]}}; };
    for (int at = 1; at <= done_ && follows(m, rule::munthe_kaas); ++at) {
      const Vec3<Real> rate = rate_of_rotation_vector(spin_in(at - 1) * Real(h_ * share_of_step(at - 1)), spin_in(at));
      for (int k = 0; k < 3; ++k) spins[k][at] = rate[k];
    }
    const Vec3<Real> spin{{combined(spins[0]), combined(spins[1]), combined(spins[2])}};
    position.put(0, turned(start("qpos").template tuple<4>(0, q + straight), spin, h_), q + straight);
  }

  // The slots of the evaluations that are still to come keep what they hold.
  void remember() {
    for (const auto& [name, count] : {std::pair("qpos", m.nq), std::pair("act", m.na)}) {
      const auto next = data_.output("rk_" + std::string(name) + "_next");
      for (int i = 0; i < count; ++i) next.put(i, start(name)[i]);
    }
    for (const auto& [name, count] : {std::pair("qvel", m.nv), std::pair("qacc", m.nv), std::pair("act_dot", m.na)}) {
      const auto before = data_.input("rk_" + std::string(name));
      const auto next = data_.output("rk_" + std::string(name) + "_next");
      for (int i = 0; i < kept * count; ++i) next.put(i, i % kept == done_ ? data_.input(name)[i / kept] : before[i]);
    }
    data_.integer_output("rk_done_next") = {(done_ + 1) % rk4_evaluations};
  }

  const StepModel& m;
  StepData<Real>& data_;
  const int done_ = data_.integers["rk_done"].at(0);
  const Real h_ = *m.opt_timestep;
};

}  // namespace truestep::reference
