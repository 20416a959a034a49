// The cause `unstable-model`, and a world that is only fast.
#include "harness/explain/causes.hpp"
#include "harness/explain/cures.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/common/matrices.hpp"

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

// So may a light wrist under a strong motor. A shorter step then finds the same speed, and without the inputs it is
// gone.
bool is_driven_fast(const Inquiry& inquiry, int from) {
  const Recording& recording = inquiry.recording;
  const double reached = recording.speed_at(inquiry.end);
  if (!(reached < 1.5 * std::max(recording.speed_at(inquiry.end - 1), 1.0))) return false;
  const int last = std::max(from, inquiry.end - 8);
  const std::vector<double> finer = true_speeds(recording, last, 0, wild_speed_share, {.substeps = 4});
  const double found = finer.at(std::min<std::size_t>(inquiry.end - last, finer.size() - 1));
  return std::abs(found - reached) < 0.1 * reached && stays_sound(recording, from, {.of_inputs = clear_forces});
}

// The changes of a velocity show a growing motion sooner than the velocity does, in which ordinary motion hides it.
int first_step_of(const Inquiry& inquiry, const Rise& rise) {
  const std::vector<RecordedStep>& steps = inquiry.recording.steps;
  std::vector<double> changes;
  for (int step = inquiry.episode; step + 1 < inquiry.end; ++step)
    changes.push_back(
        std::abs(steps[step + 1].state.at("qvel").get(rise.dof) - steps[step].state.at("qvel").get(rise.dof)));
  const double factor = std::sqrt(std::clamp(rise.factor, 1.0, 4.0));
  const int by_speed = inquiry.rise_from(factor, 1e-7);
  changes.resize(std::min<std::size_t>(changes.size(), by_speed - inquiry.episode + 1));
  if (std::ssize(changes) <= by_speed - inquiry.episode) return by_speed;
  changes.push_back(HUGE_VAL);
  return inquiry.episode + onset_of(changes, factor, 1e-7);
}

}  // namespace

Explanation explain_instability(const Inquiry& inquiry, int from, Detail detail) {
  const Recording& recording = inquiry.recording;
  if (speeds_up_steadily(recording, from) || is_driven_fast(inquiry, from))
    return {.sentences = {"The world has passed the speed limit, but it has not blown up: it is really that fast."}};

  const Rise rise = measure_rise(recording, from);
  Explanation found{.cause = Trouble::unstable_model, .stage = "integrate", .growth = rise.factor};
  found.step = first_step_of(inquiry, rise);
  // A part that only passes the energy on may do more work than the one that makes it, but does not cure it.
  const auto curable =
      std::ranges::find_if(rise.sources, [&](const Source& one) { return has_own_cure(recording, from, one); });
  const Source culprit = curable != rise.sources.end() ? *curable : rise.sources.front();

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
  found.sentences = {fmt::format("The true step blows up too: the speed of {} grows {} in a step.", joint,
                                 describe_growth(rise.factor)),
                     fmt::format("The energy comes from {}{}.", force, source)};
  if (found.step == 0 && recording.first_step > 0 && !recording.steps.front().was_set)
    found.sentences.emplace_back("It may have begun before the first step that was recorded.");
  if (detail == Detail::brief) return found;
  found.cures = cures_of(recording, from, culprit, rise);
  if (found.cures.empty())
    found.sentences.emplace_back("No one change of that part, the integrator, the timestep or the armature cures it.");
  return found;
}

Explanation explain_other_contacts(const Inquiry& inquiry, int step) {
  const Recording& recording = inquiry.recording;
  const Arrays& truth = inquiry.truth(step).arrays;
  const Array& qvel = recording.steps[step].left.at("qvel_next");
  int dof = 0;
  (to_vector<double>(qvel) - to_vector<double>(truth.at("qvel_next")))
      .cwiseAbs()
      .maxCoeff<Eigen::PropagateNumbers>(&dof);
  const ModelNames names(recording.scenario, truth);
  const std::string joint = names.of_joint(index_in(recording.scenario.model, "dof_jntid", dof));
  const bool is_trusted = recording.verdict_on(step) != Verdict::beyond_float32;
  return {
      .cause = is_trusted ? Trouble::unstable_model : Trouble::beyond_float32,
      .step = step,
      .stage = "solve",
      .names = names.mentioned(),
      .sentences = {fmt::format("No stage of that step fails, but its contact points are not the reference's. They are "
                                "right too, and their rows throw {} to {:.3g}{}.",
                                joint, qvel.get(dof), is_trusted ? "" : ", in a solve that float32 cannot take"),
                    "No cure was tried, since the reference's own points do not show it."},
      .geoms = geoms_at_dof(recording.scenario.model, dof)};
}

}  // namespace truestep
