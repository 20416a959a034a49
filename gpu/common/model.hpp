// The model on the host and on the device, with the lists that kernels derive from it.
#pragma once

#include "gpu/common/geometry.hpp"
#include "gpu/common/rules.hpp"
#include "gpu/common/sparse_rows.hpp"
#include "truestep/model.hpp"

namespace truestep::gpu {

struct DeviceModel : Model<float> {
  const std::int32_t* body_end;       // a body's subtree runs up to this body
  const std::int32_t* body_last_dof;  // of those that move it, or −1
  // Those of joint j are actuators[actuator_start[j]] up to actuators[actuator_start[j + 1]]. A model with
  // transmissions has all of its actuators in actuator_rows instead.
  const std::int32_t *actuator_start, *actuators;
  SparseRows tendon_rows, actuator_rows;
  // The boxes and ellipsoids in the fluid, body by body, with the first of each body. A box has the geom −1.
  int fluid_elements;
  const std::int32_t *fluid_body, *fluid_geom, *fluid_start;

  [[nodiscard]] SIMT_DEVICE bool follows(std::int32_t rule) const { return (rules & rule) != 0; }
  [[nodiscard]] SIMT_DEVICE bool turns_freely(int joint) const { return jnt_type[joint] < joint_type::slide; }
  [[nodiscard]] SIMT_DEVICE bool is_spatial(int tendon) const {
    return wrap_type[tendon_adr[tendon]] != wrap_kind::joint;
  }

  // A body, or the joint of a joint equality, which may be −1.
  [[nodiscard]] SIMT_DEVICE int operand(int equality, int side) const {
    const int object = side == 0 ? eq_obj1id[equality] : eq_obj2id[equality];
    return eq_objtype[equality] == site_operands ? site_bodyid[object] : object;
  }

  // The dofs of a joint that come before its three of rotation, if it has those.
  [[nodiscard]] SIMT_DEVICE int straight_dofs(int joint) const {
    if (!turns_freely(joint)) return 1;
    return jnt_type[joint] == joint_type::free ? 3 : 0;
  }
  [[nodiscard]] SIMT_DEVICE int dofs_of(int joint) const {
    return straight_dofs(joint) + (turns_freely(joint) ? 3 : 0);
  }
};

// Whether it has any of truestep/forces.hpp. Other models run kernels without that code, which need fewer registers.
inline bool has_extended_forces(const Model<float>& m) {
  return m.ntendon + m.ntrn + m.npolyjnt + m.npolydof + m.ngravbody + m.nfluid > 0;
}

// With Call::prepared.
class ModelTables {
 public:
  explicit ModelTables(Call& call);

  Model<float> host;
  std::vector<std::int32_t> body_last_dof;
  DeviceModel device;

 private:
  void list_fluid_elements(Call& call);

  std::vector<std::int32_t> integers_;
  std::vector<float> reals_;
};

// Whether anything from outside acts on a tree.
class AppliedForces {
 public:
  explicit AppliedForces(const Call& call)
      : on_dofs(call.vectors<const float>("qfrc_applied", Call::optional)),
        on_bodies(call.matrices<const float>("xfrc_applied", Call::optional)) {}

  [[nodiscard]] SIMT_DEVICE bool push(const DeviceModel& m, int world, int tree) const {
    bool any = false;
    for (int k = 0; k < m.tree_dofnum[tree] && on_dofs.data != nullptr; ++k)
      any = any || on_dofs[world][m.tree_dofadr[tree] + k] != 0;
    for (int k = 0; k < 6 * m.tree_bodynum[tree] && on_bodies.data != nullptr; ++k)
      any = any || on_bodies[world](m.tree_bodyadr[tree] + k / 6, k % 6) != 0;
    return any;
  }

  Vectors<const float> on_dofs;
  Matrices<const float> on_bodies;
};

}  // namespace truestep::gpu
