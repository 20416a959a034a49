#include "harness/explain/true_run.hpp"

namespace truestep {
namespace {

// Rounding and other contact points may delay a blow-up by a few steps.
constexpr int steps_of_delay = 16;
constexpr int steps_of_a_trial = 200, least_steps_of_a_trial = 24;

Scenario changed(Scenario scenario, const Changes& changes) {
  change_entry(scenario.model, "opt_timestep", 0, scenario.model.at("opt_timestep").get(0) / changes.substeps);
  if (changes.of_model) changes.of_model(scenario);
  return scenario;
}

// An engine may have clamped a NaN away, and then goes on as if it were not there.
std::vector<double> finite_values(const Array& values) {
  std::vector<double> all(values.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::isfinite(values.get(i)) ? values.get(i) : 0;
  return all;
}

double peak_of(std::span<const double> speeds) { return std::ranges::max(speeds); }

bool stays_sound_for(int extra, const Recording& recording, int from, const Changes& changes) {
  // Ordinary motion has spikes up to about this share of the limit.
  constexpr double ordinary_speed = 0.1;
  const double stop = std::max(1.0, 2 * recording.speed_at(from));
  const std::vector<double> speeds = true_speeds(recording, from, extra, stop, changes);
  if (speeds.back() >= stop) return false;
  // A steady acceleration doubles the speed from the first half to the end.
  const std::span all(speeds);
  return peak_of(all.last(all.size() / 4)) <= std::max(ordinary_speed, 3 * peak_of(all.first(all.size() / 2)));
}

}  // namespace

void clear_forces(reference::StepData<double>& data) {
  for (const std::string& name : force_inputs) std::ranges::fill(data.reals[name], 0);
}

void change_entry(Arrays& arrays, const std::string& name, std::size_t index, double value) {
  (arrays.at(name) = arrays.at(name).clone()).set(index, value);
}

TrueRun::TrueRun(const Recording& recording, int from, Changes changes)
    : recording_(recording),
      changes_(std::move(changes)),
      scenario_(changed(recording.scenario, changes_)),
      run_(scenario_, 0, recording.steps.at(from).state, changes_.converged),
      next_(from),
      speed_(recording.speed_at(from)) {
  run_.ignored_pairs = changes_.ignored_pairs;
  run_.data.reals["qacc_warmstart"] = finite_values(recording.steps[from].state.at("qacc_warmstart"));
}

double TrueRun::step(const std::function<void(int)>& evaluated) {
  const Arrays& state = recording_.steps[std::min<std::size_t>(next_++, recording_.steps.size() - 1)].state;
  for (const step::State& row : step::state) {
    if (row.carried_from == nullptr && state.contains(row.name))
      run_.data.reals[row.name] = finite_values(state.at(row.name));
  }
  if (changes_.of_inputs) changes_.of_inputs(run_.data);
  const std::vector<double> controls = run_.data.reals["ctrl"];
  int evaluation = 0;
  for (int substep = 0; substep < changes_.substeps && speed_ < wild_speed_share; ++substep) {
    run_.step(controls, [&] {
      if (evaluated) evaluated(evaluation++);
    });
    speed_ = recording_.speed(run_.data.reals["qvel"]);
  }
  return speed_;
}

std::vector<double> true_speeds(const Recording& recording, int from, int extra, double stop, Changes changes) {
  TrueRun run(recording, from, std::move(changes));
  std::vector<double> speeds{recording.speed_at(from)};
  for (int step = from; step < std::ssize(recording.steps) + extra && (step == from || speeds.back() < stop); ++step)
    speeds.push_back(run.step());
  return speeds;
}

bool blows_up_in_truth(const Recording& recording, int from, const Changes& changes) {
  // A world that was given a speed over the limit has to go on from there.
  const double first = recording.speed_at(from);
  const double stop = first < 1 ? 1 : 4 * first;
  return true_speeds(recording, from, steps_of_delay, stop, changes).back() >= stop;
}

bool stays_sound(const Recording& recording, int from, const Changes& changes) {
  return stays_sound_for(std::max(steps_of_a_trial / changes.substeps, least_steps_of_a_trial), recording, from,
                         changes);
}

bool stays_sound_for_long(const Recording& recording, int from, const Changes& changes) {
  return stays_sound_for(std::max(steps_of_a_cure / changes.substeps, steps_of_a_trial), recording, from, changes);
}

int onset_of(std::span<const double> speeds, double factor, double floor) {
  int onset = 0;
  double least = HUGE_VAL;
  for (int i = 0; i + 1 < std::ssize(speeds); ++i) {
    const double level = std::log(std::max(speeds[i], floor)) - i * std::log(factor);
    if (level <= least) std::tie(least, onset) = std::pair(level, i);
  }
  return onset;
}

}  // namespace truestep
