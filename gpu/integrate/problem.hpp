// The arrays of the `integrate` stage.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/model.hpp"

namespace truestep::gpu::integrate {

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
  Vectors<std::int32_t> restless;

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
        restless(call.workspace<std::int32_t>(m.ntree)) {}

 private:
  static bool is_implicit(const Model<float>& host) {
    bool damped = false;
    for (int dof = 0; dof < host.nv; ++dof) damped = damped || host.dof_damping[dof] > 0;
    return *host.opt_integrator == implicitfast || (damped && *host.opt_eulerdamp != 0);
  }
};

}  // namespace truestep::gpu::integrate
