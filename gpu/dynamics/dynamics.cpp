// Three ways to deal the same loops to threads, and one that places the bodies by pointer jumping.
#include "gpu/dynamics/loops.hpp"
#include "gpu/dynamics/pointer_jumping.hpp"

namespace truestep::gpu::dynamics {

BodyLevels::BodyLevels(Call& call) {
  const Model<float>& m = call.prepared<ModelTables>().host;
  std::vector<std::int32_t> depth(m.nbody);
  std::vector<std::int32_t> start;
  std::vector<std::int32_t> bodies;
  std::vector<std::int32_t> levels;
  for (int body = 1; body < m.nbody; ++body) depth[body] = depth[m.body_parentid[body]] + 1;
  for (int level = 0; std::ssize(bodies) < m.nbody; ++level) {
    start.push_back(static_cast<int>(bodies.size()));
    for (int body = 0; body < m.nbody; ++body) {
      if (depth[body] == level) bodies.push_back(body);
    }
    levels.resize(bodies.size(), level);
  }
  start.push_back(m.nbody);
  device = {static_cast<int>(start.size()) - 1, call.table(start), call.table(bodies)};
  of_place = call.table(levels);
}

std::vector<Operand> outputs() {
  std::vector<Operand> operands;
  for (const char* name : {"xpos",
                           "xquat",
                           "xanchor",
                           "xaxis",
                           "xipos",
                           "ximat",
                           "geom_xpos",
                           "geom_xmat",
                           "subtree_com",
                           "cinert",
                           "cdof",
                           "M",
                           "cvel",
                           "cdof_dot",
                           "qfrc_bias",
                           "qfrc_passive",
                           "actuator_force",
                           "qfrc_actuator",
                           "qfrc_smooth",
                           "ten_length",
                           "ten_J",
                           "ten_velocity",
                           "actuator_length",
                           "actuator_J",
                           "actuator_velocity",
                           "act_dot"})
    operands.push_back({name});
  return operands;
}

namespace {

// Which parts have a thread for each item.
struct Spreading {
  bool positions = true, inertia = true, forces = true;
};

template <class P>
void launch_after_poses(Call& call, const P& problem, Spreading spread) {
  const Problem& plain = problem;
  launch_loops<InertialFrames, GeomFrames, Centres, Inertias, DofAxes>(call, plain, spread.positions);
  launch_loops<Composites, MassRows>(call, plain, spread.inertia);
  launch_loops<AxisRates, BodyForces>(call, plain, spread.forces);
  if constexpr (std::is_same_v<P, Extended>) {
    launch_loops<Tendons>(call, problem, spread.positions);
    launch_loops<TendonInertia>(call, problem, spread.inertia);
    launch_loops<TendonForces, FluidForces, Transmissions, ActuatorLimits, ExtendedDofForces>(call, problem,
                                                                                              spread.forces);
  } else {
    launch_loops<Actuators, DofForces>(call, problem, spread.forces);
  }
}

void enqueue_serial(Call& call) {
  with_problem(call, [&]<class P>(const P& problem) {
    launch_per_world<Solo>(call, AfterFrames<P, StaticBodies, Trees, GeomFrames>{problem});
  });
}

void enqueue_parallel(Call& call) {
  const Spreading spread{call.tunable("positions") != 0, call.tunable("inertia") != 0, call.tunable("forces") != 0};
  with_problem(call, [&](const auto& problem) {
    launch_loops<StaticBodies, Trees>(call, static_cast<const Problem&>(problem), spread.positions);
    launch_after_poses(call, problem, spread);
  });
}

void enqueue_pointer_jumping(Call& call) {
  with_problem(call, [&](const auto& problem) {
    launch_pointer_jumping(call, problem);
    launch_after_poses(call, problem, {});
  });
}

template <class P>
struct ByLevels : AfterFrames<P, GeomFrames> {
  Levels levels;

  template <class Team>
  SIMT_DEVICE void run(int world) const {
    for (int level = 0; level < levels.count; ++level) {
      for (int place = levels.start[level] + Team::lane(); place < levels.start[level + 1]; place += Team::width())
        place_body(this->problem, world, levels.dofs[place]);
      Team::sync();
    }
    AfterFrames<P, GeomFrames>::template run<Team>(world);
  }
};

void enqueue_warp(Call& call) {
  with_problem(call, [&]<class P>(const P& problem) {
    launch_packed_warps(call, ByLevels<P>{{problem}, call.prepared<BodyLevels>().device});
  });
}

const Registration serial{{
    .name = "dynamics/serial",
    .summary = "one thread for each world runs every loop in turn",
    .claims = deterministic,
    .operands = outputs(),
    .float32 = enqueue_serial,
}};

const Registration parallel{{
    .name = "dynamics/parallel",
    .summary = "a kernel for each loop, with a thread for each dof, body or tree",
    .claims = deterministic,
    .operands = outputs(),
    .tunables = {{"positions", 1, 0, 1}, {"inertia", 1, 0, 1}, {"forces", 1, 0, 1}},
    .twins = {{"dynamics/serial"}},
    .float32 = enqueue_parallel,
}};

const Registration warp{{
    .name = "dynamics/warp",
    .summary = "a warp for each world runs all loops in one kernel, and places the bodies level by level",
    .claims = deterministic,
    .operands = outputs(),
    .twins = {{"dynamics/serial"}},
    .float32 = enqueue_warp,
}};

const Registration pointer_jumping{{
    .name = "dynamics/pointer-jumping",
    .summary = "as parallel, but a thread for each body composes the poses in log2(depth) rounds",
    .claims = deterministic & ~TRUESTEP_SHARP,
    .operands = outputs(),
    .float32 = enqueue_pointer_jumping,
}};

}  // namespace
}  // namespace truestep::gpu::dynamics
