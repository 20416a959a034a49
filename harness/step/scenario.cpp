#include "harness/step/scenario.hpp"

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"
#include "harness/core/validation.hpp"
#include "harness/step/force_checks.hpp"

namespace truestep {
namespace {

constexpr double spread_of_velocities = 0.05, spread_of_held_controls = 0.1;

// SplitMix64, which costs nothing to seed: thousands of worlds need new controls between two steps.
class Draws {
 public:
  Draws(std::initializer_list<std::int64_t> keys) {
    for (const std::int64_t key : keys) state_ = next() ^ static_cast<std::uint64_t>(key);
  }

  // From −1 to 1.
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-52 - 1; }

  double nearly_normal() {
    double sum = 0;
    for (int i = 0; i < 12; ++i) sum += uniform();
    return sum / 2;
  }

 private:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
  }

  std::uint64_t state_ = 0;
};

// Empty if the model has none of it.
std::optional<Shape> shape_of_state(const Field& field, const std::map<std::string, std::int64_t>& extents) {
  Shape shape;
  for (const std::string& axis : field.axes) {
    if (step::find_axis(axis) != nullptr && !extents.contains(axis)) return std::nullopt;
    shape.push_back(extents.contains(axis) ? extents.at(axis) : std::stoi(axis));
  }
  return shape;
}

void check_start_state(const Arrays& start, const std::map<std::string, std::int64_t>& extents) {
  for (const step::State& row : step::state) {
    const Field& field = field_named(row.name);
    const std::optional<Shape> shape = shape_of_state(field, extents);
    if (!start.contains(row.name) && (!shape || (row.traits & step::defaulted) != 0)) continue;
    if (!start.contains(row.name) || start.at(row.name).shape() != shape || start.at(row.name).type() != field.type())
      throw InputError("{} is missing, or is not {} of the shape {}", row.name, name_of(field.type()),
                       describe(shape.value_or(Shape{0})));
    require_finite(row.name, start.at(row.name), start.at(row.name).size());
  }
  if (start.contains("dof_locked") && start.at("dof_locked").shape() != Shape{extents.at("nv")})
    throw InputError("dof_locked should have an entry for each of the {} dofs", extents.at("nv"));
  require_indices(start, "tree_asleep", fully_awake, static_cast<int>(extents.at("ntree")));
}

void check_settings(const Arrays& start) {
  const std::vector<std::tuple<const char*, double, double>> settings{{"solver", solver::cg, solver::newton},
                                                                      {"iterations", 0, limit::iterations},
                                                                      {"ls_iterations", 0, limit::iterations},
                                                                      {"noslip_iterations", 0, limit::iterations},
                                                                      {"warmstart", 0, 1},
                                                                      {"nconmax", 1, limit::contacts},
                                                                      {"njmax", 1, limit::rows},
                                                                      {"tolerance", 0, 1e30},
                                                                      {"ls_tolerance", 0, 1e30},
                                                                      {"noslip_tolerance", 0, 1e30},
                                                                      {"meaninertia", 0, 1e30}};
  for (const auto& [name, least, most] : settings) {
    if (!start.contains(name) || !start.at(name).shape().empty())
      throw InputError("{} is missing, or is no scalar", name);
    require_range(start, name, least, most);
  }
}

}  // namespace

Scenario::Scenario(std::string case_name, const Golden& golden, Stages covered)
    : name(std::move(case_name)), start(golden.start), uncovered(golden.uncovered) {
  if (const auto features = golden.features_against_rollouts(); covered == Stages::all && !features.empty())
    throw InputError("{} cannot be rolled out: the step does not cover {}", name, join(features, "; "));
  model = golden.model();
  if (start.empty() || model.empty())
    throw InputError("{} cannot be rolled out: it holds no model, only the inputs of some stages", name);
  take_names(golden.provenance);
  for (const auto& [array, values] : model) require_finite(name + ": its model's " + array, values, values.size());
  try {
    check_settings(start);
    check_start_state(start, extents());
  } catch (const InputError& error) {
    throw InputError("{}: /start/{}", name, error.what());
  }
}

void Scenario::take_names(const std::map<std::string, std::string>& provenance) {
  for (const auto& [key, lines] : provenance) {
    if (key.ends_with("_names")) names[key.substr(0, key.rfind('_'))] = split(lines, '\n');
  }
}

bool Scenario::is_rk4() const { return model.at("opt_integrator").get(0) == integrator::rk4; }

int Scenario::evaluations() const { return is_rk4() && !whole_steps ? rk4_evaluations : 1; }

bool Scenario::has_adhesion() const {
  return model.contains("actuator_trntype") &&
         std::ranges::count(model.at("actuator_trntype").values<std::int32_t>(), transmission::body) > 0;
}

std::map<std::string, std::int64_t> Scenario::extents() const {
  std::map<std::string, std::int64_t> lengths;
  if (evaluations() > 1) lengths = extents_of_rk4(*ModelView(model));
  for (const Field& field : model_fields()) {
    if (!field.axes.empty() && model.contains(field.name)) lengths[field.axes.front()] = model.at(field.name).extent(0);
  }
  if (const int mocaps = 1 + std::ranges::max(model.at("body_mocapid").values<std::int32_t>()); mocaps > 0)
    lengths["nmocap"] = mocaps;
  for (const step::Axis& axis : step::axes) {
    if (axis.capacity != nullptr) lengths[axis.name] = setting(axis.capacity);
  }
  // Actuators that are not covered are left out of the model, and still have a state.
  for (const auto& [array, values] : is_covered() ? Arrays{} : pick(start, {"ctrl", "act"}))
    lengths[field_named(array).axes.front()] = values.extent(0);
  return lengths;
}

void Scenario::give_states(const Arrays& states) {
  for (const auto& [array, values] : states) {
    if (std::ranges::count(state_names(), array) == 0)
      throw InputError("state: '{}' is none of {}", array, join(state_names(), ", "));
    const Field& field = field_named(array);
    const std::optional<Shape> shape = shape_of_state(field, extents());
    if (!shape) throw InputError("state: a rollout of this model cannot start with {}", array);
    if (values.shape().empty() || values[0].shape() != shape)
      throw InputError("state: {} has the shape {}, and should have {} for each world", array, describe(values.shape()),
                       describe(*shape));
    const Array typed = given_states[array] = values.converted(field.type());
    require_finite("state: " + array, typed, typed.size());
  }
  require_indices(given_states, "tree_asleep", fully_awake, model.at("tree_dofnum").extent(0));
}

Arrays Scenario::initial_state(std::int64_t world) const { return sample_of(initial_states(world, 1), 0); }

Arrays Scenario::initial_states(std::int64_t first_world, int count) const {
  const std::map<std::string, std::int64_t> lengths = extents();
  Arrays states;
  for (const step::State& row : step::state) {
    const Field& field = field_named(row.name);
    std::optional<Shape> shape = shape_of_state(field, lengths);
    const bool given = given_states.contains(row.name);
    if (!shape || (!given && !start.contains(row.name) && row.carried_from == nullptr)) continue;
    const Array usual = start.contains(row.name) ? start.at(row.name) : filled(field.type(), *shape, row.initial);
    shape->insert(shape->begin(), count);
    const Array all = states[row.name] = Array(field.type(), *shape);
    for (int world = 0; world < count; ++world)
      all[world].assign(given ? given_states.at(row.name)[first_world + world] : usual);
  }
  // The worlds differ from the first step on, but a tree that starts asleep and a locked dof are left in peace.
  const auto trees = model.at("dof_treeid").values<std::int32_t>();
  const Array locked =
      start.contains("dof_locked") ? start.at("dof_locked") : Array(Type::int32, model.at("dof_treeid").shape());
  for (int world = 0; world < count && !given_states.contains("qvel") && !starts_exactly; ++world) {
    Draws draws{seed, first_world + world, -1};
    const auto velocities = states.at("qvel")[world].values<float>();
    const auto asleep = states.at("tree_asleep")[world].values<std::int32_t>();
    for (std::size_t dof = 0; dof < velocities.size(); ++dof) {
      const double push = spread_of_velocities * draws.nearly_normal();
      if (asleep[trees[dof]] < 0 && locked.get(dof) == 0) velocities[dof] = static_cast<float>(velocities[dof] + push);
    }
  }
  return states;
}

bool Scenario::changes_controls(std::int64_t step) const {
  return start.contains("ctrl") && (driven ? step % steps_per_control : step) == 0;
}

void Scenario::write_controls(std::int64_t world, std::int64_t step, std::span<float> controls) const {
  const auto key = (given_states.contains("ctrl") ? given_states.at("ctrl")[world] : start.at("ctrl")).values<float>();
  // The start has the ranges of actuators that are not covered.
  const Arrays& owner = model.contains("actuator_ctrlrange") ? model_of(world) : start;
  const auto range = owner.at("actuator_ctrlrange").values<float>();
  const auto limited = owner.at("actuator_ctrllimited").values<std::int32_t>();
  Draws draws{seed, world, driven ? step / steps_per_control : 0};
  for (std::size_t id = 0; id < controls.size(); ++id) {
    const double half_range = limited[id] != 0 ? (double{range[2 * id + 1]} - range[2 * id]) / 2 : 1;
    const double spread = driven ? share_of_control_range * half_range : spread_of_held_controls;
    controls[id] = starts_exactly ? key[id] : static_cast<float>(key[id] + control_scale * spread * draws.uniform());
  }
}

std::vector<double> Scenario::controls(std::int64_t world, std::int64_t step) const {
  if (!start.contains("ctrl")) return {};
  std::vector<float> values(start.at("ctrl").size());
  write_controls(world, step, values);
  return {values.begin(), values.end()};
}

std::string Scenario::hash() const {
  Arrays decisive = start;
  decisive.erase("nconmax");
  decisive.erase("njmax");
  std::string text = fmt::format("{} {} {} {}", hash_arrays(model), hash_arrays(decisive), seed, driven);
  // Stored traces, envelopes and baselines have this hash without a scale.
  if (control_scale != 1 && start.contains("ctrl")) text += fmt::format(" {}", control_scale);
  if (!given_states.empty()) text += " " + hash_arrays(given_states);
  for (const Arrays& own : world_models) text += " " + hash_arrays(own);
  return hash_text(text);
}

void Scenario::choose_capacity(const std::string& buffer, double size) {
  start[buffer] = chosen_capacities[buffer] = filled(Type::int32, {}, size);
}

}  // namespace truestep
