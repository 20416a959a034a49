#include "harness/capture/whole_step.hpp"

#include <set>

#include "harness/capture/newton_system.hpp"
#include "harness/capture/releases.hpp"
#include "harness/capture/solver_problem.hpp"
#include "harness/stages/model.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/step/collision.hpp"

namespace truestep {
namespace {

static_assert(joint_type::hinge == mjJNT_HINGE && shape::box == mjGEOM_BOX && equality_type::joint == mjEQ_JOINT);
static_assert(site_operands == mjOBJ_SITE && affine == mjGAIN_AFFINE && affine == mjBIAS_AFFINE);
static_assert(elliptic_cones == mjCONE_ELLIPTIC && implicitfast == mjINT_IMPLICITFAST &&
              fully_awake == -1 - mjMINAWAKE);
static_assert(mjNEQDATA >= equality_parameters);
static_assert(mjNGAIN == 10);
static_assert(mjNBIAS == 10);

bool disables(const mjModel& model, int flags) { return (model.opt.disableflags & flags) != 0; }

template <class T>
void add_array(Arrays& arrays, const char* name, const T* values, mjtSize count, int width) {
  if (count == 0) return;
  Array& array = arrays[name] =
      Array(std::is_floating_point_v<T> ? Type::float64 : Type::int32, width > 1 ? Shape{count, width} : Shape{count});
  for (std::size_t i = 0; i < array.size(); ++i) array.set(i, values[i]);
}

// No array of a stage may be empty, so a model without geoms gets one that collides with nothing.
void add_idle_geom(Arrays& arrays) {
  for (const Field& field : model_fields()) {
    if (!field.name.starts_with("geom_")) continue;
    const Shape shape = field.axes.size() == 1 ? Shape{1} : Shape{1, std::stoi(field.axes[1])};
    arrays[field.name] = Array(field.integer ? Type::int32 : Type::float64, shape);
  }
  for (const char* name : {"geom_quat", "geom_condim"}) arrays[name].set(0, 1);
}

void apply_flags(const mjModel& model, Arrays& arrays) {
  const std::vector<std::pair<int, const char*>> cleared{{mjDSBL_CONSTRAINT | mjDSBL_EQUALITY, "eq_active0"},
                                                         {mjDSBL_CONSTRAINT | mjDSBL_FRICTIONLOSS, "dof_frictionloss"},
                                                         {mjDSBL_CONSTRAINT | mjDSBL_LIMIT, "jnt_limited"},
                                                         {mjDSBL_CONSTRAINT | mjDSBL_CONTACT, "geom_contype"},
                                                         {mjDSBL_SPRING, "jnt_stiffness"},
                                                         {mjDSBL_DAMPER, "dof_damping"},
                                                         {mjDSBL_GRAVITY, "opt_gravity"},
                                                         {mjDSBL_CLAMPCTRL, "actuator_ctrllimited"},
                                                         {mjDSBL_ACTUATION, "actuator_gear"},
                                                         {mjDSBL_ACTUATION, "actuator_gainprm"},
                                                         {mjDSBL_ACTUATION, "actuator_biasprm"},
                                                         {mjDSBL_ACTUATION, "actuator_forcelimited"},
                                                         {mjDSBL_ACTUATION, "jnt_actfrclimited"}};
  for (const auto& [flags, name] : cleared) {
    if (disables(model, flags) && arrays.contains(name))
      arrays[name] = Array(arrays[name].type(), arrays[name].shape());
  }
  if (disables(model, mjDSBL_CONSTRAINT | mjDSBL_CONTACT))
    std::erase_if(arrays, [](const auto& entry) { return entry.first.starts_with("pair_"); });
}

template <class T>
bool any_above(const T* values, mjtSize count, double most) {
  return std::any_of(values, values + count, [&](T value) { return std::abs(static_cast<double>(value)) > most; });
}

bool has_other_transmission(const mjModel& m) {
  for (int id = 0; id < m.nactuator; ++id) {
    // On a hinge or a slide the frame makes no difference.
    const bool same =
        m.actuator_trntype[id] == mjTRN_JOINTINPARENT && m.jnt_type[m.actuator_trnid[2 * id]] >= mjJNT_SLIDE;
    if (m.actuator_trntype[id] != mjTRN_JOINT && !same) return true;
  }
  return false;
}

// Only a geom that passes the filters with another counts.
std::set<std::string> other_colliding_shapes(const mjModel& model) {
  const std::map<int, std::string> names{{mjGEOM_HFIELD, "height fields"},
                                         {mjGEOM_ELLIPSOID, "ellipsoids"},
                                         {mjGEOM_CYLINDER, "cylinders"},
                                         {mjGEOM_MESH, "meshes"},
                                         {mjGEOM_SDF, "SDFs"}};
  std::set<std::string> found;
  for (const auto& [first, second, listed] : reference::geom_pairs(*ModelView(read_model_arrays(model)))) {
    for (const int geom : {first, second}) {
      if (names.contains(model.geom_type[geom])) found.insert("colliding " + names.at(model.geom_type[geom]));
    }
  }
  return found;
}

}  // namespace

std::vector<std::string> unsupported_features(const mjModel& m) {
  const mjOption& option = m.opt;
  const std::vector<std::pair<bool, const char*>> features{
      {m.ntendon > 0, "tendons"},
      {m.nflex > 0, "flexes"},
      {m.na > 0, "actuator activations"},
      {m.nu != m.nactuator || m.nout != m.nactuator || any_above(m.actuator_gaintype, m.nactuator, affine) ||
           any_above(m.actuator_biastype, m.nactuator, affine),
       "muscle, DC motor, PID, orientation or user actuators"},
      {has_other_transmission(m), "transmissions other than a joint"},
      {any_above(m.actuator_delay, m.nactuator, 0), "actuator delays"},
      {option.disableactuator != 0, "disabled actuator groups"},
      {any_above(m.actuator_damping, m.nactuator, 0) || any_above(m.actuator_armature, m.nactuator, 0) ||
           any_above(m.actuator_dampingpoly, m.nactuator * mjNPOLY, 0),
       "actuator damping or armature"},
      {any_above(m.jnt_stiffnesspoly, m.njnt * mjNPOLY, 0) || any_above(m.dof_dampingpoly, m.nv * mjNPOLY, 0),
       "polynomial stiffness or damping"},
      {m.flg_gravcomp, "gravity compensation"},
      {m.flg_adhesion, "adhesion"},
      {m.flg_surfacevel, "surface velocities"},
      {option.density != 0 || option.viscosity != 0, "fluid forces"},
      {any_above(m.eq_type, m.neq, mjEQ_JOINT), "equalities other than connect, weld and joint"},
      {(option.enableflags & mjENBL_OVERRIDE) != 0, "the flag override"},
      {(option.enableflags & mjENBL_DIAGEXACT) != 0, "the flag diagexact"},
      {option.solver == mjSOL_PGS, "the PGS solver"},
      {option.integrator == mjINT_RK4, "the RK4 integrator"},
      {option.integrator == mjINT_IMPLICIT, "the full implicit integrator"},
      {m.nplugin > std::count_if(m.sensor_plugin, m.sensor_plugin + m.nsensor, [](int id) { return id >= 0; }),
       "plug-ins"},
      {m.nbody > limit::bodies || m.ngeom > limit::geoms, "more than 16,384 bodies or geoms"}};
  std::vector<std::string> found = later_features(m);
  for (const auto& [used, name] : features) {
    if (used) found.emplace_back(name);
  }
  if (m.nu == m.nactuator && m.ngeom <= limit::geoms)
    std::ranges::copy(other_colliding_shapes(m), std::back_inserter(found));
  return found;
}

Arrays read_model_arrays(const mjModel& model) {
  Arrays arrays;
  const std::vector<mjtNum> ones(model.ngeom, 1);
  const auto source = with_solmix(model, ones);
#define TRUESTEP_ADD(name, count, width) add_array(arrays, #name, source.name, source.count, width);
  TRUESTEP_MODEL_ARRAYS(TRUESTEP_ADD, TRUESTEP_ADD)
#undef TRUESTEP_ADD
  if (model.neq > 0)
    arrays["eq_data"] = block_of(copy_of(model.eq_data, {model.neq, mjNEQDATA}), {model.neq, equality_parameters});
  if (model.ngeom == 0) add_idle_geom(arrays);
  // Only equalities use sites.
  if (std::count(model.eq_objtype, model.eq_objtype + model.neq, mjOBJ_SITE) == 0)
    std::erase_if(arrays, [](const auto& entry) { return entry.first.starts_with("site_"); });
  Array& may_sleep = arrays["tree_may_sleep"] = Array(Type::int32, {model.ntree});
  for (int tree = 0; tree < model.ntree && (model.opt.enableflags & mjENBL_SLEEP) != 0; ++tree) {
    const int policy = model.tree_sleep_policy[tree];
    may_sleep.set(tree, policy == mjSLEEP_NEVER || policy == mjSLEEP_AUTO_NEVER ? 0 : 1);
  }
  const auto unless = [&](int flag) { return filled(Type::int32, {}, disables(model, flag) ? 0 : 1); };
  arrays.insert({{"opt_cone", copy_of(&model.opt.cone, {})},
                 {"opt_integrator", copy_of(&model.opt.integrator, {})},
                 {"opt_filterparent", unless(mjDSBL_FILTERPARENT)},
                 {"opt_refsafe", unless(mjDSBL_REFSAFE)},
                 {"opt_eulerdamp", unless(mjDSBL_EULERDAMP)},
                 {"opt_timestep", copy_of(&model.opt.timestep, {})},
                 {"opt_gravity", copy_of(model.opt.gravity, {3})},
                 {"opt_impratio", copy_of(&model.opt.impratio, {})},
                 {"opt_sleep_tolerance", copy_of(&model.opt.sleep_tolerance, {})}});
  apply_flags(model, arrays);
  return arrays;
}

Arrays read_state(const mjModel& model, const mjData& data) {
  Arrays state;
  add_array(state, "qpos", data.qpos, model.nq, 1);
  add_array(state, "qvel", data.qvel, model.nv, 1);
  add_array(state, "ctrl", data.ctrl, model.nu, 1);
  add_array(state, "qfrc_applied", data.qfrc_applied, model.nv, 1);
  add_array(state, "xfrc_applied", data.xfrc_applied, model.nbody, 6);
  add_array(state, "mocap_pos", data.mocap_pos, model.nmocap, 3);
  add_array(state, "mocap_quat", data.mocap_quat, model.nmocap, 4);
  add_array(state, "tree_asleep", data.tree_asleep, model.ntree, 1);
  return state;
}

Arrays read_start(const mjModel& model, int contacts, int rows) {
  const DataPointer data(mj_makeData(&model), mj_deleteData);
  if (model.nkey > 0) mj_resetDataKeyframe(&model, data.get(), 0);
  Arrays start = pick(read_state(model, *data), {"qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat"});
  start.merge(pick(read_solver_options(model), {"solver", "iterations", "ls_iterations", "tolerance", "ls_tolerance",
                                                "meaninertia", "noslip_tolerance"}));
  // Thousands of worlds go further than one run does.
  const auto count = [](std::int64_t value, std::int64_t most) {
    return filled(Type::int32, {}, std::clamp<std::int64_t>(value, 0, most));
  };
  start.insert({{"noslip_iterations", count(model.opt.noslip_iterations, limit::iterations)},
                {"warmstart", count(disables(model, mjDSBL_WARMSTART) ? 0 : 1, 1)},
                {"nconmax", count(2 * contacts + 48, limit::contacts)},
                {"njmax", count(2 * rows + 160, limit::rows)}});
  return start;
}

}  // namespace truestep
