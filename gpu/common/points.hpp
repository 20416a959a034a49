// Points that are fixed in bodies. `p` is the problem of any stage that has the kinematics.
#pragma once

#include "gpu/common/model.hpp"

namespace truestep::gpu {

template <class Problem>
SIMT_DEVICE Pose body_pose(const Problem& p, int w, int body) {
  return {load_vec3(p.xpos[w].row(body)), load_quat(p.xquat[w].row(body))};
}

template <class Problem>
SIMT_DEVICE Pose site_pose(const Problem& p, int w, int id) {
  return body_pose(p, w, p.m.site_bodyid[id]).then(load_vec3(p.m.site_pos, 3 * id), load_quat(p.m.site_quat, 4 * id));
}

// Of one side of a connect or a weld.
template <class Problem>
SIMT_DEVICE Pose operand_pose(const Problem& p, int w, int id, int side) {
  const DeviceModel& m = p.m;
  const bool weld = m.eq_type[id] == equality_type::weld;
  Pose local{load_vec3(m.eq_data, 11 * id + 3 * (weld ? 1 - side : side)), {1, {}}};
  if (weld && side == 0) local.r = load_quat(m.eq_data, 11 * id + 6);
  if (const int site = side == 0 ? m.eq_obj1id[id] : m.eq_obj2id[id]; m.eq_objtype[id] == site_operands)
    local = {load_vec3(m.site_pos, 3 * site), load_quat(m.site_quat, 4 * site)};
  return body_pose(p, w, m.operand(id, side)).then(local.p, local.r);
}

// From the centre of mass of the body's tree, about which the spatial vectors are.
template <class Problem>
SIMT_DEVICE Vec3 arm_to(const Problem& p, int w, int body, const Vec3& point) {
  return point - load_vec3(p.subtree_com[w].row(p.m.body_rootid[body]));
}

// Calls visit(dof, the column of a's Jacobian at its point, less that of b's) from the last dof to the first. Those
// that move both bodies are left out if `skip_common`.
template <class Problem, class Visit>
SIMT_DEVICE void for_relative_jacobian(const Problem& p, int w, int a, const Vec3& on_a, int b, const Vec3& on_b,
                                       bool skip_common, const Visit& visit) {
  const Vec3 arm_a = arm_to(p, w, a, on_a);
  const Vec3 arm_b = arm_to(p, w, b, on_b);
  for (int i = p.m.body_last_dof[a], j = p.m.body_last_dof[b]; i != j || (i >= 0 && !skip_common);) {
    const int dof = i > j ? i : j;
    const Spatial S = load_spatial(p.cdof[w].row(dof));
    Spatial column{};
    if (i == dof) column = {S.angular, S.at(arm_a)};
    if (j == dof) column = column + Spatial{-S.angular, -S.at(arm_b)};
    visit(dof, column);
    if (i == dof) i = p.m.dof_parentid[dof];
    if (j == dof) j = p.m.dof_parentid[dof];
  }
}

// A body's angular acceleration and that of its point, when every qacc is 0.
template <class Problem>
SIMT_DEVICE Spatial drift_at(const Problem& p, int w, int body, const Vec3& point) {
  const DeviceModel& m = p.m;
  Spatial A{};
  for (int dof = m.body_last_dof[body]; dof >= 0; dof = m.dof_parentid[dof]) {
    const bool ball = m.jnt_type[m.dof_jntid[dof]] == joint_type::ball;
    A = A.plus(ball ? load_spatial(p.cvel[w].row(m.dof_bodyid[dof])).cross_motion(load_spatial(p.cdof[w].row(dof)))
                    : load_spatial(p.cdof_dot[w].row(dof)),
               p.qvel[w][dof]);
  }
  const Spatial v = load_spatial(p.cvel[w].row(body));
  const Vec3 arm = arm_to(p, w, body, point);
  return {A.angular, A.at(arm) + cross(v.angular, v.at(arm))};
}

}  // namespace truestep::gpu
