#include "harness/stages/common/sleeping.hpp"

#include "harness/core/error.hpp"
#include "harness/step/fields.hpp"

namespace truestep {

AwakeTrees::AwakeTrees(const Arrays& in, const reference::StepModel& m) : m_(m) {
  if (!in.contains("tree_awake")) return;
  awake_ = in.at("tree_awake").values<std::int32_t>();
  if (std::ssize(awake_) != m.ntree)
    throw InputError("tree_awake has {} entries, and the model has {} trees", awake_.size(), m.ntree);
}

bool AwakeTrees::leaves_out_pair(int first, int second) const {
  const int a = m_.body_treeid[m_.geom_bodyid[first]];
  const int b = m_.body_treeid[m_.geom_bodyid[second]];
  return (!has_tree(a) && (b < 0 || !has_tree(b))) || (!has_tree(b) && a < 0);
}

std::vector<int> AwakeTrees::trees_along(const std::string& output) const {
  // The residual of the implicit step is no array of the table.
  const std::vector<std::string>& axes = field_named(output == "imbalance" ? "qacc" : output).axes;
  const std::string axis = axes.empty() ? "" : axes.front();
  if (axis == "nbody") return {m_.body_treeid, m_.body_treeid + m_.nbody};
  if (axis == "nv") return {m_.dof_treeid, m_.dof_treeid + m_.nv};
  std::vector<int> trees;
  for (int geom = 0; geom < m_.ngeom && axis == "ngeom"; ++geom) trees.push_back(m_.body_treeid[m_.geom_bodyid[geom]]);
  for (int joint = 0; joint < m_.njnt && (axis == "njnt" || axis == "nq"); ++joint) {
    const int entries = axis == "nq" ? joint_type::positions[m_.jnt_type[joint]] : 1;
    trees.insert(trees.end(), entries, m_.dof_treeid[m_.jnt_dofadr[joint]]);
  }
  for (int dof = 0; dof < m_.nv && axis == "nC"; ++dof) {
    for (int column = dof; column >= 0; column = m_.dof_simplenum[dof] != 0 ? -1 : m_.dof_parentid[column])
      trees.push_back(m_.dof_treeid[dof]);
  }
  // Sleeping is covered only with actuators on joints.
  for (int id = 0; id < m_.nu && axis == "nu" && m_.ntrn == 0; ++id)
    trees.push_back(m_.dof_treeid[m_.jnt_dofadr[m_.actuator_trnid[2 * id]]]);
  return trees;
}

}  // namespace truestep
