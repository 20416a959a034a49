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

// The steps from `first` on that give the dof which ends fastest most of its speed, by many small gains over the truth.
std::vector<int> creeping_steps(const Inquiry& inquiry) {
  constexpr double least_sum = 1e-3;
  constexpr double steady_share = 0.9;
  constexpr int least_steps = 4;
  const Recording& recording = inquiry.recording;
  if (!inquiry.blows_up || !recording.has_inputs || !std::isfinite(recording.speed_at(inquiry.end))) return {};
  const Array& last = recording.steps[inquiry.end - 1].left.at("qvel_next");
  const auto share = [&](const Array& qvel, int dof) { return std::abs(qvel.get(dof)) / recording.limit_of(dof); };
  int dof = 0;
  for (int other = 1; other < last.extent(0); ++other) dof = share(last, other) > share(last, dof) ? other : dof;
  std::vector<int> steps;
  double sum = 0;
  int losses = 0;
  for (int step = inquiry.first; step < inquiry.end; ++step) {
    const Arrays& truth = inquiry.truth(step).arrays;
    if (truth.empty() || recording.has_right_stages(step)) continue;
    const double own = share(recording.steps[step].left.at("qvel_next"), dof);
    const double gain = own - share(truth.at("qvel_next"), dof);
    // Until a gain stands out from the ordinary, the creep has not begun.
    if (steps.empty() && !(gain > 1e-5 * own + 1e-6)) continue;
    sum += gain;
    losses += gain > 0 ? 0 : 1;
    steps.push_back(step);
  }
  const auto count = static_cast<double>(steps.size());
  if (count < least_steps || count - losses < steady_share * count) return {};
  const double rise = share(last, dof) - share(recording.steps[inquiry.first].state.at("qvel"), dof);
  return sum > std::max(least_sum, rise / 2) ? steps : std::vector<int>{};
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
  truth.arrays["qpos_next"] = to_array(to_vector(run.data().reals["qpos"]), Type::float64);
  if (!recorded.left.contains("qvel_next") || !(recording.speed(truth.arrays.at("qvel_next")) < wild_speed_share))
    return truth;
  truth.differs = ends_far_off(recording, recorded.left, truth.arrays);
  truth.departs = truth.differs && !recording.has_right_stages(step);
  return truth;
}

}  // namespace

bool is_far_off(const Recording& recording, const Array& qvel, const Array& true_qvel) {
  constexpr double share_of_limit = 0.01;
  constexpr double share_of_speed = 0.1;
  std::vector<double> error(qvel.size());
  for (std::size_t dof = 0; dof < error.size(); ++dof) error[dof] = qvel.get(dof) - true_qvel.get(dof);
  return recording.speed(error) > share_of_limit + share_of_speed * recording.speed(true_qvel);
}

std::optional<int> stray_position(const Arrays& left, const Arrays& truth) {
  if (!left.contains("qpos_next") || !truth.contains("qpos_next")) return std::nullopt;
  for (int i = 0; i < left.at("qpos_next").extent(0); ++i) {
    const double right = truth.at("qpos_next").get(i);
    if (!(std::abs(left.at("qpos_next").get(i) - right) < 1 + 1e-3 * std::abs(right))) return i;
  }
  return std::nullopt;
}

bool ends_far_off(const Recording& recording, const Arrays& left, const Arrays& truth) {
  return is_far_off(recording, left.at("qvel_next"), truth.at("qvel_next")) || stray_position(left, truth);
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
  if (const auto creep = first_departure() ? std::vector<int>{} : creeping_steps(*this); !creep.empty()) {
    creeps = truths_[creep.front() - first].differs = truths_[creep.front() - first].departs = true;
    onset = std::min(onset, creep.front());
  }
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
