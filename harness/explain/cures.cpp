#include "harness/explain/cures.hpp"

#include "harness/core/parallel.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/step/names.hpp"

namespace truestep {
namespace {

constexpr int most_halvings = 24, most_substeps = 64, ample_iterations = 100;

struct Cure {
  std::string text;
  Changes changes;
  bool is_gradual = false;
  bool mends_sign = false;
};

// The mildest comes first.
using Doses = std::vector<Cure>;

// What is offered is what was tried, so a value is rounded before its trial.
double in_two_digits(double value) { return std::stod(fmt::format("{:.2g}", value)); }

Doses::const_iterator first_that_works(const Recording& recording, int from, const Doses& doses) {
  return std::ranges::find_if(doses, [&](const Cure& cure) { return stays_sound(recording, from, cure.changes); });
}

// A dose that is only just enough leaves the model on the edge, so the one after it is offered.
std::vector<std::string> lasting_cures(const Recording& recording, int from, const std::vector<Doses>& all) {
  constexpr int most_long_trials = 2;
  std::vector<std::string> texts(all.size());
  parallel_for(static_cast<int>(all.size()), [&](int i) {
    auto dose = first_that_works(recording, from, all[i]);
    if (all[i].end() - dose > 1 && dose->is_gradual) ++dose;
    for (int trial = 0; trial < most_long_trials && dose != all[i].end() && texts[i].empty(); ++trial, ++dose) {
      if (stays_sound_for_long(recording, from, dose->changes)) texts[i] = dose->text;
    }
  });
  std::erase(texts, "");
  return texts;
}

using Entries = std::vector<std::pair<std::string, std::size_t>>;

// All entries shrink with the first, which the text gives times `sign`.
Doses lowering(const Arrays& model, const std::string& what, const Entries& entries, double sign = 1) {
  const double now = model.at(entries.front().first).get(entries.front().second);
  Doses doses;
  for (int halvings = 1; now != 0 && halvings <= most_halvings; ++halvings) {
    const double lower = in_two_digits(std::ldexp(now, -halvings));
    const auto change = [=](Scenario& scenario) {
      for (const auto& [name, index] : entries)
        change_entry(scenario.model, name, index, scenario.model.at(name).get(index) * (lower / now));
    };
    doses.push_back({fmt::format("{} at {:g}, in place of {:.4g}", what, sign * lower, sign * now), {change}, true});
  }
  return doses;
}

// For a spring, a damper or a gain. One of the wrong sign feeds every motion, however small it is made.
Doses calming(const Arrays& model, const std::string& what, const Entries& entries, double sign = 1) {
  const double now = sign * model.at(entries.front().first).get(entries.front().second);
  if (now >= 0) return lowering(model, what, entries, sign);
  const auto change = [=](Scenario& scenario) {
    for (const auto& [name, index] : entries) {
      if (name == entries.front().first) change_entry(scenario.model, name, index, 0);
    }
  };
  return {{fmt::format("{} at 0, in place of {:.4g}, which has the wrong sign", what, now), {change}, false, true}};
}

Doses softening(const Arrays& model, const std::string& what, const Entries& rows) {
  const double time = std::max(0.02, in_two_digits(2 * model.at("opt_timestep").get(0)));
  const auto change = [=](Scenario& scenario) {
    for (const auto& [name, row] : rows) {
      change_entry(scenario.model, name, 2 * row, time);
      change_entry(scenario.model, name, 2 * row + 1, 1);
    }
  };
  return {{fmt::format("a solref of \"{:g} 1\" for {}", time, what), {change}}};
}

std::vector<Doses> doses_of_actuator(const Arrays& model, const std::string& name, std::size_t id) {
  const auto gain = [&](int k) { return std::pair<std::string, std::size_t>("actuator_gainprm", 10 * id + k); };
  const auto bias = [&](int k) { return std::pair<std::string, std::size_t>("actuator_biasprm", 10 * id + k); };
  const auto value = [&](const auto& entry) { return model.at(entry.first).get(entry.second); };
  if (index_in(model, "actuator_gaintype", id) == muscle_curve)
    return {lowering(model, "the force of " + name, {gain(2), bias(2)})};
  if (index_in(model, "actuator_biastype", id) != affine || (value(bias(1)) == 0 && value(bias(2)) == 0))
    return {lowering(model, "the gear of " + name, {{"actuator_gear", 6 * id}})};
  // The gain of a servo is that of the quantity which it controls.
  if (value(bias(1)) == 0) return {calming(model, "kv of " + name, {bias(2), gain(0)}, -1)};
  return {calming(model, "kv of " + name, {bias(2)}, -1), calming(model, "kp of " + name, {bias(1), gain(0)}, -1)};
}

Doses armatures(const Recording& recording, const Rise& rise) {
  const Arrays& model = recording.scenario.model;
  const int joint = index_in(model, "dof_jntid", rise.dof);
  const int type = index_in(model, "jnt_type", joint);
  const int first = index_in(model, "jnt_dofadr", joint);
  const double now = model.at("dof_armature").get(rise.dof);
  const Arrays no_step;
  const std::string name = ModelNames(recording.scenario, no_step).of_joint(joint);
  Doses doses;
  for (int doublings = 0; type != joint_type::free && doublings < 14; ++doublings) {
    const double armature = in_two_digits(now + std::ldexp(rise.inertia, doublings));
    const auto change = [=](Scenario& scenario) {
      for (int dof = first; dof < first + joint_type::dofs[type]; ++dof) {
        const auto old = [&](const char* array) { return scenario.model.at(array).get(dof); };
        change_entry(scenario.model, "dof_M0", dof, old("dof_M0") + armature - now);
        change_entry(scenario.model, "dof_invweight0", dof, 1 / (1 / old("dof_invweight0") + armature - now));
        change_entry(scenario.model, "dof_armature", dof, armature);
      }
    };
    doses.push_back(
        {fmt::format("an armature of {:g} on {}, in place of {:.4g}", armature, name, now), {change}, true});
  }
  return doses;
}

std::vector<Doses> doses_of_source(const Recording& recording, const Source& source) {
  const Arrays& model = recording.scenario.model;
  const Arrays no_step;
  const std::string name = name_of_source(ModelNames(recording.scenario, no_step), source);
  const auto id = static_cast<std::size_t>(source.id);
  std::vector<Doses> all;
  if (source.kind == Source::actuator) all = doses_of_actuator(model, name, id);
  if (source.kind == Source::joint) {
    Entries dampers;
    for (int k = 0; k < joint_type::dofs[index_in(model, "jnt_type", id)]; ++k)
      dampers.emplace_back("dof_damping", index_in(model, "jnt_dofadr", id) + k);
    all = {calming(model, "the stiffness of " + name, {{"jnt_stiffness", id}}),
           calming(model, "the damping of " + name, dampers)};
  }
  if (source.kind == Source::tendon) {
    all = {calming(model, "the stiffness of " + name, {{"tendon_stiffness", id}}),
           calming(model, "the damping of " + name, {{"tendon_damping", id}})};
  }
  if (source.kind == Source::equality) all = {softening(model, name, {{"eq_solref", id}})};
  if (source.kind == Source::joint_limit) all = {softening(model, name, {{"jnt_solref", id}})};
  if (source.kind == Source::tendon_limit) all = {softening(model, name, {{"tendon_solref_lim", id}})};
  if (source.kind == Source::contact) {
    Entries rows{{"geom_solref", id}, {"geom_solref", source.second}};
    for (int pair = 0; model.contains("pair_geom1") && pair < model.at("pair_geom1").extent(0); ++pair) {
      if (std::set{index_in(model, "pair_geom1", pair), index_in(model, "pair_geom2", pair)} ==
          std::set{source.id, source.second})
        rows.emplace_back("pair_solref", pair);
    }
    all = {softening(model, name, rows)};
  }
  return all;
}

std::vector<Doses> doses_of_step(const Recording& recording, const Rise& rise) {
  const Scenario& scenario = recording.scenario;
  Doses integrators;
  for (const auto& [name, kind] :
       {std::pair("implicitfast", integrator::implicitfast), std::pair("implicit", integrator::implicit)}) {
    const auto change = [own = kind](Scenario& one) { change_entry(one.model, "opt_integrator", 0, own); };
    if (index_in(scenario.model, "opt_integrator", 0) != kind)
      integrators.push_back({fmt::format("the integrator {}", name), {change}});
  }
  Doses timesteps;
  const double now = scenario.model.at("opt_timestep").get(0);
  for (int parts = 2; parts <= most_substeps; parts *= 2)
    timesteps.push_back(
        {fmt::format("a timestep of {:.4g}, in place of {:.4g}", now / parts, now), {.substeps = parts}});
  Doses caps;
  if (scenario.setting("iterations") < ample_iterations / 4) {
    const auto change = [](Scenario& one) {
      for (const char* cap : {"iterations", "ls_iterations"}) change_entry(one.start, cap, 0, ample_iterations);
    };
    caps.push_back({fmt::format("iterations and ls_iterations at {}, in place of {} and {}", ample_iterations,
                                scenario.setting("iterations"), scenario.setting("ls_iterations")),
                    {change}});
  }
  return {integrators, timesteps, armatures(recording, rise), caps};
}

}  // namespace

bool has_own_cure(const Recording& recording, int from, const Source& source) {
  return std::ranges::any_of(doses_of_source(recording, source), [&](const Doses& doses) {
    return first_that_works(recording, from, doses) != doses.end();
  });
}

std::vector<std::string> cures_of(const Recording& recording, int from, const Source& source, const Rise& rise) {
  std::vector<Doses> all = doses_of_source(recording, source);
  for (const Doses& doses : all) {
    // Such a motion grows in continuous time too, so all else would only delay it.
    if (doses.empty() || !doses.front().mends_sign) continue;
    if (auto cures = lasting_cures(recording, from, {doses}); !cures.empty()) return cures;
  }
  std::ranges::move(doses_of_step(recording, rise), std::back_inserter(all));
  return lasting_cures(recording, from, all);
}

}  // namespace truestep
