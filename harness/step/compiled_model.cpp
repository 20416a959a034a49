#include "harness/step/compiled_model.hpp"

#include "harness/core/error.hpp"
#include "harness/core/random.hpp"
#include "harness/core/text.hpp"
#include "harness/step/forces.hpp"
#include "harness/step/model.hpp"
#include "harness/step/sensors.hpp"
#include "harness/step/shapes.hpp"
#include "reference/step/stages.hpp"

namespace truestep {
namespace {

constexpr int sparse_jacobian = 1, automatic_jacobian = 2, least_sparse_dofs = 60;
constexpr int never_sleeps_by_default = 1, never_sleeps = 3;

bool has_flag(double flags, std::string_view names, std::string_view flag) {
  const std::vector<std::string> all = split(names, ' ');
  return (static_cast<int>(flags) >> (std::ranges::find(all, flag) - all.begin()) & 1) != 0;
}

void erase_family(Arrays& arrays, const std::string& axis) {
  for (const Field& field : model_fields()) {
    if (!field.axes.empty() && field.axes.front() == axis) arrays.erase(field.name);
  }
}

// No array of a stage may be empty, so a model without geoms gets one that collides with nothing.
void add_idle_geom(Arrays& arrays) {
  for (const Field& field : model_fields()) {
    if (!field.name.starts_with("geom_") || is_shape_array(field.name) || is_force_array(field.name)) continue;
    const Shape shape = field.axes.size() == 1 ? Shape{1} : Shape{1, std::stoi(field.axes[1])};
    arrays[field.name] = Array(field.integer ? Type::int32 : Type::float64, shape);
  }
  for (const char* name : {"geom_quat", "geom_condim"}) arrays[name].set(0, 1);
}

void apply_flags(const CompiledModel& model, Arrays& arrays) {
  // Transmissions keep their lengths, and have actuator_disabled.
  const std::string forces =
      arrays.contains("actuator_disabled") ? "" : " actuator_gear actuator_gainprm actuator_biasprm";
  const std::map<std::string, std::string> cleared{
      {"constraint", "eq_active0 dof_frictionloss tendon_frictionloss jnt_limited tendon_limited geom_contype"},
      {"equality", "eq_active0"},
      {"frictionloss", "dof_frictionloss tendon_frictionloss"},
      {"limit", "jnt_limited tendon_limited"},
      {"contact", "geom_contype"},
      {"spring", "jnt_stiffness tendon_stiffness tendon_stiffnesspoly"},
      {"damper", "dof_damping tendon_damping tendon_dampingpoly"},
      {"gravity", "opt_gravity"},
      {"clampctrl", "actuator_ctrllimited"},
      {"actuation", "actuator_forcelimited jnt_actfrclimited tendon_actfrclimited" + forces}};
  for (const auto& [flag, names] : cleared) {
    if (!model.disables(flag)) continue;
    for (const auto& [name, values] : pick(arrays, split(names, ' ')))
      arrays[name] = Array(values.type(), values.shape());
  }
  if (model.disables("constraint") || model.disables("contact")) erase_family(arrays, "npair");
  for (const char* flag : {"filterparent", "refsafe", "eulerdamp"})
    arrays[std::string("opt_") + flag] = filled(Type::int32, {}, model.disables(flag) ? 0 : 1);
  arrays["tree_may_sleep"] = trees_that_may_sleep(model);
}

std::int32_t rules_of_options(const CompiledModel& model) {
  const int friction = model.count("opt_fricmix");
  return (model.count("opt_solmix") == 1 ? rule::series_solmix : 0) | (friction == 1 ? rule::geometric_friction : 0) |
         (friction == 2 ? rule::lesser_friction : 0);
}

// With a dense Jacobian MuJoCo drops a connect or a weld whose rows are all 0. Rounding decides whether they are
// exactly so, which no kernel can follow. So those that are 0 in every state, as in two random ones, are marked here.
void mark_idle_equalities(Arrays& arrays) {
  constexpr double rounding_of_a_row = 1e-12;
  const ModelView m(arrays);
  Random random(0);
  std::vector<bool> acts(m->neq);
  for (int attempt = 0; attempt < 2; ++attempt) {
    reference::StepData<double> data;
    for (int i = 0; i < m->nq; ++i) data.reals["qpos"].push_back(m->qpos0[i] + 0.4 * random.uniform());
    data.reals["qvel"].resize(m->nv);
    data.reals["ctrl"].resize(m->nu);
    data.reals["act"].resize(m->na);
    const int mocaps = 1 + *std::max_element(m->body_mocapid, m->body_mocapid + m->nbody);
    for (int i = 0; i < 3 * mocaps; ++i) data.reals["mocap_pos"].push_back(random.uniform());
    for (int i = 0; i < 4 * mocaps; ++i) data.reals["mocap_quat"].push_back(random.uniform());
    data.integers["tree_asleep"].assign(m->ntree, fully_awake);
    data.integers["ncon"] = {0};
    reference::dynamics(*m, data);
    reference::rows(*m, data);
    for (std::size_t entry = 0; entry < data.reals["efc_J"].size(); ++entry) {
      const std::size_t row = entry / m->nv;
      if (data.integers["efc_type"][row] == row_type::equality &&
          std::abs(data.reals["efc_J"][entry]) > rounding_of_a_row)
        acts[data.integers["efc_id"][row]] = true;
    }
  }
  Array active = arrays.at("eq_active0").clone();
  for (int id = 0; id < m->neq; ++id) {
    if (active.get(id) != 0 && m->eq_type[id] <= equality_type::weld && !acts[id]) active.set(id, idle_equality);
  }
  arrays["eq_active0"] = active;
}

}  // namespace

Array CompiledModel::array(const std::string& name) const {
  return fields.contains(name) ? fields.at(name)() : Array();
}

double CompiledModel::number(const std::string& name) const {
  const Array values = array(name);
  return values.size() > 0 ? values.get(0) : 0;
}

bool CompiledModel::disables(std::string_view flag) const {
  return has_flag(number("opt_disableflags"), disable_flags, flag);
}

bool CompiledModel::enables(std::string_view flag) const {
  return has_flag(number("opt_enableflags"), enable_flags, flag);
}

bool CompiledModel::is_sparse() const {
  const int kind = count("opt_jacobian");
  return kind == sparse_jacobian || (kind == automatic_jacobian && count("nv") >= least_sparse_dofs);
}

// A later release may have added columns at the end, as MuJoCo 4 has to eq_data.
Array in_shape_of(const Field& field, const Array& values) {
  Array typed = values.converted(field.integer ? Type::int32 : Type::float64);
  if (field.axes.size() < 2) return typed;
  if (typed.shape().size() != 2 || typed.extent(1) < std::stoi(field.axes[1]))
    throw InputError("its {} has the shape {}, which truestep does not know", field.name, describe(typed.shape()));
  return block_of(typed, {typed.extent(0), std::stoi(field.axes[1])});
}

void add_family(const CompiledModel& model, const std::string& axis, Arrays& arrays) {
  for (const Field& field : model_fields()) {
    if (field.axes.empty() || field.axes.front() != axis) continue;
    if (const Array values = model.array(field.name); values.size() > 0)
      arrays[field.name] = in_shape_of(field, values);
  }
}

Array as_one_row(const Array& values) { return stack(std::vector{Arrays{{"", values}}}).at(""); }

bool has_nonzero(const Array& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values.get(i) != 0) return true;
  }
  return false;
}

Array trees_that_may_sleep(const CompiledModel& model) {
  Array may_sleep = model.array("tree_sleep_policy").clone();
  for (std::int32_t& policy : may_sleep.values<std::int32_t>())
    policy = model.enables("sleep") && policy != never_sleeps && policy != never_sleeps_by_default ? 1 : 0;
  return may_sleep;
}

Arrays step_model(const CompiledModel& model, const Uncovered& uncovered) {
  Arrays arrays;
  for (const Field& field : model_fields()) {
    if (is_shape_array(field.name) || is_force_array(field.name) || is_sensor_array(field.name)) continue;
    if (const Array values = model.array(field.name); values.size() > 0)
      arrays[field.name] = in_shape_of(field, values);
  }
  arrays.try_emplace("geom_solmix", filled(Type::float64, {model.count("ngeom")}, 1));
  if (model.count("ngeom") == 0) add_idle_geom(arrays);
  add_forces(model, uncovered, arrays);
  if (has_sensors(model) && !uncovered.contains("sensors")) add_sensors(model, arrays);
  if (uncovered.contains("integrate")) arrays["opt_integrator"] = Array(Type::int32, {});
  apply_flags(model, arrays);
  set_dialect(arrays, rules_of_release(model.version) | rules_of_options(model), {});
  if (!uncovered.contains("collision")) add_shapes(model, arrays);

  if (uncovered.contains("dynamics") && uncovered.contains("integrate")) erase_family(arrays, "nu");
  if (uncovered.contains("rows")) erase_family(arrays, "neq");
  const auto has = [&](const char* name, std::int32_t value) {
    return arrays.contains(name) && std::ranges::count(arrays.at(name).values<std::int32_t>(), value) > 0;
  };
  const bool uses_sites = has("eq_objtype", site_operands) || has("wrap_type", wrap_kind::site) ||
                          has("actuator_trntype", transmission::site) ||
                          has("actuator_trntype", transmission::slider_crank) || has("sensor_objtype", object::site) ||
                          has("sensor_reftype", object::site);
  if (!uses_sites) erase_family(arrays, "nsite");
  if (arrays.contains("eq_active0") && !model.is_sparse()) mark_idle_equalities(arrays);
  return arrays;
}

}  // namespace truestep
