#include "harness/step/forces.hpp"

#include <numeric>

#include "harness/core/error.hpp"
#include "harness/step/fields.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

constexpr int most_groups = 31;

std::vector<std::int32_t> integers_of(const CompiledModel& model, const char* name) {
  const Array values = model.array(name).converted(Type::int32);
  return {values.values<std::int32_t>().begin(), values.values<std::int32_t>().end()};
}

Array array_of(const std::vector<std::int32_t>& values) {
  Array array(Type::int32, {std::ssize(values)});
  std::ranges::copy(values, array.values<std::int32_t>().begin());
  return array;
}

// What the layout of an actuator's row follows from.
class Linkage {
 public:
  explicit Linkage(const CompiledModel& model) : model_(model) {}

  [[nodiscard]] std::set<int> dofs_of(int id) const {
    const int target = targets_[2 * id];
    const int second = targets_[2 * id + 1];
    std::set<int> dofs;
    if (kinds_[id] <= transmission::joint_in_parent) {
      for (int k = 0; k < joint_type::dofs[joint_types_[target]]; ++k) dofs.insert(joint_starts_[target] + k);
    } else if (kinds_[id] == transmission::tendon) {
      const auto first = tendon_columns_.begin() + tendon_starts_[target];
      dofs.insert(first, first + tendon_lengths_[target]);
    } else if (kinds_[id] == transmission::body) {
      for (int dof = 0; dof < std::ssize(parents_); ++dof) dofs.insert(dof);
    } else {
      for (int dof = last_dof_of(target); dof >= 0; dof = parents_[dof]) dofs.insert(dof);
      // MuJoCo clears the dofs that move both a site and its reference. Those of a slider and its crank only cancel.
      for (int dof = second >= 0 ? last_dof_of(second) : -1; dof >= 0; dof = parents_[dof]) {
        if (!dofs.insert(dof).second && kinds_[id] == transmission::site) dofs.erase(dof);
      }
    }
    return dofs;
  }

  // Whether it is a plain gear on a joint. On a hinge or a slide the frame makes no difference.
  [[nodiscard]] bool is_on_joint(int id) const {
    return kinds_[id] == transmission::joint ||
           (kinds_[id] == transmission::joint_in_parent && joint_types_[targets_[2 * id]] >= joint_type::slide);
  }

 private:
  using Integers = std::vector<std::int32_t>;

  [[nodiscard]] int last_dof_of(int site) const {
    const int body = welded_[site_bodies_[site]];
    return dof_counts_[body] > 0 ? dof_starts_[body] + dof_counts_[body] - 1 : -1;
  }

  const CompiledModel& model_;
  Integers kinds_ = integers_of(model_, "actuator_trntype"), targets_ = integers_of(model_, "actuator_trnid"),
           joint_types_ = integers_of(model_, "jnt_type"), joint_starts_ = integers_of(model_, "jnt_dofadr"),
           tendon_starts_ = integers_of(model_, "ten_J_rowadr"), tendon_lengths_ = integers_of(model_, "ten_J_rownnz"),
           tendon_columns_ = integers_of(model_, "ten_J_colind"), parents_ = integers_of(model_, "dof_parentid"),
           site_bodies_ = integers_of(model_, "site_bodyid"), welded_ = integers_of(model_, "body_weldid"),
           dof_starts_ = integers_of(model_, "body_dofadr"), dof_counts_ = integers_of(model_, "body_dofnum");
};

std::vector<std::int32_t> disabled_by_groups(const CompiledModel& model) {
  std::vector<std::int32_t> disabled = integers_of(model, "actuator_group");
  for (std::int32_t& group : disabled) {
    const bool listed = group >= 0 && group < most_groups && (model.count("opt_disableactuator") >> group & 1) != 0;
    group = listed ? disabled_by_group : 0;
  }
  return disabled;
}

void add_transmissions(const CompiledModel& model, Arrays& arrays) {
  const Linkage linkage(model);
  const int count = model.count("nactuator");
  std::vector<std::int32_t> disabled = disabled_by_groups(model);
  const std::vector<std::int32_t> gains = integers_of(model, "actuator_gaintype");
  const std::vector<std::int32_t> biases = integers_of(model, "actuator_biastype");
  const auto reads_length = [](int type) { return type == sensor::actuator_pos || type == sensor::actuator_vel; };
  bool simple = model.count("na") == 0 && std::ranges::none_of(integers_of(model, "sensor_type"), reads_length);
  for (int id = 0; id < count; ++id)
    simple = simple && linkage.is_on_joint(id) && disabled[id] == 0 && std::max(gains[id], biases[id]) <= affine;
  if (simple) return;

  add_family(model, "ntrn", arrays);
  if (model.disables("actuation")) disabled.assign(count, disabled_by_flag);
  const std::vector<std::int32_t> slots = integers_of(model, "actuator_actadr");
  std::map<std::string, std::vector<std::int32_t>> made{{"actuator_disabled", disabled}};
  std::vector<std::int32_t>& columns = made["actuator_J_colind"];
  for (int id = 0; id < count; ++id) {
    const std::set<int> dofs = linkage.dofs_of(id);
    made["actuator_J_rowadr"].push_back(static_cast<int>(columns.size()));
    made["actuator_J_rownnz"].push_back(static_cast<int>(dofs.size()));
    columns.insert(columns.end(), dofs.begin(), dofs.end());
    if (std::ssize(columns) > limit::moment_arms)
      throw InputError("its actuators have more than the limit of {} moment arms", limit::moment_arms);
    if (slots[id] >= 0) made["act_actuatorid"].push_back(id);
  }
  for (const auto& [name, values] : made) {
    if (!values.empty()) arrays[name] = array_of(values);
  }
}

// Each counts with the square of its first gear, on every dof of its joint.
void add_damping_and_armature_of_actuators(const CompiledModel& model, Arrays& arrays) {
  const Linkage linkage(model);
  const std::vector<std::int32_t> kinds = integers_of(model, "actuator_trntype");
  const std::vector<std::int32_t> targets = integers_of(model, "actuator_trnid");
  const Array gears = model.array("actuator_gear");
  const std::vector<std::int32_t> outputs = integers_of(model, "actuator_outadr");
  for (const std::string quantity : {"damping", "dampingpoly", "armature"}) {
    const Array own = model.array("actuator_" + quantity);
    if (!has_nonzero(own)) continue;
    const std::size_t width = own.size() / kinds.size();
    for (int id = 0; id < std::ssize(kinds); ++id) {
      const bool on_tendon = kinds[id] == transmission::tendon;
      const std::string name = (on_tendon ? "tendon_" : "dof_") + quantity;
      if ((!on_tendon && kinds[id] > transmission::joint_in_parent) || !arrays.contains(name)) continue;
      const double gear = gears[outputs[id]].get(0);
      Array& sums = arrays[name] = arrays.at(name).clone();
      for (const int target : on_tendon ? std::set<int>{targets[2 * id]} : linkage.dofs_of(id)) {
        for (std::size_t k = 0; k < width; ++k)
          sums.set(target * width + k, sums.get(target * width + k) + own.get(id * width + k) * (gear * gear));
      }
    }
  }
}

void add_compensation(const CompiledModel& model, Arrays& arrays) {
  for (const char* axis : {"ngravbody", "ngravjnt"}) add_family(model, axis, arrays);
  if (!model.disables("actuation")) return;
  Array& ways = arrays["jnt_actgravcomp"] = arrays.at("jnt_actgravcomp").clone();
  for (std::int32_t& way : ways.values<std::int32_t>()) way *= 2;
}

void add_fluid(const CompiledModel& model, Arrays& arrays) {
  for (const char* name : {"opt_density", "opt_viscosity"})
    arrays[name] = filled(Type::float64, {1}, model.number(name));
  arrays["opt_wind"] = as_one_row(model.array("opt_wind"));
  if (has_nonzero(model.array("geom_fluid"))) add_family(model, "nfluidgeom", arrays);
}

}  // namespace

bool is_force_array(const std::string& name) {
#define TRUESTEP_NAME(array, count, width) #array,
  static const std::set<std::string> names{TRUESTEP_FORCE_ARRAYS(TRUESTEP_NAME, TRUESTEP_NAME)};
#undef TRUESTEP_NAME
  return names.contains(name);
}

void add_forces(const CompiledModel& model, const Uncovered& uncovered, Arrays& arrays) {
  if (!uncovered.contains("dynamics") || !uncovered.contains("rows")) {
    for (const char* axis : {"ntendon", "nJten", "nwrap"}) add_family(model, axis, arrays);
  }
  if (uncovered.contains("dynamics")) return;
  add_transmissions(model, arrays);
  for (const char* axis : {"npolyjnt", "npolydof"}) add_family(model, axis, arrays);
  add_damping_and_armature_of_actuators(model, arrays);
  for (const auto& [name, flag] : {std::pair("jnt_stiffnesspoly", "spring"), std::pair("dof_dampingpoly", "damper")}) {
    if (arrays.contains(name) && (model.disables(flag) || !has_nonzero(arrays.at(name)))) arrays.erase(name);
  }
  // Without both of these MuJoCo has no passive force at all.
  if (model.disables("spring") && model.disables("damper")) return;
  if (has_nonzero(model.array("body_gravcomp")) && model.count("njnt") > 0) add_compensation(model, arrays);
  if (model.number("opt_density") != 0 || model.number("opt_viscosity") != 0) add_fluid(model, arrays);
}

std::set<int> dofs_of_actuator(const CompiledModel& model, int id) { return Linkage(model).dofs_of(id); }

}  // namespace truestep
