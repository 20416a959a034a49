// The cause `bad-input`.
#include "harness/core/text.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/common/matrices.hpp"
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

std::optional<std::size_t> unfit_entry(const Recording& recording, const std::string& name, const Array& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = std::abs(values.get(i));
    const double most = name == "qvel" ? 1e3 * recording.limit_of(static_cast<int>(i)) : watch::largest_value;
    if (std::isnan(value) || (value >= most && !is_clamped(recording, name, i))) return i;
  }
  return std::nullopt;
}

bool comes_from_outside(const Recording& recording, int step, const step::State& row) {
  if (row.carried_from == nullptr || recording.steps[step].was_set || step == 0) return true;
  // If the step before has left a sound acceleration, a wild warm start was put there.
  const Arrays& left = recording.steps[step - 1].left;
  return std::string_view(row.name) == "qacc_warmstart" && left.contains("qacc") &&
         to_vector<double>(left.at("qacc")).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < watch::largest_value;
}

Found find_absurd_gravity(const Recording& recording, int step) {
  // In m/s². A model in centimetres has more, but also a step in which that adds little.
  constexpr double on_earth = 9.81;
  constexpr double most_usual = 20 * on_earth;
  const Arrays& model = recording.scenario.model;
  int axis = 0;
  const double most = to_vector<double>(model.at("opt_gravity")).cwiseAbs().maxCoeff(&axis);
  const double kick = most * model.at("opt_timestep").get(0) / recording.limit_of_slides();
  const auto lessen = [&](Scenario& scenario) {
    for (int k = 0; k < 3; ++k)
      change_entry(scenario.model, "opt_gravity", k, model.at("opt_gravity").get(k) * on_earth / most);
  };
  if (most < most_usual || kick < 1 / steps_to_the_limit || blows_up_in_truth(recording, step, {lessen}))
    return std::nullopt;
  return blame_entry(recording, step, "opt_gravity", model.at("opt_gravity"), axis,
                     fmt::format(", which in one step adds {:.2g} times the speed limit", kick));
}

// How many times a usual reset's reach an entry of the state is from the one at rest, and that one.
std::pair<double, double> reach_of(const Recording& recording, const std::string& name, int index, double value) {
  constexpr double far_turn_or_slide = 100;
  const Arrays& model = recording.scenario.model;
  if (name == "qvel") return {std::abs(value) / recording.limit_of(index), 0};
  const int joint = joint_at_position(model, index);
  const double rest = model.at("qpos0").get(index);
  const double width = model.at("jnt_range").get(2 * joint + 1) - model.at("jnt_range").get(2 * joint);
  const bool is_limited =
      index_in(model, "jnt_limited", joint) != 0 && index_in(model, "jnt_type", joint) >= joint_type::slide;
  return {std::abs(value - rest) / (is_limited ? std::min(1 + 2 * width, far_turn_or_slide) : far_turn_or_slide), rest};
}

Found find_absurd_reset(const Recording& recording, int step) {
  for (const std::string name : {"qvel", "qpos"}) {
    const Array& values = recording.steps[step].state.at(name);
    Recording tamed = recording;
    std::pair<double, int> worst{0, 0};
    for (int i = 0; i < values.extent(0); ++i) {
      const auto [reach, rest] = reach_of(recording, name, i, values.get(i));
      if (reach < 1) continue;
      worst = std::max(worst, {reach, i});
      change_entry(tamed.steps[step].state, name, i, rest);
    }
    if (worst.first > 0 && !blows_up_in_truth(tamed, step))
      return blame_entry(recording, step, name, values, worst.second,
                         " after a reset, and the true steps are sound without that");
  }
  return std::nullopt;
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
      if (!own.state.contains(row.name) || !comes_from_outside(recording, step, row)) continue;
      if (const auto entry = unfit_entry(recording, row.name, own.state.at(row.name))) {
        return blame_entry(recording, step, row.name, own.state.at(row.name), *entry,
                           row.carried_from != nullptr && own.was_set ? " after a reset" : "");
      }
    }
  }
  return std::nullopt;
}

Found find_missing_inertia(const Recording& recording, int step) {
  constexpr double least_inertia = 1e-15;
  const Arrays& model = recording.scenario.model;
  int dof = 0;
  double inertia = 1;
  TrueRun run(recording, step);
  run.step([&](int evaluation) {
    if (evaluation == 0) inertia = run.reference().problem().M.dense.diagonal().minCoeff(&dof);
  });
  if (!(inertia < least_inertia)) return std::nullopt;
  const int body = index_in(model, "dof_bodyid", dof);
  const bool has_mass = model.at("body_mass").get(body) >= least_inertia;
  const char* name = has_mass ? "body_inertia" : "body_mass";
  return blame_entry(recording, step, name, model.at(name), has_mass ? 3 * body : body,
                     " in this world's model, so that its joint moves no inertia");
}

Found find_absurd_setting(const Inquiry& inquiry, int from) {
  const Recording& recording = inquiry.recording;
  if (Found found = find_absurd_gravity(recording, from)) return found;
  return recording.steps[from].was_set ? find_absurd_reset(recording, from) : std::nullopt;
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
