#include "harness/explain/inquiry.hpp"

#include "harness/core/parallel.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/common/model_stage.hpp"

namespace truestep {
namespace {

constexpr int most_inquired_steps = 128;
constexpr double already_fast = 0.05;

int end_of(const Recording& recording) {
  // A world that was given its speed has not blown up by having it.
  for (int step = 1; step < std::ssize(recording.steps); ++step) {
    if (!recording.steps[step].was_set && recording.speed_at(step) >= 1 && recording.speed_at(step - 1) < 1)
      return step;
  }
  return static_cast<int>(recording.steps.size());
}

bool has_gone_astray(const Array& qpos, const std::vector<double>& truth) {
  for (std::size_t i = 0; i < truth.size(); ++i) {
    if (!(std::abs(qpos.get(i) - truth[i]) < 1 + 1e-3 * std::abs(truth[i]))) return true;
  }
  return false;
}

TrueStep take_true_step(const Recording& recording, int step) {
  static const std::vector<Field> fields = fields_named(
      "geom_xpos geom_xmat qfrc_smooth qacc ncon contact_geom contact_dist nefc efc_type efc_id efc_aref efc_force");
  TrueStep truth;
  if (!(recording.speed_at(step) < wild_speed_share)) return truth;
  const RecordedStep& recorded = recording.steps[step];
  const auto qvel = to_vector<double>(recorded.state.at("qvel"));
  TrueRun run(recording, step);
  run.step([&](int evaluation) {
    const double conditioning = run.reference().conditioning(false);
    const double worst = std::max(conditioning, run.reference().conditioning(true));
    if (evaluation == 0 || (worst > truth.worst_conditioning && recording.speed(run.data().reals["qvel"]) < 1))
      std::tie(truth.conditioning, truth.worst_conditioning, truth.worst_evaluation) =
          std::tuple(conditioning, worst, evaluation);
    if (evaluation > 0) return;
    truth.arrays = arrays_of(run.data(), fields, static_cast<int>(qvel.size()));
    truth.energy = qvel.dot(run.reference().problem().M.times(qvel)) / 2;
    truth.depth = 0;
    for (const double dist : run.data().reals["contact_dist"]) truth.depth = std::max(truth.depth, -dist);
  });
  truth.arrays["qvel_next"] = to_array(to_vector(run.data().reals["qvel"]), Type::float64);
  if (!recorded.left.contains("qvel_next") || !(recording.speed(truth.arrays.at("qvel_next")) < wild_speed_share))
    return truth;
  truth.differs =
      is_far_off(recording, recorded.left.at("qvel_next"), truth.arrays.at("qvel_next")) ||
      (recorded.left.contains("qpos_next") && has_gone_astray(recorded.left.at("qpos_next"), run.data().reals["qpos"]));
  const Verdict verdict = recording.verdict_on(step);
  truth.departs = truth.differs && (verdict == Verdict::skipped || verdict == Verdict::fail);
  return truth;
}

}  // namespace

bool is_far_off(const Recording& recording, const Array& qvel, const Array& true_qvel) {
  constexpr double share_of_limit = 0.01, share_of_speed = 0.1;
  std::vector<double> error(qvel.size());
  for (std::size_t dof = 0; dof < error.size(); ++dof) error[dof] = qvel.get(dof) - true_qvel.get(dof);
  return recording.speed(error) > share_of_limit + share_of_speed * recording.speed(true_qvel);
}

Inquiry::Inquiry(const Recording& of) : recording(of), end(end_of(of)), episode(end - 1) {
  while (episode > 0 && !recording.steps[episode].was_set) --episode;
  first = std::max(episode, end - most_inquired_steps);
  const double given = recording.speed_at(episode);
  blows_up = recording.speed_at(end) >= (given < 1 ? 1 : 4 * given);
  onset = std::max(first, rise_from(1.02, 1e-3));
  truths_.resize(end - first);
  if (!recording.scenario.is_covered()) return;
  parallel_for(end - first, [&](int i) { truths_[i] = take_true_step(recording, first + i); });
  // A world that was already fast may owe that to an earlier step which has left the truth.
  const auto departed = std::ranges::find_if(truths_, &TrueStep::departs);
  if (recording.speed_at(onset) > already_fast)
    onset = std::min(onset, first + static_cast<int>(departed - truths_.begin()));
}

int Inquiry::rise_from(double factor, double floor) const {
  std::vector<double> speeds;
  for (int step = episode; step <= end; ++step) speeds.push_back(recording.speed_at(step));
  return episode + onset_of(speeds, factor, floor);
}

std::optional<int> Inquiry::first_departure() const {
  const auto found = std::find_if(truths_.begin() + (onset - first), truths_.end(),
                                  [](const TrueStep& truth) { return truth.departs; });
  return found != truths_.end() ? std::optional(first + static_cast<int>(found - truths_.begin())) : std::nullopt;
}

std::vector<int> telling_steps(const Recording& recording) {
  const Inquiry inquiry(recording);
  std::vector<int> steps;
  for (const int step : {inquiry.first_departure().value_or(inquiry.onset), inquiry.onset, inquiry.end - 1}) {
    if (std::ranges::count(steps, step) == 0 && recording.speed_at(step) < wild_speed_share) steps.push_back(step);
  }
  return steps;
}

}  // namespace truestep
