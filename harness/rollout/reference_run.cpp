#include "harness/rollout/reference_run.hpp"

#include "harness/stages/noslip_judge.hpp"
#include "harness/stages/solve_judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"
#include "reference/solve.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using Values = reference::Vector<double>;

Values values_of(const std::vector<double>& values) {
  return Eigen::Map<const Values>(values.data(), std::ssize(values));
}

template <class Range>
void add_noise(Range& values, const reference::Noise& noise) {
  if (!noise) return;
  for (double& value : values) value *= 1 + noise();
}

// The forces after no-slip.
Values without_slip(Arrays sample, const reference::ConstraintProblem<double>& problem,
                    const reference::MassFactor<double>& factor, const Values& smooth, const Values& force) {
  reference::Matrix<double> A(force.size(), force.size());
  for (Index row = 0; row < force.size(); ++row) A.row(row) = problem.J.times(factor.solve(problem.J.dense.row(row)));
  sample["efc_A"] = to_array(A, Type::float64);
  sample["efc_b"] = to_array(problem.residuals(smooth), Type::float64);
  sample["efc_force_primal"] = to_array(force, Type::float64);
  return reference::noslip(noslip_problem<double>(sample, false)).force;
}

}  // namespace

ReferenceRun::ReferenceRun(const Scenario& scenario, const Arrays& state, bool converged)
    : sheet(sheet_of<double>(state)), scenario_(scenario), model_(scenario.model), converged_(converged) {
  sheet.reals["qacc"].resize(model_->nv);
}

void ReferenceRun::disturb(Disturbed reach, const reference::Noise& noise) {
  (reach == Disturbed::state ? noise_ : sheet.noise) = noise;
}

void ReferenceRun::step(std::span<const double> controls) {
  sheet.reals["ctrl"].assign(controls.begin(), controls.end());
  reference::dynamics(*model_, sheet);
  add_noise(sheet.reals["M"], noise_);
  reference::collision(*model_, sheet);
  sheet.integers["contact_order"] =
      reference::contact_order(model_->geom_bodyid, sheet.integers["contact_geom"].data(), sheet.integers["ncon"][0]);
  reference::rows(*model_, sheet);
  solve();
  reference::integrate(*model_, sheet);
  for (const std::string name : {"qpos", "qvel"}) {
    sheet.reals[name] = sheet.reals[name + "_next"];
    add_noise(sheet.reals[name], noise_);
  }
  sheet.integers["tree_asleep"] = sheet.integers["tree_asleep_next"];
}

bool ReferenceRun::is_beyond_float32() const {
  const reference::Matrix<double> H = problem_.hessian(problem_.residuals(answer_));
  const auto factored = reference::factor(H);
  return !factored || 0x1p-24 * reference::dot<double>(H.diagonal(), inverse(*factored).diagonal()) >
                          thresholds::solve::worst_conditioning;
}

void ReferenceRun::solve() {
  static const std::vector<Field> fields = step_fields(
      "qfrc_smooth nefc efc_J efc_D efc_aref efc_type efc_id efc_frictionloss contact_dim contact_mu contact_friction");
  Arrays sample = arrays_of(sheet, fields, model_->nv);
  sample.insert(scenario_.start.begin(), scenario_.start.end());
  sample.merge(pick(scenario_.model, {"dof_parentid", "dof_simplenum"}));
  for (const char* option : {"cg_rule", "stop_rule", "islands"}) sample[option] = Array(Type::int32, {});

  reference::MassFactor<double> factor{forest_of(sample), values_of(sheet.reals["M"]), Values(model_->nv)};
  const reference::Forest& forest = factor.forest;
  reference::Matrix<double> M = reference::Matrix<double>::Zero(model_->nv, model_->nv);
  for (const reference::Tree& tree : forest.trees) {
    M.block(tree.first, tree.first, tree.size, tree.size) = to_dense(forest, tree, factor.F);
    factor_tree(forest, tree, factor.F);
  }
  for (Index dof = 0; dof < forest.dofs(); ++dof) factor.inverse_D[dof] = 1 / factor.F[forest.slot(dof, dof)];
  sample["M"] = to_array(M, Type::float64);

  const auto& problem = problem_ = constraint_problem<double>(sample);
  const Values smooth = factor.solve(problem.qfrc_smooth);
  const Values warm = scenario_.setting("warmstart") != 0 ? values_of(sheet.reals["qacc"]) : smooth;
  Values qacc = answer_ = converged_ ? minimise(problem, choose_start(problem, smooth, warm))
                                     : run_solver(problem, solver_options(sample), smooth, warm).qacc;
  // A kernel has the forces of its rounded answer, and a stiff row magnifies that rounding.
  add_noise(qacc, sheet.noise);
  Values force = problem.forces(problem.residuals(qacc));
  add_noise(force, sheet.noise);
  if (scenario_.setting("noslip_iterations") > 0 && force.size() > 0) {
    force = without_slip(sample, problem, factor, smooth, force);
    qacc = smooth + factor.solve(problem.J.transposed_times(force));
  }
  const Values constraint = problem.J.transposed_times(force);
  sheet.reals["qacc"].assign(qacc.begin(), qacc.end());
  sheet.reals["qfrc_constraint"].assign(constraint.begin(), constraint.end());
}

}  // namespace truestep
