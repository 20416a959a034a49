// The readings of the sensors. Each sums what it needs by itself, so none has atomics.
#include "gpu/common/loops.hpp"
#include "gpu/module/variant.hpp"
#include "gpu/sensors/reading.hpp"

namespace truestep::gpu::sensors {
namespace {

// A sensor that is not covered reads 0.
struct Readings {
  SIMT_ANYWHERE static int items(const Problem& p) { return p.m.nsensor; }
  SIMT_DEVICE static void run(const Problem& p, int w, int id) {
    const DeviceModel& m = p.m;
    const Vector<float> values = p.sensordata[w].from(m.sensor_adr[id]);
    if (m.sensor_uncovered[id] != uncovered_sensor::no) {
      for (int k = 0; k < m.sensor_dim[id]; ++k) values[k] = 0;
      return;
    }
    Reading(p, w, id).write(values);
    const float cutoff = m.sensor_cutoff[id];
    if (cutoff <= 0 || m.sensor_type[id] == sensor::contact || m.sensor_datatype[id] > datatype::positive) return;
    const bool both_sides = m.sensor_datatype[id] == datatype::real && !planted(Fault::one_sided_cutoff);
    for (int k = 0; k < m.sensor_dim[id]; ++k) values[k] = clamped(values[k], both_sides ? -cutoff : values[k], cutoff);
  }
};

template <class Team>
void enqueue(Call& call) {
  launch_per_world<Team>(
      call, InTurn<Problem, IdleContacts, ContactWrenches, BodyWrenches, TendonPushes, Readings>{Problem(call)});
}

// The lanes of a warp read one sensor in 32 worlds, so none waits for another kind of sensor.
struct AcrossWorlds {
  static constexpr int max_threads = 32;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::block_index() / problem.m.nsensor * max_threads + simt::thread_index();
    if (problem.worlds.has(world)) Readings::run(problem, world, simt::block_index() % problem.m.nsensor);
  }
};

void enqueue_across_worlds(Call& call) {
  const Problem problem(call);
  const std::int64_t blocks =
      std::int64_t{divide_up(problem.worlds.count, AcrossWorlds::max_threads)} * problem.m.nsensor;
  if (blocks > INT32_MAX) Call::decline("needs more than 2^31 blocks");
  if (problem.needs_contacts)
    launch_per_world<WarpTeam>(call,
                               InTurn<Problem, IdleContacts, ContactWrenches, BodyWrenches, TendonPushes>{problem});
  if (blocks > 0) call.launch({static_cast<int>(blocks), AcrossWorlds::max_threads}, AcrossWorlds{problem});
}

const Registration serial{{
    .name = "sensors/serial",
    .summary = "one thread for each world reads the sensors in turn",
    .claims = deterministic,
    .operands = {{"sensordata"}},
    .float32 = enqueue<Solo>,
}};

const Registration warp{{
    .name = "sensors/warp",
    .summary =
        "a warp for each world finds the forces of contacts, bodies and tendons, and then a lane reads each sensor",
    .claims = deterministic,
    .operands = {{"sensordata"}},
    .twins = {{"sensors/serial"}},
    .float32 = enqueue<WarpTeam>,
}};

const Registration across_worlds{{
    .name = "sensors/across-worlds",
    .summary = "as warp, but the lanes of a warp then read the same sensor in 32 worlds",
    .claims = deterministic,
    .operands = {{"sensordata"}},
    .twins = {{"sensors/serial"}},
    .float32 = enqueue_across_worlds,
}};

}  // namespace
}  // namespace truestep::gpu::sensors
