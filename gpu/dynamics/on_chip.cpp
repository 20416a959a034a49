// `dynamics/on-chip`: the loops of `dynamics/warp` on arrays in shared memory.
//
// A lane that stores its body's values one by one touches a sector of the L2 cache with each, and that rate limits
// `dynamics/warp`. Here every result leaves once, side by side with its neighbours.
#include "gpu/common/size_classes.hpp"
#include "gpu/common/staging.hpp"
#include "gpu/dynamics/loops.hpp"
#include "gpu/module/part.hpp"

namespace truestep::gpu::dynamics {
namespace {

// Each calls visit(the array of `own`, that of `given`, the length of its rows).
SIMT_EITHER_SIDE
template <class Visit>
SIMT_ANYWHERE void for_poses(Problem& own, const Problem& given, const Visit& visit) {
  visit(own.xpos, given.xpos, 3), visit(own.xquat, given.xquat, 4);
  visit(own.xanchor, given.xanchor, 3), visit(own.xaxis, given.xaxis, 3);
}

SIMT_EITHER_SIDE
template <class P, class Visit>
SIMT_ANYWHERE void for_later_results(P& own, const P& given, const Visit& visit) {
  visit(own.xipos, given.xipos, 3), visit(own.ximat, given.ximat, 9), visit(own.subtree_com, given.subtree_com, 3);
  visit(own.cinert, given.cinert, 10), visit(own.cvel, given.cvel, 6);
  visit(own.cdof, given.cdof, 6), visit(own.cdof_dot, given.cdof_dot, 6), visit(own.M, given.M, 1);
  if constexpr (std::is_same_v<P, Extended>)
    visit(own.ten_J, given.ten_J, 1), visit(own.actuator_J, given.actuator_J, 1);
}

SIMT_ANYWHERE int floats_of(const Matrices<float>& array, int columns) { return array.rows * columns; }
SIMT_ANYWHERE int floats_of(const Vectors<float>& array, int /*columns*/) { return array.size; }

SIMT_DEVICE void point_at(Matrices<float>& array, float* memory, int columns) {
  array = {memory, 0, array.rows, columns, columns, 1};
}
SIMT_DEVICE void point_at(Vectors<float>& array, float* memory, int /*columns*/) { array = {memory, 0, array.size}; }

SIMT_DEVICE void copy_out(const float* from, const Matrix<float>& to, int rows, int columns) {
  if (to.row_stride == columns) return copy_by_warp(Vector<const float>{from}, {to.data}, rows * columns);
  for_own<WarpTeam>(rows * columns, [&](int k) { to.data[k / columns * to.row_stride + k % columns] = from[k]; });
}
SIMT_DEVICE void copy_out(const Matrices<float>& own, const Matrices<float>& given, int world, int columns) {
  copy_out(own.data, given[world], own.rows, columns);
}
SIMT_DEVICE void copy_out(const Vectors<float>& own, const Vectors<float>& given, int world, int /*columns*/) {
  copy_by_warp(Vector<float>{own.data}, {given[world].data}, own.size);
}

// The shared memory has qvel and the poses. The rest holds the joints' steps, then the frames of 32 geoms at a time,
// and then the later results with `crb`, whose place `body_force` takes over.
template <class P>
struct OnChip {
  static constexpr int floats_of_geoms = 32 * 12, floats_of_step = sizeof(JointStep) / sizeof(float);
  P problem;
  BodyLevels levels;

  [[nodiscard]] std::size_t shared_bytes() const {
    P own = problem;
    int floats = 0;
    const auto count = [&](const auto& array, const auto& /*given*/, int columns) {
      floats += floats_of(array, columns);
    };
    for_later_results(own, problem, count);
    floats = std::max({floats + 10 * own.m.nbody, floats_of_geoms, floats_of_step * own.m.njnt});
    for_poses(own, problem, count);
    return sizeof(float) * (floats + own.m.nv);
  }

  template <class Team>
  SIMT_DEVICE void run(int world) const {
    AfterFrames<P> rest{problem};
    P& p = rest.problem;
    auto* next = simt::shared_memory<float>();
    const auto stage = [&](auto& array, const auto& /*given*/, int columns) {
      point_at(array, next, columns);
      next += floats_of(array, columns);
    };
    const auto hand_over = [&](const auto& own, const auto& given, int columns) {
      copy_out(own, given, world, columns);
    };

    copy_by_warp(problem.qvel[world], {next}, p.m.nv);
    p.qvel = {next, 0, p.m.nv};
    next += p.m.nv;
    for_poses(p, problem, stage);
    place_bodies(p, world, reinterpret_cast<JointStep*>(next));
    for_poses(p, problem, hand_over);
    place_geoms(p, world, next);

    for_later_results(p, problem, stage);
    point_at(p.crb, next, 10);
    point_at(p.body_force, next, 6);
    rest.template run<Team>(world);
    for_later_results(p, problem, hand_over);
  }

 private:
  // Whatever does not depend on the parent is done for all bodies and joints at once.
  SIMT_DEVICE void place_bodies(const Problem& p, int world, JointStep* steps) const {
    for_own<WarpTeam>(p.m.njnt, [&](int joint) { steps[joint] = step_of_joint(p, world, joint); });
    SIMT_NO_UNROLL
    for (int first = 0; first < p.m.nbody; first += 32) {
      const int place = smaller(first + simt::Warp::lane(), p.m.nbody - 1);
      const int own_level = first + simt::Warp::lane() == place ? levels.of_place[place] : -1;
      const BodyStep step = step_of_body(p, world, levels.device.dofs[place]);
      const int last_level = levels.of_place[smaller(first + 31, p.m.nbody - 1)];
      SIMT_NO_UNROLL
      for (int level = levels.of_place[first]; level <= last_level; ++level) {
        if (!planted(Fault::early_child) || level == 0) WarpTeam::sync();
        if (level == own_level) place_body(p, world, step, [&](int joint) { return steps[joint]; });
      }
    }
    WarpTeam::sync();
  }

  SIMT_DEVICE void place_geoms(Problem p, int world, float* memory) const {
    SIMT_NO_UNROLL
    for (int first = 0; first < p.m.ngeom; first += 32) {
      const int count = smaller(32, p.m.ngeom - first);
      point_at(p.geom_xpos, memory - 3 * first, 3);
      point_at(p.geom_xmat, memory + 3 * 32 - 9 * first, 9);
      if (simt::Warp::lane() < count) GeomFrames::run(p, world, first + simt::Warp::lane());
      WarpTeam::sync();
      copy_out(memory, {&problem.geom_xpos[world](first, 0), problem.geom_xpos.row_stride}, count, 3);
      copy_out(memory + 3 * 32, {&problem.geom_xmat[world](first, 0), problem.geom_xmat.row_stride}, count, 9);
      WarpTeam::sync();
    }
  }
};

void enqueue(Call& call) {
  with_problem(call, [&]<class P>(const P& problem) {
    const OnChip<P> body{problem, call.prepared<BodyLevels>()};
    // In a large batch, more would leave too few warps on a multiprocessor.
    const std::size_t most_kilobytes = problem.worlds.count <= small_batch ? 46 : 14;
    if (body.shared_bytes() > 1024 * most_kilobytes) return enqueue_instead(call, "dynamics/warp");
    launch_packed_warps(call, body, body.shared_bytes());
  });
}

const Registration registration{{
    .name = "dynamics/on-chip",
    .summary = "as warp, but in shared memory, from which each result is stored once and side by side",
    .claims = deterministic,
    .operands = outputs(),
    .twins = {{"dynamics/serial"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::dynamics
