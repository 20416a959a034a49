#include "harness/step/force_features.hpp"

#include "harness/step/forces.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

const std::string unknown_actuators = "DC motors, PID, SO3 or user actuators";
const std::string restless_forces = "sleeping with tendons or activations";

template <class Dofs>
bool any_may_sleep(const CompiledModel& model, const Dofs& dofs) {
  const Array sleepers = trees_that_may_sleep(model);
  const Array trees = model.array("dof_treeid");
  return std::ranges::any_of(dofs,
                             [&](int dof) { return sleepers.get(static_cast<std::size_t>(trees.get(dof))) != 0; });
}

// Releases differ in the evaluation from whose length they take the shorter way round.
bool integrates_a_rotation(const CompiledModel& model, int id) {
  const auto of = [&](const char* name, int k) { return model.array(name)[id].get(k); };
  const double kind = model.array("actuator_trntype").get(id);
  if (model.array("actuator_biastype").get(id) != affine || of("actuator_gainprm", 0) != -of("actuator_biasprm", 1))
    return false;
  if (kind == transmission::site)
    return of("actuator_trnid", 1) >= 0 && of("actuator_gear", 0) == 0 && of("actuator_gear", 1) == 0 &&
           of("actuator_gear", 2) == 0;
  return kind <= transmission::joint_in_parent &&
         model.array("jnt_type").get(static_cast<std::size_t>(of("actuator_trnid", 0))) == joint_type::ball;
}

void add_actuators(const CompiledModel& model, std::set<std::string>& found) {
  const int count = model.count("nactuator");
  if (model.count("nu") != count || model.count("nout") != count) {
    found.insert(unknown_actuators);
    return;
  }
  const Array kinds = model.array("actuator_trntype");
  const Array gains = model.array("actuator_gaintype");
  const Array biases = model.array("actuator_biastype");
  const Array dynamics = model.array("actuator_dyntype");
  const Array activations = model.array("actuator_actnum");
  const bool rk4 = model.count("opt_integrator") == integrator::rk4;
  for (int id = 0; id < count; ++id) {
    const double curve = std::max(gains.get(id), biases.get(id));
    const bool stateful = dynamics.get(id) != activation::none;
    if (curve > muscle_curve || kinds.get(id) > transmission::body || dynamics.get(id) > activation::muscle ||
        activations.get(id) != (stateful ? 1 : 0)) {
      found.insert(unknown_actuators);
      continue;
    }
    if (curve == muscle_curve) found.insert("muscles");
    if (kinds.get(id) != transmission::joint) found.insert("transmissions other than a joint");
    if (curve <= affine && kinds.get(id) == transmission::joint) found.insert("affine actuators on joints");
    if (stateful && model.enables("sleep") && any_may_sleep(model, dofs_of_actuator(model, id)))
      found.insert(restless_forces);
    if (rk4 && dynamics.get(id) == activation::integrator && integrates_a_rotation(model, id))
      found.insert("integrating servos on rotations under RK4");
  }
}

std::vector<bool> tendons_with_armature(const CompiledModel& model) {
  const Array own = model.array("tendon_armature");
  std::vector<bool> has(own.size());
  for (std::size_t id = 0; id < own.size(); ++id) has[id] = own.get(id) != 0;
  const Array of_actuators = model.array("actuator_armature");
  for (int id = 0; id < static_cast<int>(of_actuators.size()); ++id) {
    if (of_actuators.get(id) != 0 && model.array("actuator_trntype").get(id) == transmission::tendon)
      has.at(static_cast<std::size_t>(model.array("actuator_trnid")[id].get(0))) = true;
  }
  return has;
}

void add_tendons(const CompiledModel& model, std::set<std::string>& found) {
  const Array starts = model.array("tendon_adr");
  const Array lengths = model.array("tendon_num");
  const Array kinds = model.array("wrap_type");
  const std::vector<bool> armature = tendons_with_armature(model);
  for (std::size_t id = 0; id < starts.size(); ++id) {
    const auto first = static_cast<std::size_t>(starts.get(id));
    for (std::size_t at = first; at < first + static_cast<std::size_t>(lengths.get(id)); ++at) {
      if (kinds.get(at) <= wrap_kind::site) continue;
      if (kinds.get(at) > wrap_kind::cylinder || (at > first && kinds.get(at - 1) > wrap_kind::site))
        found.insert("wrapping chains, spools or capstans");
      if (armature[id]) found.insert("armature of a wrapping tendon");
    }
  }
  const Array columns = model.array("ten_J_colind").converted(Type::int32);
  if (any_may_sleep(model, columns.values<std::int32_t>())) found.insert(restless_forces);
}

}  // namespace

void add_force_features(const CompiledModel& model, std::set<std::string>& found) {
  add_actuators(model, found);
  add_tendons(model, found);
}

}  // namespace truestep
