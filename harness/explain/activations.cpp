// The cause `unstable-model`, where it is an actuator's activation that blows up.
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/step/names.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The size of one activation before the step `from` and after each true step, until it has blown up.
std::vector<double> true_sizes(const Recording& recording, int from, int index, int steps, Changes changes = {}) {
  TrueRun run(recording, from, std::move(changes));
  std::vector<double> sizes{std::abs(run.data().reals["act"][index])};
  while (std::ssize(sizes) <= steps && sizes.back() < watch::largest_value && run.step() < wild_speed_share)
    sizes.push_back(std::abs(run.data().reals["act"][index]));
  return sizes;
}

std::vector<std::string> cures_of_activation(const Recording& recording, int from, int index, const std::string& name) {
  const auto lasts = [&](const Changes& changes) {
    const std::vector<double> sizes = true_sizes(recording, from, index, steps_of_a_cure / changes.substeps, changes);
    return std::ssize(sizes) > steps_of_a_cure / changes.substeps && sizes.back() < 10 * (1 + sizes.front());
  };
  const Arrays& model = recording.scenario.model;
  const std::size_t entry = 10 * static_cast<std::size_t>(index_in(model, "act_actuatorid", index));
  const double timestep = model.at("opt_timestep").get(0);
  std::vector<std::string> cures;
  if (lasts({[&](Scenario& scenario) { change_entry(scenario.model, "actuator_dynprm", entry, timestep); }})) {
    cures.push_back(fmt::format("the time constant of {} at {:.4g}, in place of {:.4g}", name, timestep,
                                model.at("actuator_dynprm").get(entry)));
  }
  const auto parts = std::array{2, 4, 8, 16, 32, 64};
  const auto* enough = std::ranges::find_if(parts, [&](int substeps) { return lasts({.substeps = substeps}); });
  // The first that is enough may be on the edge.
  if (enough != parts.end() && lasts({.substeps = 2 * *enough}))
    cures.push_back(fmt::format("a timestep of {:.4g}, in place of {:.4g}", timestep / (2 * *enough), timestep));
  return cures;
}

}  // namespace

Found find_runaway_activation(const Recording& recording, Detail detail) {
  const Arrays& left = recording.steps.back().left;
  const Array& last = left.contains("act_next") ? left.at("act_next") : Array();
  int index = 0;
  while (std::cmp_less(index, last.size()) && std::abs(last.get(index)) <= watch::largest_value) ++index;
  if (std::cmp_equal(index, last.size())) return std::nullopt;

  std::vector<double> sizes;
  for (const RecordedStep& step : recording.steps) sizes.push_back(std::abs(step.state.at("act").get(index)));
  sizes.push_back(HUGE_VAL);
  const int from = onset_of(sizes, 1.02, 1e-6);
  const Arrays no_step;
  const ModelNames names(recording.scenario, no_step);
  const std::string name = names.named("actuator", index_in(recording.scenario.model, "act_actuatorid", index));
  if (!recording.scenario.is_covered())
    return Explanation{
        .gap = fmt::format("the activation of {} has blown up, and the reference cannot take this model's step", name)};
  const std::vector<double> truth = true_sizes(recording, from, index, 2 * static_cast<int>(sizes.size()));
  Explanation found{.cause = Trouble::fault, .step = from, .stage = "integrate", .names = names.mentioned()};
  if (truth.back() < watch::largest_value) {
    found.sentences = {fmt::format("{} has taken the activation of {} to {:.3g}, and the true steps take it to {:.3g}.",
                                   recording.description, name, last.get(index), truth.back())};
    return found;
  }
  found.cause = Trouble::unstable_model;
  found.growth = truth.back() / truth[std::max<std::size_t>(truth.size(), 2) - 2];
  found.sentences = {fmt::format("The true step blows up too: the activation of {} grows {} in a step.", name,
                                 describe_growth(*found.growth))};
  if (detail == Detail::full) found.cures = cures_of_activation(recording, from, index, name);
  return found;
}

}  // namespace truestep
