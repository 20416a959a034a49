// The activations and the forces of the actuators.
#pragma once

#include "reference/step/muscle.hpp"
#include "reference/step/transmission.hpp"

namespace truestep::reference {

inline bool is_disabled(const StepModel& m, int id) { return m.ntrn > 0 && m.actuator_disabled[id] != 0; }
inline bool has_activation(const StepModel& m, int id) { return m.ntrn > 0 && m.actuator_actadr[id] >= 0; }

template <class Real>
Real within(const Real& x, const std::int32_t* limited, const double* ranges, int id) {
  return limited[id] != 0 ? clamped(x, Real(ranges[2 * id]), Real(ranges[2 * id + 1])) : x;
}

template <class Real>
Real clamped_control(const StepModel& m, StepData<Real>& data, int id) {
  return within(data.input("ctrl")[id], m.actuator_ctrllimited, m.actuator_ctrlrange, id);
}

// A position servo on a rotation in space takes the shorter way round. This is a whole turn of it.
template <class Real>
std::optional<Real> period_of_servo(const StepModel& m, int id) {
  const bool servo = m.actuator_gaintype[id] == 0 && m.actuator_biastype[id] == affine &&
                     m.actuator_gainprm[10 * id] == -m.actuator_biasprm[10 * id + 1] &&
                     (m.ntrn == 0 || m.actuator_dyntype[id] <= activation::integrator);
  const std::int32_t kind = transmission_of(m, id);
  const double* gear = m.actuator_gear + 6 * id;
  const bool on_ball =
      kind <= transmission::joint_in_parent && m.jnt_type[m.actuator_trnid[2 * id]] == joint_type::ball;
  const bool on_sites =
      kind == transmission::site && m.actuator_trnid[2 * id + 1] >= 0 && std::count(gear, gear + 3, 0) == 3;
  if (!servo || !(on_ball || on_sites)) return std::nullopt;
  const Real arm = length(Vec3<Real>::load(gear, on_sites ? 1 : 0));
  if (!(static_cast<double>(arm) > 0)) return std::nullopt;
  return Real(2) * rounded_pi<Real>() * arm;
}

// The step keeps the target of an integrating servo within half of this from the length.
template <class Real>
std::optional<Real> period_of_activation(const StepModel& m, int id) {
  return m.actuator_disabled[id] == disabled_by_flag ? std::nullopt : period_of_servo<Real>(m, id);
}

template <class Real>
Real activation_rate(const StepModel& m, int id, const Real& control, const Real& act) {
  if (m.actuator_disabled[id] == disabled_by_flag) return 0;
  const double* parameters = m.actuator_dynprm + 10 * id;
  if (m.actuator_dyntype[id] == activation::integrator) return control;
  if (m.actuator_dyntype[id] == activation::muscle) return muscle_activation_rate(parameters, control, act);
  return (control - act) / guarded(Real(parameters[0]));
}

// An exact filter with the time constant τ moves for τ·(1 − exp(−h/τ)) at its first rate.
template <class Real>
Real next_activation(const StepModel& m, int id, const Real& act, const Real& rate) {
  if (m.actuator_disabled[id] == disabled_by_flag) return act;
  Real time = is_disabled(m, id) ? 0 : *m.opt_timestep;
  if (m.actuator_dyntype[id] == activation::exact_filter && !is_disabled(m, id)) {
    const Real tau = guarded(Real(m.actuator_dynprm[10 * id]));
    time = tau * (Real(1) - exponential(Real(-time / tau)));
  }
  return within(Real(act + rate * time), m.actuator_actlimited, m.actuator_actrange, id);
}

// What the gain of an actuator with an activation multiplies.
template <class Real>
Real acting_activation(const StepModel& m, StepData<Real>& data, int id) {
  const int slot = m.actuator_actadr[id];
  const Real act = data.input("act")[slot];
  return m.actuator_actearly[id] != 0 ? next_activation(m, id, act, data.input("act_dot")[slot]) : act;
}

// Before any limit.
template <class Real>
Real actuator_force(const StepModel& m, StepData<Real>& data, int id, const Real& length, const Real& velocity) {
  if (is_disabled(m, id)) return 0;
  const Vec3<Real> state{{Real(1), length, velocity}};
  Real x = has_activation(m, id) ? acting_activation(m, data, id) : clamped_control(m, data, id);
  if (const std::optional<Real> period = period_of_servo<Real>(m, id))
    x = wrapped(x, length, *period, "a servo's way round");
  Real gain = m.actuator_gainprm[10 * id];
  if (m.actuator_gaintype[id] == affine) gain = dot(Vec3<Real>::load(m.actuator_gainprm + 10 * id), state);
  if (m.actuator_gaintype[id] == muscle_curve) gain = Muscle<Real>(m, m.actuator_gainprm, id, length).gain(velocity);
  Real bias = 0;
  if (m.actuator_biastype[id] == affine) bias = dot(Vec3<Real>::load(m.actuator_biasprm + 10 * id), state);
  if (m.actuator_biastype[id] == muscle_curve) bias = Muscle<Real>(m, m.actuator_biasprm, id, length).bias();
  return gain * x + bias;
}

// The tendon whose limit holds for the sum of its actuators' forces, or −1.
inline int limiting_tendon(const StepModel& m, int id) {
  const int target = m.actuator_trnid[2 * id];
  return transmission_of(m, id) == transmission::tendon && m.tendon_actfrclimited[target] != 0 ? target : -1;
}

template <class Real, class Forces>
std::vector<Real> totals_of_tendons(const StepModel& m, const Forces& forces) {
  std::vector<Real> totals(m.ntendon);
  for (int id = 0; id < m.nu; ++id) {
    if (limiting_tendon(m, id) >= 0) totals[limiting_tendon(m, id)] += forces[id];
  }
  return totals;
}

// Scales the forces on each tendon alike, so that their sum is in its range.
template <class Real>
void limit_on_tendons(const StepModel& m, std::vector<Real>& forces) {
  const std::vector<Real> totals = totals_of_tendons<Real>(m, forces);
  std::vector<std::optional<Real>> scales(m.ntendon);
  for (int tendon = 0; tendon < m.ntendon; ++tendon) {
    const Real& total = totals[tendon];
    if (static_cast<double>(total) == 0) continue;
    const Real least = m.tendon_actfrcrange[2 * tendon];
    const Real most = m.tendon_actfrcrange[2 * tendon + 1];
    if (is_less(total, least, "a tendon's force against its limit")) {
      scales[tendon] = least / total;
    } else if (is_less(most, total, "a tendon's force against its limit")) {
      scales[tendon] = most / total;
    }
  }
  for (int id = 0; id < m.nu; ++id) {
    if (const int tendon = limiting_tendon(m, id); tendon >= 0 && scales[tendon])
      forces[id] = forces[id] * *scales[tendon];
  }
}

// `compensation` is that of gravity on each dof, if the model has any.
template <class Real>
void actuation(const StepModel& m, StepData<Real>& data, const std::vector<Real>& compensation) {
  const auto lengths = data.output("actuator_length");
  const auto J = data.output("actuator_J");
  const auto velocities = data.output("actuator_velocity");
  const auto rates = data.output("act_dot");
  std::vector<SparseRow<Real>> rows(m.nu);
  std::vector<Real> unlimited(m.nu);
  for (int id = 0; id < m.nu; ++id) {
    Stretch<Real> own = Transmission<Real>(m, data, id).stretch();
    if (m.ntrn > 0) own = {lengths.put(id, own.length), actuator_layout(m).put(J, id, own.row)};
    Real velocity = times(own.row, data.input("qvel"));
    if (is_bounded<Real> && transmission_of(m, id) == transmission::tendon) {
      const auto zeros = with_cancelled_entries<Real>(m, data, m.actuator_trnid[2 * id], {});
      if (!zeros.empty()) velocity += Real(m.actuator_gear[6 * id]) * times(zeros, data.input("qvel"));
    }
    if (m.ntrn > 0) velocity = velocities.put(id, m.actuator_disabled[id] == disabled_by_flag ? Real(0) : velocity);
    if (has_activation(m, id)) {
      const int slot = m.actuator_actadr[id];
      rates.put(slot, activation_rate(m, id, clamped_control(m, data, id), data.input("act")[slot]));
    }
    unlimited[id] = actuator_force(m, data, id, own.length, velocity);
    rows[id] = std::move(own.row);
  }
  limit_on_tendons(m, unlimited);

  const auto forces = data.output("actuator_force");
  const auto on_dofs = data.output("qfrc_actuator");
  std::vector<Real> sums(m.nv);
  for (int id = 0; id < m.nu; ++id) {
    const Real force = forces.put(id, within(unlimited[id], m.actuator_forcelimited, m.actuator_forcerange, id));
    for (const auto& [dof, arm] : rows[id]) sums[dof] += arm * force;
  }
  for (int dof = 0; dof < m.nv; ++dof) {
    const int joint = m.dof_jntid[dof];
    if (m.ngravjnt > 0 && m.jnt_actgravcomp[joint] == compensated_by_actuator) sums[dof] += compensation[dof];
    const bool scalar = m.jnt_type[joint] >= joint_type::slide;
    on_dofs.put(dof, scalar ? within(sums[dof], m.jnt_actfrclimited, m.jnt_actfrcrange, joint) : sums[dof]);
  }
}

}  // namespace truestep::reference
