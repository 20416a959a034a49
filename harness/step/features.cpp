#include "harness/step/features.hpp"

#include <fmt/format.h>

#include <set>

#include "harness/core/text.hpp"
#include "harness/step/derived_fields.hpp"
#include "harness/step/force_features.hpp"
#include "harness/step/model.hpp"
#include "harness/step/sensors.hpp"
#include "reference/step/collision.hpp"

namespace truestep {
namespace {

// The feature that a model has if any of these fields is not 0.
const std::map<std::string, std::string> features_by_field{
    {"nmocap", "mocap bodies"},
    {"ntendon", "tendons"},
    {"nsensor", "sensors"},
    {"ncap", "wrapping chains, spools or capstans"},
    {"nflex", "flexes"},
    {"nplastic", "plasticity"},
    {"na", "actuator activations"},
    {"actuator_delay", "actuator delays"},
    {"opt_disableactuator", "disabled actuator groups"},
    {"actuator_damping actuator_dampingpoly actuator_armature", "actuator damping or armature"},
    {"jnt_stiffnesspoly dof_dampingpoly", "polynomial stiffness or damping"},
    {"flg_gravcomp body_gravcomp", "gravity compensation"},
    {"flg_adhesion geom_adhesion pair_adhesion", "adhesion of geoms"},
    {"flg_surfacevel geom_surfacevel", "surface velocities"},
    {"opt_density opt_viscosity", "fluid forces"}};

const std::string simple_joints = "free, ball, slide and hinge joints";
const std::string simple_equalities = "connect, weld and joint equalities", other_equalities = "other equalities";
const std::string simple_integrators = "the Euler and implicitfast integrators";
const std::string simple_shapes = "planes, spheres, capsules and boxes";

// The feature of each value of a field, from 0 on. An empty name is none.
const std::map<std::string, std::vector<std::string>> features_by_value{
    {"jnt_type", {simple_joints, simple_joints, simple_joints, simple_joints}},
    {"eq_type",
     {simple_equalities, simple_equalities, simple_equalities, "tendons", other_equalities, other_equalities,
      other_equalities, other_equalities}},
    {"opt_integrator",
     {simple_integrators, "the RK4 integrator", "the full implicit integrator", simple_integrators,
      "the discrete integrator"}},
    {"opt_solver", {"the PGS solver", "", ""}},
    {"opt_cone", {"", ""}},
    {"opt_jacobian", {"", "", ""}},
    {"opt_solmix", {"", ""}},
    {"opt_fricmix", {"", "", ""}},
    {"tree_sleep_policy", {"", "", "", "", "", ""}}};

const std::vector<std::string> features_by_shape{simple_shapes, "colliding height fields", simple_shapes,
                                                 simple_shapes, "colliding ellipsoids",    "colliding cylinders",
                                                 simple_shapes, "colliding meshes",        "colliding SDFs"};

// The other flags change nothing that is judged, or are applied to the model's arrays.
const std::map<std::string, std::string> features_by_flag{{"override", "the flag override"},
                                                          {"sleep", "sleeping"},
                                                          {"diagexact", "the flag diagexact"},
                                                          {"speculative", "the flag speculative"},
                                                          {"primalnoslip", "the flag primalnoslip"}};

// Patterns of the fields that need no look of their own.
const std::vector<std::string> harmless_fields = split(
    // They only show, name or measure something, or give a start.
    "name* paths signature *_user *_rgba *_group *_matid geom_castshadow cam_* light_* skin_* tex_* mat_* numeric_* "
    "text_* tuple_* sensor_* key_* stat_* site_dataid "
    // They matter only with a feature that is found from another field.
    "tendon_type tendon_tensionref tendon_cap* tendon_slipadr tendon_actuatorid tendon_plasticadr tendon_springyield "
    "tendon_tree* tendon_width wrap_capstan cap_* flex* efm* mesh_* hfield_* oct_* plugin* *_plugin geom_dataid "
    "opt_o_* opt_ccd_* opt_sdf_* jnt_plasticadr jnt_springyield jnt_actuatorid "
    "actuator_history* actuator_length0 actuator_ctrlspec "
    "actuator_ctrladr actuator_ctrlnum actuator_outadr actuator_outnum "
    // They follow from other fields.
    "body_geomnum body_geomadr body_simple *_sameframe body_margin body_contype body_conaffinity body_bvh* bvh_* "
    "jnt_bodyid dof_Madr geom_aabb geom_rbound pair_signature B_* M_* D_* mapM2M mapM2D mapD2M "
    // The capture reads them.
    "actuator_actnum opt_disableflags opt_enableflags opt_iterations opt_ls_* opt_tolerance opt_noslip_* "
    // They count the entries of other fields.
    "nq nv nu nactuator nout nbody nbvh* noct njnt ntree nM nB nC nD ngeom nsite ncam nlight nflex?* nefm* nJ* nmesh* "
    "nskin* nhfield* ntex* nmat npair nexclude neq nwrap nsensor* nnumeric* ntuple* nkey nplugin* nuser* nnames* "
    "npaths ngravcomp nemax njmax nconmax npolygonmax nhistory narena nbuffer",
    ' ');

bool is_known(const std::string& name) {
  const auto lists_it = [&](const auto& entry) { return step::has_word(entry.first, name); };
  const auto matches_it = [&](const std::string& pattern) { return matches_glob(pattern, name); };
  return std::ranges::count(model_fields(), name, &Field::name) > 0 || features_by_value.contains(name) ||
         std::ranges::any_of(features_by_field, lists_it) || std::ranges::any_of(harmless_fields, matches_it);
}

// Whether each element has a value that one of the plain model has.
bool is_at_default(const Array& values, const Array& defaults) {
  if (values.size() == 0) return true;
  if (values.shape().empty() || defaults.size() == 0) return values == defaults;
  for (int row = 0; row < values.extent(0); ++row) {
    bool found = false;
    for (int other = 0; other < defaults.extent(0); ++other) found = found || values[row] == defaults[other];
    if (!found) return false;
  }
  return true;
}

std::string feature_of_value(const std::string& field, const std::vector<std::string>& names, double value) {
  const bool known = value >= 0 && value < static_cast<double>(names.size());
  return known ? names[static_cast<std::size_t>(value)] : fmt::format("the value {} of {}", value, field);
}

void add_flags(const CompiledModel& model, std::set<std::string>& found) {
  for (const auto& [flag, feature] : features_by_flag) {
    if (model.enables(flag)) found.insert(feature);
  }
  if (model.enables("sleep") && model.disables("island")) found.insert("sleeping without islands");
  if (model.count("opt_integrator") == integrator::rk4 && has_nonzero(trees_that_may_sleep(model)))
    found.insert("sleeping under RK4");
  for (const auto& [field, names] :
       {std::pair("opt_disableflags", disable_flags), std::pair("opt_enableflags", enable_flags)}) {
    for (auto bit = split(names, ' ').size(); bit < 31; ++bit) {
      if ((model.count(field) >> bit & 1) != 0) found.insert(fmt::format("bit {} of {}", bit, field));
    }
  }
}

// Only a geom that passes the filters with another counts.
void add_colliding_shapes(const CompiledModel& model, std::set<std::string>& found) {
  const ModelView m(
      step_model(model, {{"dynamics", {}}, {"collision", {}}, {"rows", {}}, {"sensors", {}}, {"integrate", {}}}));
  for (const auto& [first, second, listed] : reference::geom_pairs(*m)) {
    for (const int geom : {first, second})
      found.insert(feature_of_value("geom_type", features_by_shape, m->geom_type[geom]));
  }
}

const step::Feature* find_feature(const std::string& name) {
  const step::Feature* found =
      std::ranges::find_if(step::features, [&](const step::Feature& one) { return name == one.name; });
  return found != std::end(step::features) ? found : nullptr;
}

}  // namespace

std::vector<std::string> features_of(const CompiledModel& model) {
  if (model.count("nbody") > limit::bodies || model.count("ngeom") > limit::geoms)
    return {"more than 16,384 bodies or geoms"};
  std::set<std::string> found;
  for (const auto& [fields, feature] : features_by_field) {
    for (const std::string& field : split(fields, ' ')) {
      if (has_nonzero(model.array(field))) found.insert(feature);
    }
  }
  for (const auto& [field, names] : features_by_value) {
    const Array values = model.array(field);
    for (std::size_t i = 0; i < values.size(); ++i) found.insert(feature_of_value(field, names, values.get(i)));
  }
  for (const auto& [name, read] : model.fields) {
    if (!is_known(name) && !is_at_default(read(), model.defaults.contains(name) ? model.defaults.at(name)() : Array()))
      found.insert("the field " + name);
  }
  const Array of_sensors = model.array("sensor_plugin");
  std::set<std::int32_t> sensor_plugins(of_sensors.values<std::int32_t>().begin(),
                                        of_sensors.values<std::int32_t>().end());
  sensor_plugins.erase(-1);
  if (model.count("nplugin") > std::ssize(sensor_plugins)) found.insert("plug-ins");
  add_force_features(model, found);
  add_flags(model, found);
  add_colliding_shapes(model, found);
  found.erase("");
  return {found.begin(), found.end()};
}

bool is_covered(const std::string& name) {
  const step::Feature* feature = find_feature(name);
  return feature != nullptr && feature->covered;
}

Uncovered uncovered_features(const CompiledModel& model) {
  require_current_constants(model);
  Uncovered uncovered;
  for (const std::string& name : features_of(model)) {
    if (is_covered(name)) continue;
    const step::Feature* feature = find_feature(name);
    const bool known = feature != nullptr;
    for (const step::Stage& stage : step::stages) {
      const bool changed = known ? step::has_word(feature->changes, stage.name) : (stage.traits & step::on_model) != 0;
      if (changed) uncovered[stage.name].push_back(name);
    }
    if (known && step::has_word(feature->changes, "step")) uncovered["step"].push_back(name);
  }
  if (!has_sensors(model)) {
    uncovered.erase("sensors");
  } else {
    for (const std::string& feature : features_that_cost_all_sensors(model)) uncovered["sensors"].push_back(feature);
  }
  return uncovered;
}

}  // namespace truestep
