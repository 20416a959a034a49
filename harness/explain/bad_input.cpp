// The cause `bad-input`.
#include "harness/core/text.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/step/names.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// An input is absurd if it alone would take a dof to the speed limit within so many steps, and the world is sound
// without it. From this size on it is absurd whatever else is wrong.
constexpr double steps_to_the_limit = 100, absurd_in_any_units = 1e6;

Explanation blame_entry(const Recording& recording, int step, const std::string& name, const Array& values,
                        std::size_t index, const std::string& why) {
  const Arrays no_step;
  const ModelNames names(recording.scenario, no_step);
  const Field* of_model = find_model_field(name);
  std::string owner = names.of_entry(of_model != nullptr ? *of_model : field_named(name), values, index);
  if (name == "ctrl" || name.starts_with("actuator_")) owner += names.of_target(static_cast<int>(index));
  Explanation found{.cause = Trouble::bad_input, .step = step, .stage = "dynamics", .names = names.mentioned()};
  found.sentences = {fmt::format("{}{}{} is {:.4g}{}.", name, values.position(index),
                                 owner.empty() ? "" : ", of " + owner + ",", values.get(index), why)};
  if (name == "xfrc_applied") found.geoms = geoms_of_bodies(recording.scenario.model, {static_cast<int>(index / 6)});
  if (name == "qfrc_applied") found.geoms = geoms_at_dof(recording.scenario.model, static_cast<int>(index));
  return found;
}

Found find_unfit_parameter(const Recording& recording) {
  // MuJoCo derives these from the others, which therefore say more.
  const auto is_derived = [](const std::string& name) { return name.ends_with('0') || name == "body_subtreemass"; };
  for (const bool derived : {false, true}) {
    for (const auto& [name, values] : recording.scenario.model) {
      const bool is_inertia = name == "body_mass" || name == "body_inertia";
      for (std::size_t i = 0; i < values.size() && is_derived(name) == derived; ++i) {
        if (std::isfinite(values.get(i)) && !(is_inertia && values.get(i) < 0)) continue;
        int step = static_cast<int>(recording.steps.size()) - 1;
        while (step > 0 && !recording.steps[step].was_set) --step;
        return blame_entry(recording, step, name, values, i, " in this world's model");
      }
    }
  }
  return std::nullopt;
}

bool is_clamped(const Recording& recording, const std::string& name, std::size_t index) {
  const Arrays& model = recording.scenario.model;
  return name == "ctrl" && model.contains("actuator_ctrllimited") && model.at("actuator_ctrllimited").get(index) != 0;
}

// How much of the next velocity is lost with a change of the inputs, as a share of the limit.
double kick_of(const Inquiry& inquiry, int step, const std::function<void(reference::StepData<double>&)>& change) {
  if (inquiry.truth(step).arrays.empty()) return 0;
  TrueRun without(inquiry.recording, step, {.of_inputs = change});
  without.step();
  std::vector<double> kick = without.data().reals["qvel"];
  for (std::size_t dof = 0; dof < kick.size(); ++dof) kick[dof] -= inquiry.truth(step).arrays.at("qvel_next").get(dof);
  return inquiry.recording.speed(kick);
}

}  // namespace

Found find_unfit_value(const Recording& recording) {
  if (Found found = find_unfit_parameter(recording)) return found;
  for (int step = 0; step < std::ssize(recording.steps); ++step) {
    const RecordedStep& own = recording.steps[step];
    const double before = recording.speed_at(step);
    if (before >= 1 && !own.was_set) continue;
    const double after = own.left.contains("qvel_next") ? recording.speed(own.left.at("qvel_next")) : HUGE_VAL;
    // A value that the step has survived was clamped away, or multiplies nothing.
    if (after < 1 && step + 1 < std::ssize(recording.steps) && !own.state.contains("act")) continue;
    for (const step::State& row : step::state) {
      if (!own.state.contains(row.name) || (row.carried_from != nullptr && !own.was_set && step > 0)) continue;
      const Array& values = own.state.at(row.name);
      const bool is_speed = std::string_view(row.name) == "qvel";
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double value = std::abs(values.get(i));
        const double most = is_speed ? 1e3 * recording.limit_of(static_cast<int>(i)) : watch::largest_value;
        if (value < most || (!std::isnan(value) && is_clamped(recording, row.name, i))) continue;
        return blame_entry(recording, step, row.name, values, i, row.carried_from != nullptr ? " after a reset" : "");
      }
    }
  }
  return std::nullopt;
}

Found find_absurd_input(const Inquiry& inquiry, int from) {
  const Recording& recording = inquiry.recording;
  std::vector<double> kicks;
  for (int step = from; step < inquiry.end; ++step) kicks.push_back(kick_of(inquiry, step, clear_forces));
  const double least = std::max(1 / steps_to_the_limit, std::ranges::max(kicks) / 10);
  const auto first = std::ranges::find_if(kicks, [&](double kick) { return kick >= least; });
  if (first == kicks.end()) return std::nullopt;
  const int step = from + static_cast<int>(first - kicks.begin());

  std::tuple<double, std::string, std::size_t> worst{0, "", 0};
  for (const auto& entry : pick(recording.steps[step].state, force_inputs)) {
    for (std::size_t i = 0; i < entry.second.size(); ++i) {
      if (entry.second.get(i) == 0 || is_clamped(recording, entry.first, i)) continue;
      const auto clear = [&](reference::StepData<double>& data) { data.reals[entry.first][i] = 0; };
      worst = std::max(worst, {kick_of(inquiry, step, clear), entry.first, i});
    }
  }
  const auto& [kick, name, index] = worst;
  if (kick < 1 / steps_to_the_limit) return std::nullopt;
  const Array& values = recording.steps[step].state.at(name);
  const auto is_only_cause = [&, is_large = kick >= (name == "ctrl" ? 1 : 0.1)] {
    // Where a shorter step carries a moderate input, it is the step that is at fault.
    return stays_sound(recording, from, {.of_inputs = clear_forces}) &&
           (is_large || !stays_sound(recording, from, {.substeps = 8}));
  };
  if (std::abs(values.get(index)) < absurd_in_any_units && !is_only_cause()) return std::nullopt;
  return blame_entry(recording, step, name, values, index,
                     fmt::format(", which in one step adds {:.2g} times the speed limit", kick));
}

}  // namespace truestep
