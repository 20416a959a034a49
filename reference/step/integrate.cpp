// The next state, by Euler with implicit damping, by one of the implicit integrators, or by RK4.
#include "reference/step/implicit.hpp"
#include "reference/step/runge_kutta.hpp"
#include "reference/step/sleep.hpp"
#include "reference/step/stages.hpp"

namespace truestep::reference {
namespace {

// From the last unknown to the first, which fills nothing in.
template <class Real>
std::vector<Real> eliminate(Block<Real> A, std::vector<Real> x) {
  const auto n = static_cast<int>(x.size());
  for (int k = n - 1; k > 0; --k) {
    for (int i = 0; i < k; ++i) {
      if (A[i][k] == 0) continue;
      const Real multiplier = A[i][k] / A[k][k];
      for (int j = 0; j < k; ++j) A[i][j] -= multiplier * A[k][j];
      x[i] -= multiplier * x[k];
    }
  }
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) x[i] -= A[i][j] * x[j];
    x[i] /= A[i][i];
  }
  return x;
}

// |U||L| of that elimination.
Block<double> sizes_of_factors(const Block<Bounded>& A) {
  const auto n = static_cast<int>(A.size());
  Block<double> rest(n, std::vector<double>(n));
  Block<double> sizes = rest;
  for (int entry = 0; entry < n * n; ++entry) rest[entry / n][entry % n] = A[entry / n][entry % n].value();
  for (int k = n - 1; k >= 0; --k) {
    for (int i = 0; i <= k; ++i) {
      if (rest[i][k] == 0) continue;
      const double multiplier = rest[i][k] / rest[k][k];
      for (int j = 0; j <= k; ++j) sizes[i][j] += std::abs(multiplier * rest[k][j]);
      for (int j = 0; j < k && i < k; ++j) rest[i][j] -= multiplier * rest[k][j];
    }
  }
  return sizes;
}

// A factor and its two substitutions solve exactly with a matrix that is off by γ(3n + 4)·|Lᵀ||D||L|, and that is at
// most √(A[i, i]·A[j, j]) entry by entry. This holds at any conditioning. A matrix that need not be
// positive definite, which is `general`, may have larger factors than that.
void judge_by_residual(const Block<Bounded>& A, const std::vector<Bounded>& force, const std::vector<Bounded>& x,
                       int first, bool general, const Column<Bounded>& imbalance) {
  const auto n = static_cast<int>(force.size());
  const Block<double> factors = general ? sizes_of_factors(A) : Block<double>{};
  for (int i = 0; i < n; ++i) {
    Bounded residual = -force[i];
    double size = 0;
    for (int j = 0; j < n; ++j) {
      residual += A[i][j] * x[j];
      const double unsymmetric = std::abs(A[i][j].value() - A[j][i].value());
      const double entry = std::sqrt(std::abs(A[i][i].value() * A[j][j].value())) + unsymmetric;
      size += (general ? std::max(entry, factors[i][j]) : entry) * (std::abs(x[j].value()) + x[j].error());
    }
    imbalance.put(first + i, Bounded(residual.value(), residual.error() + (3 * n + 4) * step_roundoff / 2 * size));
  }
}

// An engine that does not show its acceleration has it in the change of the velocity, to within the rounding of that.
Bounded observed_step(const StepModel& m, StepData<Bounded>& data, int dof) {
  if (data.observed.contains("qacc_step")) return data.observed.at("qacc_step")[dof];
  const double next = data.observed.at("qvel_next")[dof];
  const double step = (next - data.input("qvel")[dof].value()) / *m.opt_timestep;
  return Bounded::rounded(step, step_roundoff * std::abs(next) / *m.opt_timestep);
}

template <class Real>
void accelerate(const StepModel& m, StepData<Real>& data) {
  const auto step = data.output("qacc_step");
  const bool damped =
      m.npolydof > 0 || std::any_of(m.dof_damping, m.dof_damping + m.nv, [](double damping) { return damping > 0; });
  if (*m.opt_integrator == integrator::euler && !(damped && *m.opt_eulerdamp != 0)) {
    for (int dof = 0; dof < m.nv; ++dof) step.put(dof, data.input("qacc")[dof]);
    return;
  }
  const auto imbalance = data.output("imbalance");
  const ImplicitMatrix<Real> matrix(m, data);
  for (int tree = 0; tree < m.ntree; ++tree) {
    const int first = m.tree_dofadr[tree];
    const Block<Real>& A = matrix.block(tree);
    std::vector<Real> x(A.size());
    for (int k = 0; k < std::ssize(x); ++k)
      x[k] = data.input("qfrc_smooth")[first + k] + data.input("qfrc_constraint")[first + k];
    if constexpr (is_bounded<Real>) {
      const std::vector<Bounded> force = x;
      for (int k = 0; k < std::ssize(x); ++k) x[k] = observed_step(m, data, first + k);
      judge_by_residual(A, force, x, first, *m.opt_integrator == integrator::implicit || m.nfluidgeom > 0, imbalance);
    } else {
      x = eliminate(A, x);
    }
    for (int k = 0; k < std::ssize(x); ++k) step.put(first + k, x[k]);
  }
}

template <class Real>
void advance(const StepModel& m, StepData<Real>& data) {
  const auto& asleep = data.integer_output("tree_asleep_next") = count_rest(m, data);
  const auto qpos = data.input("qpos");
  const auto qvel = data.input("qvel");
  const auto step = data.input("qacc_step");
  const auto velocity = data.output("qvel_next");
  const auto position = data.output("qpos_next");
  const Real h = *m.opt_timestep;
  for (int dof = 0; dof < m.nv; ++dof)
    velocity.put(dof, asleep[m.dof_treeid[dof]] >= 0 ? Real(0) : qvel[dof] + h * step[dof]);
  for (int joint = 0; joint < m.njnt; ++joint) {
    const int type = m.jnt_type[joint];
    const int q = m.jnt_qposadr[joint];
    const int dof = m.jnt_dofadr[joint];
    const bool frozen = asleep[m.dof_treeid[dof]] >= 0;
    const int straight = type < joint_type::slide ? joint_type::dofs[type] - 3 : 1;
    for (int k = 0; k < straight; ++k) position.put(q + k, qpos[q + k] + h * velocity[dof + k]);
    if (type >= joint_type::slide) continue;
    const auto turn = qpos.template tuple<4>(0, q + straight);
    const auto spin = velocity.template tuple<3>(0, dof + straight);
    position.put(0, frozen ? turn : turned(turn, spin, h), q + straight);
  }
}

template <class Real>
void advance_activations(const StepModel& m, StepData<Real>& data) {
  const auto next = data.output("act_next");
  for (int slot = 0; slot < m.na; ++slot) {
    const int id = m.act_actuatorid[slot];
    Real act = next_activation(m, id, data.input("act")[slot], data.input("act_dot")[slot]);
    if (const std::optional<Real> period = period_of_activation<Real>(m, id))
      act = wrapped(act, data.input("actuator_length")[id], *period, "a servo's way round");
    next.put(slot, act);
  }
}

}  // namespace

template <class Real>
void integrate(const StepModel& m, StepData<Real>& data) {
  if (*m.opt_integrator == integrator::rk4) {
    data.integer_output("tree_asleep_next") = count_rest(m, data);
    RungeKutta<Real>(m, data).advance();
    return;
  }
  accelerate(m, data);
  advance(m, data);
  advance_activations(m, data);
}

TRUESTEP_BUILD_STAGE(integrate);

}  // namespace truestep::reference
