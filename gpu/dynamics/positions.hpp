// The loops that depend on the positions alone: frames, centres of mass, inertias and the axes of the dofs.
#pragma once

#include "gpu/dynamics/problem.hpp"

namespace truestep::gpu::dynamics {

// What a joint does, apart from the pose that it starts from. Its size is odd, for the banks of shared memory.
struct JointStep {
  int type;
  Vec3 axis;
  Vec3 point;  // the pivot, or a free joint's position
  Quat turn;
  float shift, unused;
};

SIMT_DEVICE JointStep step_of_joint(const Problem& p, int w, int joint) {
  const DeviceModel& m = p.m;
  const Vector<const float> q = p.qpos[w].from(m.jnt_qposadr[joint]);
  JointStep step{m.jnt_type[joint],
                 load_vec3(m.jnt_axis, 3 * joint),
                 load_vec3(m.jnt_pos, 3 * joint),
                 {},
                 q[0] - m.qpos0[m.jnt_qposadr[joint]],
                 0};
  if (step.type == joint_type::free) step.point = load_vec3(q);
  if (m.turns_freely(joint)) step.turn = unit(load_quat(q, m.straight_dofs(joint)));
  if (step.type == joint_type::hinge) step.turn = rotation(step.axis, step.shift);
  return step;
}

SIMT_DEVICE Pose move_by_joint(const Problem& p, int w, int joint, const JointStep& step, const Pose& pose) {
  const bool is_free = step.type == joint_type::free;
  const Vec3 along = is_free ? step.axis : pose.r.rotate(step.axis);
  const Vec3 anchor = is_free ? step.point : pose.p + pose.r.rotate(step.point);
  store(p.xaxis[w].row(joint), along);
  store(p.xanchor[w].row(joint), anchor);
  if (is_free) return {step.point, step.turn};
  if (step.type == joint_type::slide) return {pose.p.plus(along, step.shift), pose.r};
  const Quat r = pose.r * step.turn;
  return {anchor - r.rotate(step.point), r};
}

// Likewise for a body. The world and a mocap body have no parent.
struct BodyStep {
  int body, parent, first_joint, end_joint;
  Pose local;
};

SIMT_DEVICE BodyStep step_of_body(const Problem& p, int w, int body) {
  const DeviceModel& m = p.m;
  BodyStep step{body, -1, m.body_jntadr[body], m.body_jntadr[body] + m.body_jntnum[body], {{}, {1, {}}}};
  if (const int mocap = m.body_mocapid[body]; mocap >= 0) {
    step.local = {load_vec3(p.mocap_pos[w].row(mocap)), unit(load_quat(p.mocap_quat[w].row(mocap)))};
  } else if (body > 0) {
    step.parent = m.body_parentid[body];
    step.local = {load_vec3(m.body_pos, 3 * body), load_quat(m.body_quat, 4 * body)};
  }
  return step;
}

// Its parent has been placed.
template <class StepOfJoint>
SIMT_DEVICE void place_body(const Problem& p, int w, const BodyStep& step, const StepOfJoint& step_of) {
  Pose pose = step.parent >= 0 ? p.pose(w, step.parent).then(step.local.p, step.local.r) : step.local;
  SIMT_NO_UNROLL
  for (int joint = step.first_joint; joint < step.end_joint; ++joint)
    pose = move_by_joint(p, w, joint, step_of(joint), pose);
  store(p.xpos[w].row(step.body), pose.p);
  store(p.xquat[w].row(step.body), unit(pose.r));
}

SIMT_DEVICE void place_body(const Problem& p, int w, int body) {
  place_body(p, w, step_of_body(p, w, body), [&](int joint) { return step_of_joint(p, w, joint); });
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
