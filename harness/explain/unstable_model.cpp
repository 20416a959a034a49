// The cause `unstable-model`, and a world that is only fast.
#include "harness/explain/causes.hpp"
#include "harness/explain/cures.hpp"
#include "harness/explain/true_run.hpp"

namespace truestep {
namespace {

// A body that falls, or a wheel under a steady torque, passes any limit in time.
bool speeds_up_steadily(const Recording& recording, int from) {
  constexpr int steps = 200;
  constexpr double gentle_gain = 0.01;
  const std::vector<double> speeds = true_speeds(recording, from, steps, wild_speed_share);
  const auto gain = [&](std::size_t begin, std::size_t end) { return speeds[end] - speeds[begin]; };
  for (std::size_t i = 1; i < speeds.size(); ++i) {
    if (!(gain(i - 1, i) < gentle_gain)) return false;
  }
  const std::size_t half = (speeds.size() - 1) / 2;
  return gain(half, 2 * half) <= 1.1 * std::max(gain(0, half), 0.0) + 1e-3;
}

}  // namespace

Explanation explain_instability(const Inquiry& inquiry, int from, Detail detail) {
  const Recording& recording = inquiry.recording;
  if (speeds_up_steadily(recording, from))
    return {
        .sentences = {"The world has passed the speed limit by speeding up steadily, as it does in the true steps."}};

  const Rise rise = measure_rise(recording, from);
  Explanation found{.cause = Trouble::unstable_model, .stage = "integrate", .growth = rise.factor};
  found.step = inquiry.rise_from(std::sqrt(std::clamp(rise.factor, 1.0, 4.0)), 1e-7);
  // A part that only passes the energy on may do more work than the one that makes it, but does not cure it.
  Source culprit = rise.sources.front();
  for (const Source& suspect : rise.sources) {
    found.cures = cures_of_source(recording, from, suspect);
    if (found.cures.empty()) continue;
    culprit = suspect;
    break;
  }

  const Arrays no_step;
  const ModelNames names(recording.scenario, no_step);
  const std::string source = name_of_source(names, culprit);
  const std::string joint = names.of_joint(index_in(recording.scenario.model, "dof_jntid", rise.dof));
  found.names = names.mentioned();
  found.geoms = culprit.kind == Source::contact ? std::vector{culprit.id, culprit.second}
                                                : geoms_at_dof(recording.scenario.model, rise.dof);
  const char* force = culprit.kind == Source::bias    ? "the centrifugal and gyroscopic forces on "
                      : culprit.kind == Source::joint ? "the passive forces of "
                                                      : "";
  found.sentences = {
      fmt::format("The true step blows up too: the speed of {} grows {:.3g} times in a step.", joint, rise.factor),
      fmt::format("The energy comes from {}{}.", force, source)};
  if (found.step == 0 && recording.first_step > 0 && !recording.steps.front().was_set)
    found.sentences.emplace_back("It may have begun before the first step that was recorded.");
  if (detail == Detail::brief) return found;
  std::ranges::move(cures_of_step(recording, from, rise), std::back_inserter(found.cures));
  if (found.cures.empty())
    found.sentences.emplace_back("No one change of that part, the integrator, the timestep or the armature cures it.");
  return found;
}

}  // namespace truestep
