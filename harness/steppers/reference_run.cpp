#include "harness/steppers/reference_run.hpp"

#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/noslip/judge.hpp"
#include "harness/stages/solve/judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/force_checks.hpp"
#include "reference/solve.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using Values = reference::Vector<double>;

template <class Range>
void add_noise(Range& values, const reference::Noise& noise) {
  if (!noise) return;
  for (double& value : values) value *= 1 + noise();
}

}  // namespace

ReferenceRun::ReferenceRun(const Scenario& scenario, std::int64_t world, const Arrays& state, bool converged)
    : data(step_data_of<double>(state)),
      scenario_(scenario),
      model_(scenario.model_of(world)),
      converged_(converged),
      factor_{forest_of(scenario.model), {}, Values(model_->nv)} {
  const std::map<std::string, void (ReferenceRun::*)()> functions{{"dynamics", &ReferenceRun::find_dynamics},
                                                                  {"mass-factor", &ReferenceRun::factor_mass},
                                                                  {"mass-solve", &ReferenceRun::solve_mass},
                                                                  {"collision", &ReferenceRun::collide},
                                                                  {"contact-sort", &ReferenceRun::sort_contacts},
                                                                  {"rows", &ReferenceRun::make_rows},
                                                                  {"solve", &ReferenceRun::solve},
                                                                  {"dual-build", &ReferenceRun::build_dual},
                                                                  {"noslip", &ReferenceRun::remove_slip},
                                                                  {"dual-finish", &ReferenceRun::finish_dual},
                                                                  {"integrate", &ReferenceRun::integrate}};
  if (scenario.has_adhesion()) stages_ = {&ReferenceRun::find_dynamics, &ReferenceRun::collide};
  // No state depends on the sensors.
  for (const Stage* stage : stages_of_step(scenario.has_noslip(), false))
    stages_.push_back(functions.at(stage->name()));
  data.reals["qacc_warmstart"].resize(model_->nv);
  reference::StepData<double> first = step_data_of<double>(first_state_of_rk4(*model_));
  data.reals.merge(first.reals);
  data.integers.merge(first.integers);
}

void ReferenceRun::disturb(Disturbed reach, const reference::Noise& noise) {
  (reach == Disturbed::state ? noise_ : data.noise) = noise;
}

void ReferenceRun::step(std::span<const double> controls, const std::function<void()>& evaluated) {
  data.reals["ctrl"].assign(controls.begin(), controls.end());
  do {
    evaluate();
    if (evaluated) evaluated();
  } while (scenario_.is_rk4() && data.integers["rk_done"].front() != 0);
}

void ReferenceRun::evaluate() {
  for (const auto stage : stages_) (this->*stage)();
  for (const step::State& row : step::state) {
    if (row.carried_from == nullptr || ((row.traits & step::of_rk4) != 0 && !scenario_.is_rk4())) continue;
    if ((row.traits & step::integer) != 0) {
      data.integers[row.name] = data.integers[row.carried_from];
      continue;
    }
    data.reals[row.name] = data.reals[row.carried_from];
    // A warm start hardly moves the answer.
    if ((row.traits & step::defaulted) == 0) add_noise(data.reals[row.name], noise_);
  }
}

bool ReferenceRun::is_beyond_float32() const { return conditioning(false) > thresholds::solve::worst_conditioning; }

double ReferenceRun::conditioning(bool all_rows) const {
  const reference::Matrix<double>& J = problem_.J.dense;
  const reference::Matrix<double> H = all_rows ? problem_.M.dense + J.transpose() * problem_.D.asDiagonal() * J
                                               : problem_.hessian(problem_.residuals(answer_));
  const auto factored = reference::factor(H);
  return factored ? 0x1p-24 * reference::dot<double>(H.diagonal(), inverse(*factored).diagonal()) : HUGE_VAL;
}

void ReferenceRun::find_dynamics() {
  reference::dynamics(*model_, data);
  add_noise(data.reals["M"], noise_);
}

void ReferenceRun::factor_mass() {
  const reference::Forest& forest = factor_.forest;
  factor_.F = to_vector(data.reals["M"]);
  for (const reference::Tree& tree : forest.trees) factor_tree(forest, tree, factor_.F);
  for (Index dof = 0; dof < forest.dofs(); ++dof) factor_.inverse_D[dof] = 1 / factor_.F[forest.slot(dof, dof)];
}

void ReferenceRun::solve_mass() { smooth_ = factor_.solve(to_vector(data.reals["qfrc_smooth"])); }

void ReferenceRun::collide() {
  reference::collision(*model_, data);
  const std::vector<std::int32_t>& geoms = data.integers["contact_geom"];
  for (int contact = 0; !ignored_pairs.empty() && contact < data.integers["ncon"][0]; ++contact) {
    if (ignored_pairs.contains(std::minmax(geoms[2 * contact], geoms[2 * contact + 1])))
      data.reals["contact_includemargin"][contact] = -HUGE_VAL;
  }
}

void ReferenceRun::sort_contacts() {
  data.integers["contact_order"] =
      reference::contact_order(model_->geom_bodyid, data.integers["contact_geom"].data(), data.integers["ncon"][0]);
}

void ReferenceRun::make_rows() { reference::rows(*model_, data); }

void ReferenceRun::solve() {
  static const std::vector<Field> fields = fields_named("qfrc_smooth efc_aref contact_mu @constraints");
  sample_ = arrays_of(data, fields, model_->nv);
  sample_.insert(scenario_.start.begin(), scenario_.start.end());
  sample_.merge(pick(scenario_.model, {"dof_parentid", "dof_simplenum", "rules"}));
  for (const char* option : {"cg_rule", "stop_rule", "islands"}) sample_.try_emplace(option, Type::int32, Shape{});
  sample_["M"] = to_array(dense_mass(factor_.forest, to_vector(data.reals["M"])), Type::float64);
  if ((model_->rules & rule::trace_scale) != 0)
    sample_["meaninertia"] = inertia_traces(factor_.forest, to_vector(data.reals["M"])).at("meaninertia");

  problem_ = constraint_problem<double>(sample_);
  const Values warm = scenario_.setting("warmstart") != 0 ? to_vector(data.reals["qacc_warmstart"]) : smooth_;
  answer_ = converged_ ? minimise(problem_, choose_start(problem_, smooth_, warm))
                       : run_solver(problem_, solver_options(sample_), smooth_, warm).qacc;
  // A kernel has the forces of its rounded answer, and a stiff row magnifies that rounding.
  Values qacc = answer_;
  add_noise(qacc, data.noise);
  force_ = problem_.forces(problem_.residuals(qacc));
  add_noise(force_, data.noise);
  show_solution(qacc);
}

void ReferenceRun::build_dual() {
  reference::Matrix<double> A(force_.size(), force_.size());
  for (Index row = 0; row < force_.size(); ++row)
    A.row(row) = problem_.J.times(factor_.solve(problem_.J.dense.row(row)));
  sample_["efc_A"] = to_array(A, Type::float64);
  sample_["efc_b"] = to_array(problem_.residuals(smooth_), Type::float64);
}

void ReferenceRun::remove_slip() {
  if (force_.size() == 0) return;
  sample_["efc_force_primal"] = to_array(force_, Type::float64);
  force_ = reference::noslip(noslip_problem<double>(sample_, false)).force;
}

void ReferenceRun::finish_dual() {
  if (force_.size() > 0) show_solution(smooth_ + factor_.solve(problem_.J.transposed_times(force_)));
}

void ReferenceRun::integrate() { reference::integrate(*model_, data); }

void ReferenceRun::show_solution(const Values& qacc) {
  const Values constraint = problem_.J.transposed_times(force_);
  data.reals["qacc"].assign(qacc.begin(), qacc.end());
  data.reals["efc_force"].assign(force_.begin(), force_.end());
  data.reals["qfrc_constraint"].assign(constraint.begin(), constraint.end());
}

}  // namespace truestep
