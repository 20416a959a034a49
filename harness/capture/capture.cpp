#include "harness/capture/capture.hpp"

#include "harness/capture/newton_system.hpp"
#include "harness/capture/path.hpp"
#include "harness/capture/sampling.hpp"
#include "harness/capture/simulation.hpp"
#include "harness/capture/solver_problem.hpp"
#include "harness/capture/solver_stages.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/stage.hpp"
#include "harness/step/dialects.hpp"
#include "harness/step/features.hpp"
#include "harness/step/model.hpp"

namespace truestep {
namespace {

// The sensors alone are no reason to keep the model, since they read what the other stages make of it.
bool steps_the_model(const Stage* stage, const Uncovered& uncovered) {
  return stage->is(step::on_model) && !stage->is(step::of_sensors) && !uncovered.contains(stage->name());
}

// An uncovered stage has no truth, so the stages after it start from MuJoCo's own outputs of it.
// So does adhesion from its contacts, since `dynamics` comes before `collision`.
Arrays read_outputs_of_uncovered(const Uncovered& uncovered, bool adhesion, const MujocoData& data) {
  Arrays outputs;
  for (const Stage* stage : all_stages()) {
    if (!uncovered.contains(stage->name()) && !(adhesion && stage->name() == "collision")) continue;
    for (const Field& field : stage->outputs()) {
      const auto needs_it = [&](const Stage* later) {
        return steps_the_model(later, uncovered) && later->takes(field.name);
      };
      if (std::ranges::any_of(all_stages(), needs_it)) outputs[field.name] = data(field.name);
    }
  }
  // A stage has no array for what the model has none of, but it has room for a contact.
  std::erase_if(outputs,
                [](const auto& entry) { return entry.second.size() == 0 && !field_named(entry.first).count(); });
  return outputs;
}

// A run applies no outside forces, so the last state gets some.
void push_last_state(std::vector<Arrays>& states) {
  Random random(states.size());
  for (const char* name : {"qfrc_applied", "xfrc_applied"}) {
    for (float& force : states.back().at(name).values<float>()) force = static_cast<float>(random.uniform());
  }
}

// Models hold a dof still with a damper that is far too stiff for the step, as Fetch does its base. A push on such a
// dof blows them up, in MuJoCo too.
Array find_locked_dofs(const CompiledModel& model) {
  constexpr double stops_in_a_step = 1e4;
  const Array damping = model.array("dof_damping");
  const Array inertia = model.array("dof_M0");
  const double timestep = model.number("opt_timestep");
  Array locked(Type::int32, damping.shape());
  for (std::size_t dof = 0; dof < locked.size(); ++dof)
    locked.set(dof, timestep * damping.get(dof) > stops_in_a_step * inertia.get(dof) ? 1 : 0);
  return locked;
}

// Golden::start. A run of the model had at most these contacts and rows.
Arrays read_start(const Mujoco& mujoco, int contacts, int rows) {
  mujoco.reset();
  Arrays start = read_state(mujoco.read);
  // A keyframe that moves a sleeping tree wakes it.
  const Array asleep = mujoco.forward(std::nullopt)("tree_asleep");
  const bool any_asleep = std::ranges::any_of(asleep.values<std::int32_t>(), [](int state) { return state >= 0; });
  start["tree_asleep"] = any_asleep ? asleep : filled(Type::int32, asleep.shape(), fully_awake);
  for (const step::State& row : step::state) {
    if ((row.traits & step::defaulted) == 0 || !start.contains(row.name)) continue;
    const Array& values = start.at(row.name);
    if (values == filled(values.type(), values.shape(), row.initial)) start.erase(row.name);
  }
  if (const Array locked = find_locked_dofs(mujoco.model); has_nonzero(locked)) start["dof_locked"] = locked;
  start.merge(pick(read_solver_options(mujoco.model), {"solver", "iterations", "ls_iterations", "tolerance",
                                                       "ls_tolerance", "meaninertia", "noslip_tolerance"}));
  // Thousands of worlds go further than one run does.
  const auto count = [](std::int64_t value, std::int64_t most) {
    return filled(Type::int32, {}, static_cast<double>(std::clamp<std::int64_t>(value, 0, most)));
  };
  start.insert({{"noslip_iterations", count(mujoco.model.count("opt_noslip_iterations"), limit::iterations)},
                {"warmstart", count(mujoco.model.disables("warmstart") ? 0 : 1, 1)},
                {"nconmax", count(2 * contacts + 48, limit::contacts)},
                {"njmax", count(2 * rows + 160, limit::rows)}});
  return in_float32(start);
}

// The attribute KIND_names has one line for each element, which is empty if the element has no name.
void add_names(Golden& golden, const Mujoco& mujoco) {
  for (auto [kind, names] : mujoco.names) {
    for (std::string& name : names) std::ranges::replace(name, '\n', ' ');
    golden.provenance[kind + "_names"] = join(names, "\n");
  }
}

}  // namespace

Arrays read_state(const MujocoData& data) {
  Arrays state;
  for (const step::State& row : step::state) {
    if ((row.traits & step::of_rk4) != 0) continue;
    if (const Array values = data(row.name); values.size() > 0) state[row.name] = values;
  }
  return state;
}

Arrays capture_start(const Mujoco& mujoco, const CaptureSettings& settings) {
  const auto [chosen_steps, most_contacts, most_rows] = choose_steps(mujoco, settings);
  return read_start(mujoco, most_contacts, most_rows);
}

Golden capture_model(const Mujoco& mujoco) {
  const Simulation within_limits(mujoco, {});
  Golden golden{.uncovered = uncovered_features(mujoco.model)};
  golden.sampled = stack({in_float32(step_model(mujoco.model, golden.uncovered))});
  const MujocoData first = mujoco.forward(std::nullopt);
  golden.start = read_start(mujoco, static_cast<int>(first("ncon").get(0)), static_cast<int>(first("nefc").get(0)));
  add_names(golden, mujoco);
  return golden;
}

Golden capture(const Mujoco& mujoco, const CaptureSettings& settings) {
  const CompiledModel& model = mujoco.model;
  // Another unknown option costs only some stages, but the cone shapes the solve too, and can crash MuJoCo.
  if (const int cone = model.count("opt_cone"); cone != 0 && cone != elliptic_cones)
    throw InputError("its opt.cone is {}, which is neither pyramidal (0) nor elliptic (1)", cone);
  const std::int32_t dialect = rules_of_release(model.version);
  Golden golden{.provenance = {{"mujoco", model.version}, {"dialect", dialect_name(dialect)}}};
  const auto [chosen_steps, most_contacts, most_rows] = choose_steps(mujoco, settings);
  golden.uncovered = uncovered_features(model);
  const bool takes_model =
      std::ranges::any_of(all_stages(), [&](const Stage* stage) { return steps_the_model(stage, golden.uncovered); });
  const Arrays constants = takes_model ? in_float32(step_model(model, golden.uncovered)) : Arrays{};
  const bool adhesion = reference::has_adhesion(*ModelView(constants));

  // The run is repeated, which takes less memory than keeping every candidate.
  Simulation simulation(mujoco, settings);
  std::vector<Arrays> newton_systems;
  std::vector<Arrays> problems;
  std::vector<Arrays> states;
  int step = 0;
  for (const auto& [chosen, reasons] : chosen_steps) {
    for (; step < chosen; ++step) simulation.step();
    newton_systems.push_back(newton_sample(mujoco));
    const MujocoData evaluated = mujoco.forward(std::nullopt);
    // The solve has to start from the warm start that the evaluation had, and not from one that it left.
    problems.push_back(in_float32(read_solver_problem(model, [&](const std::string& name) {
      return name == "qacc_warmstart" ? mujoco.read(name) : evaluated(name);
    })));
    Arrays& state = states.emplace_back(in_float32(read_state(mujoco.read)));
    state.merge(in_float32(read_outputs_of_uncovered(golden.uncovered, adhesion, evaluated)));
    state.insert(constants.begin(), constants.end());
    golden.sample_labels.push_back(fmt::format("step {}: {}", chosen, reasons));
  }
  add_newton_systems(golden, newton_systems);
  add_solver_stages(golden, problems);
  set_dialect(golden.stages["noslip"].in, dialect, {std::ssize(problems)});
  push_last_state(states);
  if (takes_model) golden.sampled = stack(states);
  add_names(golden, mujoco);
  if (golden.features_against_rollouts().empty()) golden.start = read_start(mujoco, most_contacts, most_rows);
  return golden;
}

}  // namespace truestep
