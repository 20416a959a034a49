// The poses of the bodies by pointer jumping. Each body starts with its pose in its parent's frame. In each round it
// puts the pose of its ancestor in front of its own, and takes that ancestor's ancestor. So a tree of depth d needs
// ⌈log₂ d⌉ rounds, and no pose is made from the parent's final one.
#pragma once

#include "gpu/common/loops.hpp"
#include "gpu/dynamics/positions.hpp"

namespace truestep::gpu::dynamics {

// For each round, the body in whose frame each pose is. The rounds end when all are in the world's.
struct Ancestors {
  std::vector<const std::int32_t*> of_round;

  explicit Ancestors(Call& call) {
    const Model<float>& m = call.prepared<ModelTables>().host;
    std::vector<std::int32_t> ancestor(m.body_parentid, m.body_parentid + m.nbody);
    while (std::count(ancestor.begin(), ancestor.end(), 0) < m.nbody) {
      of_round.push_back(call.table(ancestor));
      // An ancestor has a lower number, so it has not jumped yet.
      for (int body = m.nbody - 1; body > 0; --body) ancestor[body] = ancestor[ancestor[body]];
    }
  }
};

// The problem, with a position and a quaternion for each body.
struct Posed : Problem {
  Matrices<float> poses;
};

SIMT_DEVICE Pose load_pose(const Vector<float>& from) { return {load_vec3(from), load_quat(from, 3)}; }

SIMT_DEVICE void store_pose(const Vector<float>& to, const Pose& pose) {
  store(to, pose.p);
  store(to.from(3), pose.r);
}

// This also leaves the anchors and the axes of the joints in the parent's frame.
struct LocalPoses {
  SIMT_ANYWHERE static int items(const Posed& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Posed& p, int w, int body) {
    const DeviceModel& m = p.m;
    Pose pose{load_vec3(m.body_pos, 3 * body), load_quat(m.body_quat, 4 * body)};
    if (const int mocap = m.body_mocapid[body]; mocap >= 0)
      pose = {load_vec3(p.mocap_pos[w].row(mocap)), unit(load_quat(p.mocap_quat[w].row(mocap)))};
    for (int joint = m.body_jntadr[body]; joint < m.body_jntadr[body] + m.body_jntnum[body]; ++joint)
      pose = move_by_joint(p, w, joint, step_of_joint(p, w, joint), pose);
    store_pose(p.poses[w].row(body), pose);
  }
};

// One round. It writes to a second buffer, since other threads still read the first.
struct Jump {
  const std::int32_t* ancestor;
  Matrices<float> from, to;

  SIMT_DEVICE void operator()(int w, int body) const {
    const Pose own = load_pose(from[w].row(body));
    const int above = ancestor[body];
    store_pose(to[w].row(body), above == 0 ? own : load_pose(from[w].row(above)).then(own.p, own.r));
  }
};

struct WorldPoses {
  SIMT_ANYWHERE static int items(const Posed& p) { return p.m.nbody; }
  SIMT_DEVICE static void run(const Posed& p, int w, int body) {
    const Pose pose = load_pose(p.poses[w].row(body));
    store(p.xpos[w].row(body), pose.p);
    store(p.xquat[w].row(body), unit(pose.r));
    if (p.m.body_parentid[body] == 0) return;
    const Pose parent = load_pose(p.poses[w].row(p.m.body_parentid[body]));
    const Quat r = unit(parent.r);
    for (int k = 0; k < p.m.body_jntnum[body]; ++k) {
      const int joint = p.m.body_jntadr[body] + k;
      store(p.xanchor[w].row(joint), parent.p + r.rotate(load_vec3(p.xanchor[w].row(joint))));
      store(p.xaxis[w].row(joint), r.rotate(load_vec3(p.xaxis[w].row(joint))));
    }
  }
};

inline void launch_pointer_jumping(Call& call, const Problem& problem) {
  Posed posed{problem, call.workspace<float>(problem.m.nbody, 7)};
  Matrices<float> spare = call.workspace<float>(problem.m.nbody, 7);
  launch_loops<LocalPoses>(call, posed);
  for (const std::int32_t* ancestor : call.prepared<Ancestors>().of_round) {
    launch_per_item(call, problem.worlds, problem.m.nbody, Jump{ancestor, posed.poses, spare});
    std::swap(posed.poses, spare);
  }
  launch_loops<WorldPoses>(call, posed);
}

}  // namespace truestep::gpu::dynamics
