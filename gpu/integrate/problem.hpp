// The arrays of the `integrate` stage.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/model.hpp"

namespace truestep::gpu::integrate {

// Under implicitfast a lone free body also takes its bias force implicitly, which makes its 6 × 6 block unsymmetric.
SIMT_ANYWHERE bool is_lone_body(const Model<float>& m, int tree) {
  const int body = m.tree_bodyadr[tree];
  return *m.opt_integrator == integrator::implicitfast && m.tree_dofnum[tree] == 6 &&
         m.jnt_type[m.body_jntadr[body]] == joint_type::free &&
         ((m.rules & rule::gyroscopic_children) != 0 || m.body_subtreemass[body] == m.body_mass[body]);
}

// Any other tree is solved in the layout of M.
SIMT_ANYWHERE bool has_whole_block(const Model<float>& m, int tree) {
  return *m.opt_integrator == integrator::implicit || is_lone_body(m, tree);
}

struct Problem {
  Worlds worlds;
  DeviceModel m;
  Forest forest;
  AppliedForces applied;
  bool implicit;  // or else the step takes qacc as it is
  Vectors<const float> qpos, qvel, ctrl, qacc, M, qfrc_smooth, qfrc_constraint, actuator_force, qfrc_actuator;
  Matrices<const float> cinert, cdof;
  Vectors<const std::int32_t> tree_asleep, tree_island;
  Vectors<float> qacc_step, qvel_next, qpos_next;
  Vectors<std::int32_t> asleep_next;
  Vectors<float> A, force;  // A has the layout of M
  Vectors<std::int32_t> rest;
  Matrices<float> blocks{};  // the rows of whole blocks, from their tree's first dof on; only an Extended has them

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        m(call.prepared<ModelTables>().device),
        forest(call.prepared<ForestTables>().device),
        applied(call),
        implicit(is_implicit(call.prepared<ModelTables>().host)),
        qpos(call.vectors<const float>("qpos")),
        qvel(call.vectors<const float>("qvel")),
        ctrl(call.vectors<const float>("ctrl", m.nu == 0)),
        qacc(call.vectors<const float>("qacc")),
        M(call.vectors<const float>("M")),
        qfrc_smooth(call.vectors<const float>("qfrc_smooth")),
        qfrc_constraint(call.vectors<const float>("qfrc_constraint")),
        actuator_force(call.vectors<const float>("actuator_force", m.nu == 0)),
        qfrc_actuator(call.vectors<const float>("qfrc_actuator", Call::optional)),
        cinert(call.matrices<const float>("cinert")),
        cdof(call.matrices<const float>("cdof")),
        tree_asleep(call.vectors<const std::int32_t>("tree_asleep")),
        tree_island(call.vectors<const std::int32_t>("tree_island")),
        qacc_step(call.vectors<float>("qacc_step")),
        qvel_next(call.vectors<float>("qvel_next")),
        qpos_next(call.vectors<float>("qpos_next")),
        asleep_next(call.vectors<std::int32_t>("tree_asleep_next")),
        A(call.workspace<float>(implicit ? M.size : 0)),
        force(call.workspace<float>(m.nv)),
        rest(call.workspace<std::int32_t>(m.ntree)) {}

  static bool is_implicit(const Model<float>& host) {
    bool damped = host.npolydof > 0;
    for (int dof = 0; dof < host.nv; ++dof) damped = damped || host.dof_damping[dof] > 0;
    if (*host.opt_integrator == integrator::euler) return damped && *host.opt_eulerdamp != 0;
    return *host.opt_integrator != integrator::rk4;
  }
};

// Of a model that has any of truestep/forces.hpp, or the full implicit integrator.
struct Extended : Problem {
  Vectors<const float> act, act_dot, ten_length, ten_J, ten_velocity, actuator_length, actuator_J, actuator_velocity;
  Matrices<const float> subtree_com, cvel, cdof_dot, xipos, ximat, geom_xpos, geom_xmat;
  Vectors<float> act_next, tendon_resistance, actuator_resistance;

  // The harness has checked that the call has those of the optional inputs that its model needs.
  explicit Extended(Call& call)
      : Problem(call),
        act(call.vectors<const float>("act", m.na == 0)),
        act_dot(call.vectors<const float>("act_dot", m.na == 0)),
        ten_length(call.vectors<const float>("ten_length", Call::optional)),
        ten_J(call.vectors<const float>("ten_J", Call::optional)),
        ten_velocity(call.vectors<const float>("ten_velocity", Call::optional)),
        actuator_length(call.vectors<const float>("actuator_length", Call::optional)),
        actuator_J(call.vectors<const float>("actuator_J", Call::optional)),
        actuator_velocity(call.vectors<const float>("actuator_velocity", Call::optional)),
        subtree_com(call.matrices<const float>("subtree_com", Call::optional)),
        cvel(call.matrices<const float>("cvel", Call::optional)),
        cdof_dot(call.matrices<const float>("cdof_dot", Call::optional)),
        xipos(call.matrices<const float>("xipos", Call::optional)),
        ximat(call.matrices<const float>("ximat", Call::optional)),
        geom_xpos(call.matrices<const float>("geom_xpos", Call::optional)),
        geom_xmat(call.matrices<const float>("geom_xmat", Call::optional)),
        act_next(call.vectors<float>("act_next", m.na == 0)),
        tendon_resistance(call.workspace<float>(m.ntendon)),
        actuator_resistance(call.workspace<float>(m.ntrn)) {
    const Model<float>& host = call.prepared<ModelTables>().host;
    int width = 0;
    for (int tree = 0; tree < host.ntree; ++tree)
      width = has_whole_block(host, tree) ? std::max(width, host.tree_dofnum[tree]) : width;
    blocks = call.workspace<float>(m.nv, width);
  }
};

}  // namespace truestep::gpu::integrate
