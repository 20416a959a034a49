#include "harness/step/model.hpp"

#include "harness/core/validation.hpp"
#include "harness/step/force_checks.hpp"
#include "harness/step/sensors.hpp"

namespace truestep {
namespace {

using reference::StepModel;

// Returns where the values are, or null if there are none.
template <class T>
const T* append(const Array& values, std::vector<T>& all) {
  const auto add = [&](auto own) { return own.empty() ? nullptr : &*all.insert(all.end(), own.begin(), own.end()); };
  if (values.type() == Type::int32) return add(values.values<std::int32_t>());
  return values.type() == Type::float32 ? add(values.values<float>()) : add(values.values<double>());
}

void check_bodies(const StepModel& m) {
  for (int body = 0, joints = 0, dofs = 0; body < m.nbody; ++body) {
    int ancestor = std::max(body - 1, 0);
    while (ancestor > m.body_parentid[body]) ancestor = m.body_parentid[ancestor];
    require_that(ancestor == m.body_parentid[body], "body_parentid", body, "the body before, or one of its ancestors");
    require_that(m.body_jntnum[body] == 0 || m.body_jntadr[body] == joints, "body_jntadr", body, "the next joint");
    require_that(m.body_dofnum[body] == 0 || m.body_dofadr[body] == dofs, "body_dofadr", body, "the next dof");
    require_that((joints += m.body_jntnum[body]) <= m.njnt, "body_jntnum", body, "within the joints");
    require_that((dofs += m.body_dofnum[body]) <= m.nv, "body_dofnum", body, "within the dofs");
  }
  for (int tree = 0, dofs = 0; tree < m.ntree; dofs += m.tree_dofnum[tree++]) {
    require_that(m.tree_bodyadr[tree] + m.tree_bodynum[tree] <= m.nbody, "tree_bodynum", tree, "within the bodies");
    require_that(m.tree_dofadr[tree] == dofs && m.dof_parentid[dofs] < 0, "tree_dofadr", tree, "the next root");
    require_that(tree + 1 < m.ntree || dofs + m.tree_dofnum[tree] == m.nv, "tree_dofnum", tree, "the rest of the dofs");
  }
}

void check_joints(const StepModel& m) {
  for (int joint = 0, positions = 0, dofs = 0; joint < m.njnt; ++joint) {
    require_that(m.jnt_qposadr[joint] == positions && (positions += joint_type::positions[m.jnt_type[joint]]) <= m.nq,
                 "jnt_qposadr", joint, "the next position");
    const int end = dofs + joint_type::dofs[m.jnt_type[joint]];
    require_that(m.jnt_dofadr[joint] == dofs && (joint + 1 < m.njnt ? end < m.nv : end == m.nv), "jnt_dofadr", joint,
                 "the next dof");
    for (; dofs < end; ++dofs) require_that(m.dof_jntid[dofs] == joint, "dof_jntid", dofs, "the dof's joint");
  }
}

void check_references(const StepModel& m) {
  for (int id = 0; id < m.neq; ++id) {
    const bool scalars = m.eq_type[id] >= equality_type::joint;
    const int of_scalars = m.eq_type[id] == equality_type::joint ? m.njnt : m.ntendon;
    const int of_frames = m.eq_objtype[id] == site_operands ? m.nsite : m.nbody;
    const int count = scalars ? of_scalars : of_frames;
    require_that(!scalars || m.eq_objtype[id] != site_operands, "eq_objtype", id,
                 "no site, in an equality of joints or tendons");
    require_that(m.eq_obj1id[id] >= 0 && m.eq_obj1id[id] < count, "eq_obj1id", id, "an operand of its type");
    require_that(m.eq_obj2id[id] >= (scalars ? -1 : 0) && m.eq_obj2id[id] < count, "eq_obj2id", id,
                 "an operand of its type");
  }
}

}  // namespace

void require_that(bool holds, std::string_view name, int index, const char* expected) {
  if (!holds) throw InputError("{}[{}] should be {}", name, index, expected);
}

Arrays model_of(const Arrays& arrays) {
  Arrays model;
  for (const Field& field : model_fields()) {
    if (const auto found = arrays.find(field.name); found != arrays.end()) model.insert(*found);
  }
  return model;
}

ModelView::ModelView(const Arrays& sample) {
  std::vector<const Array*> given(model_fields().size());
  std::array<std::size_t, 2> sizes{};
  for (const auto& [name, values] : sample) {
    const Field* field = find_model_field(name);
    if (field == nullptr) continue;
    given[field - model_fields().data()] = &values;
    sizes.at(field->integer ? 1 : 0) += values.size();
  }
  // The model points into these, so they must not grow past their room.
  values_->first.reserve(sizes[0]);
  values_->second.reserve(sizes[1]);
  auto next = given.begin();
  model_.for_each([&]<class T>(const char*, const T*& pointer, const char*, int& count, int width) {
    const Array* values = *next++;
    if (values == nullptr) return;
    pointer = append(*values, std::get<std::vector<T>>(*values_));
    count = static_cast<int>(values->size()) / width;
  });
  model_.rules = rules_of(sample);
}

void check_model(const Arrays& sample) {
  check_rules(sample);
  const ModelView view(sample);
  StepModel m = *view;
  m.for_each([&](const char* name, const void* pointer, const char* things, int count, int) {
    if (count > 0 && pointer == nullptr) throw InputError("{} is missing, though {} is {}", name, things, count);
    if (count > 0) require_finite(name, sample.at(name), sample.at(name).size());
  });
  const auto within = [&](std::initializer_list<const char*> names, int least, int limit) {
    for (const char* name : names) require_indices(sample, name, least, limit);
  };
  within({"body_parentid", "body_rootid", "body_weldid", "dof_bodyid", "geom_bodyid", "site_bodyid", "tree_bodyadr"}, 0,
         m.nbody);
  within({"body_mocapid"}, -1, m.nbody);
  within({"body_treeid"}, -1, m.ntree);
  within({"dof_treeid"}, 0, m.ntree);
  within({"tree_dofadr"}, 0, m.nv);
  within({"body_jntnum", "body_dofnum", "tree_dofnum"}, 0, m.nv + 1);
  within({"tree_bodynum"}, 1, m.nbody);
  within({"jnt_type"}, joint_type::free, joint_type::hinge + 1);
  within({"pair_geom1", "pair_geom2"}, 0, m.ngeom);
  within({"geom_condim", "pair_dim"}, 1, max_contact_dim + 1);
  within({"eq_type"}, equality_type::connect, equality_type::tendon + 1);
  within({"opt_cone"}, 0, 2);
  within({"opt_integrator"}, 0, integrator::implicitfast + 1);
  check_bodies(m);
  check_joints(m);
  check_references(m);
  check_forces(sample, m);
  check_sensors(m);
}

}  // namespace truestep
