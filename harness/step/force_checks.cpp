#include "harness/step/force_checks.hpp"

#include "harness/core/text.hpp"
#include "harness/core/validation.hpp"

namespace truestep {
namespace {

using reference::StepModel;

void check_counts(const StepModel& m) {
  const auto require_all_or_none = [](const char* name, int count, int all, const char* things) {
    if (count != 0 && count != all)
      throw InputError("{} has {} entries, and the model has {} {}", name, count, all, things);
  };
  require_all_or_none("actuator_trntype", m.ntrn, m.nu, "actuators");
  require_all_or_none("jnt_stiffnesspoly", m.npolyjnt, m.njnt, "joints");
  require_all_or_none("dof_dampingpoly", m.npolydof, m.nv, "dofs");
  require_all_or_none("body_gravcomp", m.ngravbody, m.nbody, "bodies");
  require_all_or_none("jnt_actgravcomp", m.ngravjnt, m.njnt, "joints");
  require_all_or_none("geom_fluid", m.nfluidgeom, m.ngeom, "geoms");
  if ((m.ngravbody > 0) != (m.ngravjnt > 0)) throw InputError("body_gravcomp and jnt_actgravcomp should come together");
  if (m.na > 0 && m.ntrn == 0) throw InputError("actuator_actadr is missing, though na is {}", m.na);
}

void check_layout(const std::string& matrix, int rows, const std::int32_t* starts, const std::int32_t* lengths,
                  const std::int32_t* columns, int entries) {
  int next = 0;
  for (int row = 0; row < rows; next += lengths[row++]) {
    require_that(starts[row] == next, matrix + "_rowadr", row, "the end of the row before");
    require_that(lengths[row] >= 0 && lengths[row] <= entries - next, matrix + "_rownnz", row, "within the columns");
    for (int slot = next + 1; slot < next + lengths[row]; ++slot)
      require_that(columns[slot] >= columns[slot - 1], matrix + "_colind", slot, "no less than the column before");
  }
  if (next != entries) throw InputError("{}_colind has {} entries, and its rows have {}", matrix, entries, next);
}

void check_path_element(const StepModel& m, int tendon, int at) {
  const int first = m.tendon_adr[tendon];
  const int end = first + m.tendon_num[tendon];
  const int kind = m.wrap_type[at];
  const int object = m.wrap_objid[at];
  const double parameter = m.wrap_prm[at];
  require_that((kind == wrap_kind::joint) == (m.wrap_type[first] == wrap_kind::joint), "wrap_type", at,
               "a joint in a fixed tendon, and none in a spatial one");
  if (kind == wrap_kind::joint) {
    require_that(object >= 0 && object < m.njnt && m.jnt_type[object] >= joint_type::slide, "wrap_objid", at,
                 "a hinge or a slide");
  } else if (kind == wrap_kind::pulley) {
    require_that(parameter > 0, "wrap_prm", at, "a pulley's positive divisor");
  } else if (kind == wrap_kind::site) {
    require_that(object >= 0 && object < m.nsite, "wrap_objid", at, "a site");
  } else {
    const auto is_site = [&](int other) {
      return other >= first && other < end && m.wrap_type[other] == wrap_kind::site;
    };
    require_that(is_site(at - 1) && is_site(at + 1), "wrap_type", at, "a geom only between two sites");
    require_that(object >= 0 && object < m.ngeom, "wrap_objid", at, "a geom");
    require_that(parameter >= -1 && parameter < m.nsite && parameter == std::floor(parameter), "wrap_prm", at,
                 "a side site, or -1");
    require_that(m.tendon_armature[tendon] == 0, "tendon_armature", tendon, "0, since the tendon wraps around a geom");
  }
}

void check_tendons(const StepModel& m) {
  check_layout("ten_J", m.ntendon, m.ten_J_rowadr, m.ten_J_rownnz, m.ten_J_colind, m.nJten);
  for (int id = 0, next = 0; id < m.ntendon; next += m.tendon_num[id++]) {
    require_that(m.tendon_adr[id] == next, "tendon_adr", id, "the end of the path before");
    require_that(m.tendon_num[id] >= 1 && m.tendon_num[id] <= m.nwrap - next, "tendon_num", id,
                 "at least 1, and within wrap_type");
    for (int at = next; at < next + m.tendon_num[id]; ++at) check_path_element(m, id, at);
  }
  for (int slot = 0; slot < m.nJten; ++slot) {
    require_that(m.tree_may_sleep[m.dof_treeid[m.ten_J_colind[slot]]] == 0, "ten_J_colind", slot,
                 "a dof of a tree that never sleeps");
  }
}

void check_target(const StepModel& m, int id) {
  const int kind = m.ntrn > 0 ? m.actuator_trntype[id] : transmission::joint;
  const std::array counts{m.njnt, m.njnt, m.nsite, m.ntendon, m.nsite, m.nbody};
  const std::array things{"a joint", "a joint", "two sites", "a tendon", "one or two sites", "a body"};
  const int target = m.actuator_trnid[2 * id];
  const int second = m.actuator_trnid[2 * id + 1];
  const bool has_second = kind == transmission::slider_crank || (kind == transmission::site && second >= 0);
  require_that(target >= 0 && target < counts.at(kind) && (!has_second || (second >= 0 && second < m.nsite)),
               "actuator_trnid", id, things.at(kind));
}

void check_actuators(const StepModel& m) {
  for (int id = 0; id < m.nu; ++id) check_target(m, id);
  check_layout("actuator_J", m.ntrn, m.actuator_J_rowadr, m.actuator_J_rownnz, m.actuator_J_colind, m.nJtrn);
  int next = 0;
  for (int id = 0; id < m.ntrn; ++id) {
    const bool stateful = m.actuator_dyntype[id] != activation::none;
    require_that(m.actuator_actadr[id] == (stateful ? next : -1), "actuator_actadr", id,
                 stateful ? "the next activation" : "-1, since the actuator has no dynamics");
    if (!stateful) continue;
    require_that(next < m.na && m.act_actuatorid[next] == id, "act_actuatorid", next,
                 "the next actuator with dynamics");
    ++next;
  }
  if (next != m.na) throw InputError("act_actuatorid has {} entries, and {} actuators have dynamics", m.na, next);
}

}  // namespace

void check_forces(const Arrays& sample, const StepModel& m) {
  check_counts(m);
  require_indices(sample, "wrap_type", wrap_kind::joint, wrap_kind::cylinder + 1);
  require_indices(sample, "actuator_trntype", 0, transmission::body + 1);
  require_indices(sample, "actuator_dyntype", 0, activation::muscle + 1);
  require_indices(sample, "actuator_disabled", 0, disabled_by_flag + 1);
  for (const char* name : {"actuator_gaintype", "actuator_biastype"})
    require_indices(sample, name, 0, (m.ntrn > 0 ? muscle_curve : affine) + 1);
  for (const char* name : {"ten_J_colind", "actuator_J_colind"}) require_indices(sample, name, 0, m.nv);
  check_tendons(m);
  check_actuators(m);
  for (int tree = 0; tree < m.ntree && *m.opt_integrator == integrator::rk4; ++tree)
    require_that(m.tree_may_sleep[tree] == 0, "tree_may_sleep", tree, "0 under RK4");
}

std::map<std::string, std::string> conditional_inputs(const std::string& stage, const StepModel& m) {
  std::map<std::string, std::string> causes;
  const auto add = [&](const char* names, bool needed, const char* cause) {
    for (const std::string& name : split(names, ' ')) {
      if (causes[name].empty() && needed) causes[name] = cause;
    }
  };
  if (stage == "dynamics") {
    add("act", m.na > 0, "an activation");
    add("ncon contact_geom contact_pos contact_frame", reference::has_adhesion(m), "adhesion");
  } else if (stage == "rows") {
    add("ten_length", m.ntendon > 0, "a tendon");
    add("ten_J", m.nJten > 0, "a tendon");
  } else if (stage == "sensors") {
    add("ten_length ten_velocity", m.ntendon > 0, "a tendon");
    add("ten_J", m.nJten > 0, "a tendon");
    add("actuator_length actuator_velocity", m.ntrn > 0, "a transmission");
  } else if (stage == "integrate") {
    const bool rk4 = *m.opt_integrator == integrator::rk4;
    const bool implicit = *m.opt_integrator >= integrator::implicit;
    add("act act_dot", m.na > 0, "an activation");
    add("actuator_length", m.na > 0 && !rk4, "an activation");
    add("ten_length ten_velocity", implicit && m.ntendon > 0, "an implicit step with tendons");
    add("ten_J", implicit && m.nJten > 0, "an implicit step with tendons");
    add("actuator_length actuator_velocity", implicit && m.ntrn > 0, "an implicit step with transmissions");
    add("actuator_J", implicit && m.nJtrn > 0, "an implicit step with transmissions");
    add("subtree_com cvel xipos ximat", implicit && m.nfluid > 0, "an implicit step in a fluid");
    add("geom_xpos geom_xmat", implicit && m.nfluidgeom > 0, "an implicit step in a fluid");
    add("cvel cdof_dot", *m.opt_integrator == integrator::implicit, "the full implicit integrator");
    add("rk_done rk_qpos rk_qvel rk_qacc", rk4, "RK4");
    add("rk_act rk_act_dot", rk4 && m.na > 0, "RK4");
  }
  return causes;
}

void check_conditional_inputs(const std::string& stage, const Arrays& sample, const StepModel& m) {
  const std::map<std::string, std::int64_t> extents = extents_of_rk4(m);
  for (const auto& [name, cause] : conditional_inputs(stage, m)) {
    if (!cause.empty() && !sample.contains(name)) throw InputError("{} is missing, which {} needs", name, cause);
    if (!sample.contains(name) || std::ranges::count(state_names(), name) == 0) continue;
    if (cause.empty()) throw InputError("{} is given, and this model has no such state", name);
    const auto length = extents.find(field_named(name).axes.front());
    if (length != extents.end() && sample.at(name).extent(0) != length->second)
      throw InputError("{} has {} entries, and should have {}", name, sample.at(name).extent(0), length->second);
  }
  require_indices(sample, "rk_done", 0, rk4_evaluations);
}

std::map<std::string, std::int64_t> extents_of_rk4(const StepModel& m) {
  if (*m.opt_integrator != integrator::rk4) return {};
  std::map<std::string, std::int64_t> extents{{"nrk", 1}, {"rk_nq", m.nq}, {"rk_nv", m.nv}};
  if (m.na > 0) extents["rk_na"] = m.na;
  return extents;
}

Arrays first_state_of_rk4(const StepModel& m) {
  const std::map<std::string, std::int64_t> extents = extents_of_rk4(m);
  Arrays state;
  for (const step::State& row : step::state) {
    const Field& field = field_named(row.name);
    if (!extents.contains(field.axes.front())) continue;
    Shape shape{extents.at(field.axes.front())};
    if (field.axes.size() > 1) shape.push_back(std::stoi(field.axes[1]));
    state[row.name] = Array(field.type(), shape);
  }
  return state;
}

}  // namespace truestep
