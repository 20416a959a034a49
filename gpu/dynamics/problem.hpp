// The arrays of the `dynamics` stage.
#pragma once

#include <algorithm>
#include <numeric>

#include "gpu/common/forest.hpp"
#include "gpu/common/model.hpp"

namespace truestep::gpu::dynamics {

struct Problem {
  Worlds worlds;
  DeviceModel m;
  Forest forest;
  AppliedForces applied;
  Vectors<const float> qpos, qvel, ctrl;
  Matrices<const float> mocap_pos, mocap_quat;
  Matrices<float> xpos, xquat, xanchor, xaxis, xipos, ximat, geom_xpos, geom_xmat, subtree_com, cinert, cdof, cvel,
      cdof_dot;
  Vectors<float> M, qfrc_bias, qfrc_passive, actuator_force, qfrc_actuator, qfrc_smooth;
  Matrices<float> crb, body_force;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        m(call.prepared<ModelTables>().device),
        forest(call.prepared<ForestTables>().device),
        applied(call),
        qpos(call.vectors<const float>("qpos")),
        qvel(call.vectors<const float>("qvel")),
        ctrl(call.vectors<const float>("ctrl", m.nu == 0)),
        mocap_pos(call.matrices<const float>("mocap_pos", Call::optional)),
        mocap_quat(call.matrices<const float>("mocap_quat", Call::optional)),
        xpos(call.matrices<float>("xpos")),
        xquat(call.matrices<float>("xquat")),
        xanchor(call.matrices<float>("xanchor")),
        xaxis(call.matrices<float>("xaxis")),
        xipos(call.matrices<float>("xipos")),
        ximat(call.matrices<float>("ximat")),
        geom_xpos(call.matrices<float>("geom_xpos")),
        geom_xmat(call.matrices<float>("geom_xmat")),
        subtree_com(call.matrices<float>("subtree_com")),
        cinert(call.matrices<float>("cinert")),
        cdof(call.matrices<float>("cdof")),
        cvel(call.matrices<float>("cvel")),
        cdof_dot(call.matrices<float>("cdof_dot")),
        M(call.vectors<float>("M")),
        qfrc_bias(call.vectors<float>("qfrc_bias")),
        qfrc_passive(call.vectors<float>("qfrc_passive")),
        actuator_force(call.vectors<float>("actuator_force")),
        qfrc_actuator(call.vectors<float>("qfrc_actuator")),
        qfrc_smooth(call.vectors<float>("qfrc_smooth")),
        crb(call.workspace<float>(m.nbody, 10)),
        body_force(call.workspace<float>(m.nbody, 6)) {}

  SIMT_EITHER_SIDE
  template <class Visit>
  SIMT_ANYWHERE void for_arrays(const Visit& visit) {
    visit(qpos, qvel, ctrl, xpos, xquat, xanchor, xaxis, xipos, ximat, geom_xpos, geom_xmat, subtree_com, cinert, cdof,
          cvel, cdof_dot, M, actuator_force, crb, body_force);
  }

  [[nodiscard]] SIMT_DEVICE Pose pose(int w, int body) const {
    return {load_vec3(xpos[w].row(body)), load_quat(xquat[w].row(body))};
  }
  [[nodiscard]] SIMT_DEVICE Vec3 centre(int w, int body) const {
    return load_vec3(subtree_com[w].row(m.body_rootid[body]));
  }
  [[nodiscard]] SIMT_DEVICE Spatial axis(int w, int dof) const { return load_spatial(cdof[w].row(dof)); }
};

// The longest paths first, so that the lanes of a warp have about as much to do. With Call::prepared.
struct TendonOrder {
  const std::int32_t* device;

  explicit TendonOrder(Call& call) {
    const Model<float>& m = call.prepared<ModelTables>().host;
    std::vector<std::int32_t> order(m.ntendon);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int id) { return std::pair(-m.tendon_num[id], id); });
    device = call.table(order);
  }
};

// Of a model that has any of truestep/forces.hpp.
struct Extended : Problem {
  const std::int32_t* tendon_order;
  Vectors<const float> act;
  Scalars<const std::int32_t> ncon;
  Matrices<const std::int32_t> contact_geom;
  Matrices<const float> contact_pos, contact_frame;
  Vectors<float> ten_length, ten_J, ten_velocity, actuator_length, actuator_J, actuator_velocity, act_dot;
  Vectors<float> tension, tendon_bias, unlimited;  // the last has the actuators' forces before their limits
  Matrices<float> fluid_force;

  explicit Extended(Call& call)
      : Problem(call),
        tendon_order(call.prepared<TendonOrder>().device),
        act(call.vectors<const float>("act", m.na == 0)),
        ncon(call.scalars<const std::int32_t>("ncon", Call::optional)),
        contact_geom(call.matrices<const std::int32_t>("contact_geom", Call::optional)),
        contact_pos(call.matrices<const float>("contact_pos", Call::optional)),
        contact_frame(call.matrices<const float>("contact_frame", Call::optional)),
        ten_length(call.vectors<float>("ten_length", m.ntendon == 0)),
        ten_J(call.vectors<float>("ten_J", m.nJten == 0)),
        ten_velocity(call.vectors<float>("ten_velocity", m.ntendon == 0)),
        actuator_length(call.vectors<float>("actuator_length", m.ntrn == 0)),
        actuator_J(call.vectors<float>("actuator_J", m.nJtrn == 0)),
        actuator_velocity(call.vectors<float>("actuator_velocity", m.ntrn == 0)),
        act_dot(call.vectors<float>("act_dot", m.na == 0)),
        tension(call.workspace<float>(m.ntendon)),
        tendon_bias(call.workspace<float>(m.ntendon)),
        unlimited(call.workspace<float>(m.ntrn)),
        fluid_force(call.workspace<float>(m.fluid_elements, 6)) {}

  // A call that is made only for its frames has none.
  [[nodiscard]] SIMT_DEVICE int contacts(int w) const {
    return ncon.data != nullptr ? smaller(ncon[w], contact_geom.rows) : 0;
  }
};

}  // namespace truestep::gpu::dynamics
