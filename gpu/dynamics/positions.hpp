// The loops that depend on the positions alone: frames, centres of mass, inertias and the axes of the dofs.
#pragma once

#include "gpu/dynamics/problem.hpp"

namespace truestep::gpu::dynamics {

SIMT_DEVICE Pose move_by_joint(const Problem& p, int w, int joint, Pose pose) {
  const DeviceModel& m = p.m;
  const int type = m.jnt_type[joint];
  const Vector<const float> q = p.qpos[w].from(m.jnt_qposadr[joint]);
  const Vec3 axis = load_vec3(m.jnt_axis, 3 * joint);
  const Vec3 pivot = load_vec3(m.jnt_pos, 3 * joint);
  if (type == joint_type::free) pose = {load_vec3(q), unit(load_quat(q, 3))};
  const Vec3 along = type == joint_type::free ? axis : pose.r.rotate(axis);
  const Vec3 anchor = type == joint_type::free ? pose.p : pose.p + pose.r.rotate(pivot);
  store(p.xaxis[w].row(joint), along);
  store(p.xanchor[w].row(joint), anchor);
  if (type == joint_type::free) return pose;
  const float shift = q[0] - m.qpos0[m.jnt_qposadr[joint]];
  if (type == joint_type::slide) return {pose.p.plus(along, shift), pose.r};
  const Quat r = pose.r * (type == joint_type::ball ? unit(load_quat(q)) : rotation(axis, shift));
  return {anchor - r.rotate(pivot), r};
}

// Its parent has been placed.
SIMT_DEVICE void place_body(const Problem& p, int w, int body) {
  const DeviceModel& m = p.m;
  Pose pose{{}, {1, {}}};
  if (const int mocap = m.body_mocapid[body]; mocap >= 0) {
    pose = {load_vec3(p.mocap_pos[w].row(mocap)), unit(load_quat(p.mocap_quat[w].row(mocap)))};
  } else if (body > 0) {
    pose = p.pose(w, m.body_parentid[body]).then(load_vec3(m.body_pos, 3 * body), load_quat(m.body_quat, 4 * body));
  }
  for (int k = 0; k < m.body_jntnum[body]; ++k) pose = move_by_joint(p, w, m.body_jntadr[body] + k, pose);
  store(p.xpos[w].row(body), pose.p);
  store(p.xquat[w].row(body), unit(pose.r));
}

struct StaticBodies {
  SIMT_ANYWHERE static int items(const Problem& /*p*/) { return 1; }
  SIMT_DEVICE static void run(const Problem& p, int w, int /*item*/) {
    for (int body = 0; body < p.m.nbody; ++body) {
      if (p.m.body_treeid[body] < 0) place_body(p, w, body);
    }
  }
};

struct Trees {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.ntree; }
  SIMT_DEVICE static void run(const Problem& p, int w, int tree) {
    for (int k = 0; k < p.m.tree_bodynum[tree]; ++k) place_body(p, w, p.m.tree_bodyadr[tree] + k);
  }
};

struct InertialFrames {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    const Pose pose = p.pose(w, body).then(load_vec3(p.m.body_ipos, 3 * body), load_quat(p.m.body_iquat, 4 * body));
    store(p.xipos[w].row(body), pose.p);
    store(p.ximat[w].row(body), pose.r.axes());
  }
};

struct GeomFrames {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.ngeom; }
  SIMT_DEVICE static void run(const Problem& p, int w, int geom) {
    const Pose pose =
        p.pose(w, p.m.geom_bodyid[geom]).then(load_vec3(p.m.geom_pos, 3 * geom), load_quat(p.m.geom_quat, 4 * geom));
    store(p.geom_xpos[w].row(geom), pose.p);
    store(p.geom_xmat[w].row(geom), pose.r.axes());
  }
};

struct Centres {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    Vec3 moment{};
    for (int k = body; k < p.m.body_end[body]; ++k)
      moment = moment.plus(load_vec3(p.xipos[w].row(k)), p.m.body_mass[k]);
    const float mass = p.m.body_subtreemass[body];
    store(p.subtree_com[w].row(body), mass < guard ? load_vec3(p.xipos[w].row(body)) : moment * (1 / mass));
  }
};

struct Inertias {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Problem& p, int w, int body) {
    const Axes X = load_axes(p.ximat[w].row(body));
    const Vec3 d = load_vec3(p.xipos[w].row(body)) - p.centre(w, body);
    const float mass = p.m.body_mass[body];
    const auto squares = [](const Vec3& a) { return Vec3{a.x * a.x, a.y * a.y, a.z * a.z}; };
    const auto products = [](const Vec3& a) { return Vec3{a.x * a.y, a.x * a.z, a.y * a.z}; };
    const Vec3 s = squares(d);
    Inertia I{Vec3{s.y + s.z, s.x + s.z, s.x + s.y} * mass, products(d) * -mass, d * mass, mass};
    SIMT_UNROLL
    for (int k = 0; k < 3; ++k) {
      I.diagonal = I.diagonal.plus(squares(X[k]), p.m.body_inertia[3 * body + k]);
      I.products = I.products.plus(products(X[k]), p.m.body_inertia[3 * body + k]);
    }
    store(p.cinert[w].row(body), I);
  }
};

struct DofAxes {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nv; }
  SIMT_DEVICE static void run(const Problem& p, int w, int dof) {
    const DeviceModel& m = p.m;
    const int joint = m.dof_jntid[dof];
    const int body = m.dof_bodyid[dof];
    const int k = dof - m.jnt_dofadr[joint];
    const bool shifts = m.jnt_type[joint] != joint_type::hinge && k < m.straight_dofs(joint);
    Vec3 e = load_vec3(p.xaxis[w].row(joint));
    if (m.turns_freely(joint)) e = shifts ? Vec3{}.with(k, 1) : load_quat(p.xquat[w].row(body)).axes()[k % 3];
    store(p.cdof[w].row(dof),
          shifts ? Spatial{{}, e} : Spatial{e, cross(e, p.centre(w, body) - load_vec3(p.xanchor[w].row(joint)))});
  }
};

}  // namespace truestep::gpu::dynamics
