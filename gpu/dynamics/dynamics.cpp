// Three ways to deal the same loops to threads, and one that places the bodies by pointer jumping.
#include "gpu/common/loops.hpp"
#include "gpu/dynamics/forces.hpp"
#include "gpu/dynamics/pointer_jumping.hpp"
#include "gpu/dynamics/positions.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::dynamics {
namespace {

template <class... First>
using WholeStage = InTurn<Problem, First..., InertialFrames, GeomFrames, Centres, Inertias, DofAxes, Composites,
                          MassRows, AxisRates, BodyForces, Actuators, DofForces>;

void enqueue_parallel(Call& call) {
  const Problem problem(call);
  launch_loops<StaticBodies, Trees, InertialFrames, GeomFrames, Centres, Inertias, DofAxes>(
      call, problem, call.tunable("positions") != 0);
  launch_loops<Composites, MassRows>(call, problem, call.tunable("inertia") != 0);
  launch_loops<AxisRates, BodyForces, Actuators, DofForces>(call, problem, call.tunable("forces") != 0);
}

void enqueue_pointer_jumping(Call& call) {
  const Problem problem(call);
  launch_pointer_jumping(call, problem);
  launch_loops<InertialFrames, GeomFrames, Centres, Inertias, DofAxes, Composites, MassRows, AxisRates, BodyForces,
               Actuators, DofForces>(call, problem);
}

// The bodies by their distance from the world.
struct BodyLevels {
  Levels device;

  explicit BodyLevels(Call& call) {
    const Model<float>& m = call.prepared<ModelTables>().host;
    std::vector<std::int32_t> depth(m.nbody);
    std::vector<std::int32_t> start;
    std::vector<std::int32_t> bodies;
    for (int body = 1; body < m.nbody; ++body) depth[body] = depth[m.body_parentid[body]] + 1;
    for (int level = 0; std::ssize(bodies) < m.nbody; ++level) {
      start.push_back(static_cast<int>(bodies.size()));
      for (int body = 0; body < m.nbody; ++body) {
        if (depth[body] == level) bodies.push_back(body);
      }
    }
    start.push_back(m.nbody);
    device = {static_cast<int>(start.size()) - 1, call.table(start), call.table(bodies)};
  }
};

struct ByLevels : WholeStage<> {
  Levels levels;

  template <class Team>
  SIMT_DEVICE void run(int world) const {
    for (int level = 0; level < levels.count; ++level) {
      for (int place = levels.start[level] + Team::lane(); place < levels.start[level + 1]; place += Team::width())
        place_body(problem, world, levels.dofs[place]);
      Team::sync();
    }
    WholeStage<>::run<Team>(world);
  }
};

const std::vector<Operand> outputs{
    {"xpos"},      {"xquat"},        {"xanchor"},        {"xaxis"},         {"xipos"},      {"ximat"}, {"geom_xpos"},
    {"geom_xmat"}, {"subtree_com"},  {"cinert"},         {"cdof"},          {"M"},          {"cvel"},  {"cdof_dot"},
    {"qfrc_bias"}, {"qfrc_passive"}, {"actuator_force"}, {"qfrc_actuator"}, {"qfrc_smooth"}};

const Registration serial{{
    .name = "dynamics/serial",
    .summary = "one thread for each world runs every loop in turn",
    .claims = deterministic,
    .operands = outputs,
    .float32 = [](Call& call) { launch_per_world<Solo>(call, WholeStage<StaticBodies, Trees>{Problem(call)}); },
}};

const Registration parallel{{
    .name = "dynamics/parallel",
    .summary = "a kernel for each loop, with a thread for each dof, body or tree",
    .claims = deterministic,
    .operands = outputs,
    .tunables = {{"positions", 1, 0, 1}, {"inertia", 1, 0, 1}, {"forces", 1, 0, 1}},
    .twins = {{"dynamics/serial"}},
    .float32 = enqueue_parallel,
}};

const Registration warp{{
    .name = "dynamics/warp",
    .summary = "a warp for each world runs all loops in one kernel, and places the bodies level by level",
    .claims = deterministic,
    .operands = outputs,
    .twins = {{"dynamics/serial"}},
    .float32 =
        [](Call& call) {
          launch_packed_warps(call, ByLevels{{Problem(call)}, call.prepared<BodyLevels>().device});
        },
}};

const Registration pointer_jumping{{
    .name = "dynamics/pointer-jumping",
    .summary = "as parallel, but a thread for each body composes the poses in log2(depth) rounds",
    .claims = deterministic & ~TRUESTEP_SHARP,
    .operands = outputs,
    .float32 = enqueue_pointer_jumping,
}};

}  // namespace
}  // namespace truestep::gpu::dynamics
