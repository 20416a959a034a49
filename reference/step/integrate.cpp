// The next state, by Euler with implicit damping or by implicitfast.
#include "reference/step/sleep.hpp"
#include "reference/step/stages.hpp"

namespace truestep::reference {
namespace {

// One tree's block of the matrix that the step solves with, by rows.
template <class Real>
using Block = std::vector<std::vector<Real>>;

bool is_lone_free_body(const StepModel& m, int tree) {
  const int body = m.tree_bodyadr[tree];
  return *m.opt_integrator == implicitfast && m.tree_dofnum[tree] == 6 &&
         m.jnt_type[m.body_jntadr[body]] == joint_type::free &&
         (follows(m, rule::gyroscopic_children) || m.body_subtreemass[body] == m.body_mass[body]);
}

// The bias force is quadratic in the velocity, so a central difference gives its derivative exactly.
template <class Real>
void add_gyroscopic(const StepModel& m, StepData<Real>& data, int tree, Block<Real>& A) {
  const int first = m.tree_dofadr[tree];
  const auto S = [&](int k) { return data.input("cdof").spatial(first + k); };
  // The bodies of a tree have their inertias about one point, and here they have one velocity too.
  auto I = data.input("cinert").template tuple<10>(m.tree_bodyadr[tree]);
  for (int child = 1; child < m.tree_bodynum[tree] && follows(m, rule::gyroscopic_children); ++child)
    I = I + data.input("cinert").template tuple<10>(m.tree_bodyadr[tree] + child);
  const auto force_with = [&](int changed, int change) {
    std::array<Spatial<Real>, 2> parts;  // of translation and of rotation
    for (int k = 0; k < 6; ++k)
      parts[k / 3] = parts[k / 3] + S(k) * (data.input("qvel")[first + k] + Real(k == changed ? change : 0));
    const Spatial<Real> V = parts[0] + parts[1];
    return momentum(I, parts[0].cross_motion(parts[1])) + V.cross_force(momentum(I, V));
  };
  for (int j = 0; j < 6; ++j) {
    const Spatial<Real> change = force_with(j, 1) + force_with(j, -1) * Real(-1);
    for (int i = 0; i < 6; ++i) A[i][j] += Real(*m.opt_timestep / 2) * dot(S(i), change);
  }
}

// A force that is clamped does not change with the velocity.
template <class Real>
bool is_saturated(const StepModel& m, StepData<Real>& data, int id) {
  const auto is_at_an_end = [](const Real& force, const double* range) {
    return static_cast<double>(force) <= range[0] || static_cast<double>(force) >= range[1];
  };
  if (m.actuator_forcelimited[id] != 0 &&
      is_at_an_end(data.input("actuator_force")[id], m.actuator_forcerange + 2 * id))
    return true;
  const int joint = m.actuator_trnid[2 * id];
  return follows(m, rule::clamped_joint_slope) && m.jnt_actfrclimited[joint] != 0 &&
         is_at_an_end(data.input("qfrc_actuator")[m.jnt_dofadr[joint]], m.jnt_actfrcrange + 2 * joint);
}

template <class Real>
void add_actuators(const StepModel& m, StepData<Real>& data, int tree, Block<Real>& A) {
  for (int id = 0; id < m.nu; ++id) {
    const int joint = m.actuator_trnid[2 * id];
    const int dof = m.jnt_dofadr[joint];
    if (m.dof_treeid[dof] != tree || is_saturated(m, data, id)) continue;
    Real control = data.input("ctrl")[id];
    if (follows(m, rule::clamped_control_slope) && m.actuator_ctrllimited[id] != 0)
      control = clamped(control, Real(m.actuator_ctrlrange[2 * id]), Real(m.actuator_ctrlrange[2 * id + 1]));
    Real slope = m.actuator_biastype[id] == affine ? m.actuator_biasprm[10 * id + 2] : 0;
    if (m.actuator_gaintype[id] == affine) slope += Real(m.actuator_gainprm[10 * id + 2]) * control;
    const double* gear = m.actuator_gear + 6 * id;
    const int count = joint_type::dofs[m.jnt_type[joint]];
    const int first = dof - m.tree_dofadr[tree];
    for (int entry = 0; entry < count * count; ++entry) {
      const int i = entry / count;
      const int j = entry % count;
      if (i == j || m.dof_simplenum[dof] == 0 || is_lone_free_body(m, tree))
        A[first + i][first + j] -= Real(*m.opt_timestep) * Real(gear[i]) * slope * Real(gear[j]);
    }
  }
}

// `slot` runs through M.
template <class Real>
Block<Real> implicit_block(const StepModel& m, StepData<Real>& data, int tree, int& slot) {
  const int first = m.tree_dofadr[tree];
  const auto M = data.input("M");
  Block<Real> A(m.tree_dofnum[tree], std::vector<Real>(m.tree_dofnum[tree]));
  for (int i = 0; i < std::ssize(A); ++i) {
    for (const int j : mass_columns(m, first + i)) A[i][j - first] = A[j - first][i] = M[slot++];
    A[i][i] += Real(*m.opt_timestep) * Real(m.dof_damping[first + i]);
  }
  if (*m.opt_integrator == implicitfast) add_actuators(m, data, tree, A);
  if (is_lone_free_body(m, tree)) add_gyroscopic(m, data, tree, A);
  return A;
}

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

// A factor and its two substitutions solve exactly with a matrix that is off by γ(3n + 4)·|Lᵀ||D||L|, and that is at
// most √(A[i, i]·A[j, j]) entry by entry. This holds at any conditioning.
void judge_by_residual(const Block<Bounded>& A, const std::vector<Bounded>& force, const std::vector<Bounded>& x,
                       int first, const Column<Bounded>& imbalance) {
  const auto n = static_cast<int>(force.size());
  for (int i = 0; i < n; ++i) {
    Bounded residual = -force[i];
    double size = 0;
    for (int j = 0; j < n; ++j) {
      residual += A[i][j] * x[j];
      const double unsymmetric = std::abs(A[i][j].value() - A[j][i].value());
      size += (std::sqrt(std::abs(A[i][i].value() * A[j][j].value())) + unsymmetric) *
              (std::abs(x[j].value()) + x[j].error());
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
  const bool damped = std::any_of(m.dof_damping, m.dof_damping + m.nv, [](double damping) { return damping > 0; });
  if (*m.opt_integrator != implicitfast && !(damped && *m.opt_eulerdamp != 0)) {
    for (int dof = 0; dof < m.nv; ++dof) step.put(dof, data.input("qacc")[dof]);
    return;
  }
  const auto imbalance = data.output("imbalance");
  for (int tree = 0, slot = 0; tree < m.ntree; ++tree) {
    const int first = m.tree_dofadr[tree];
    const Block<Real> A = implicit_block(m, data, tree, slot);
    std::vector<Real> x(A.size());
    for (int k = 0; k < std::ssize(x); ++k)
      x[k] = data.input("qfrc_smooth")[first + k] + data.input("qfrc_constraint")[first + k];
    if constexpr (is_bounded<Real>) {
      const std::vector<Bounded> force = x;
      for (int k = 0; k < std::ssize(x); ++k) x[k] = observed_step(m, data, first + k);
      judge_by_residual(A, force, x, first, imbalance);
    } else {
      x = eliminate(A, x);
    }
    for (int k = 0; k < std::ssize(x); ++k) step.put(first + k, x[k]);
  }
}

}  // namespace

template <class Real>
void integrate(const StepModel& m, StepData<Real>& data) {
  accelerate(m, data);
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
    position.put(0, frozen ? turn : product(unit(turn), rotation(unit(spin), Real(h * length(spin)))), q + straight);
  }
}

TRUESTEP_BUILD_STAGE(integrate);

}  // namespace truestep::reference
