// The `dual-finish` stage.
#include "harness/stages/common/dual_samples.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/dual_finish.hpp"
#include "reference/mass_bound.hpp"

namespace truestep {
namespace {

using reference::Exact;

// An engine may solve for each row by itself, with a Cholesky factor of its own, and add the answers to a₀ one by one.
// Each solve has a backward error of γ(3n + 1)·√(M[i, i]·M[j, j]) within a tree, and each addition rounds the sum so
// far.
WideVector of_solves_by_row(const reference::MassFactor<Wide>& factor, const WideMatrix& columns,
                            const WideVector& force, const WideVector& smooth, const reference::Rounding& rounding) {
  const reference::Forest& forest = factor.forest;
  WideVector size = WideVector::Zero(smooth.size());
  for (Index row = 0; row < force.size(); ++row) {
    if (force[row] != 0) size += factor.solve(columns.col(row) * force[row]).cwiseAbs();
  }
  WideVector diagonal = factor.inverse_D.cwiseInverse();
  for (Index i = 0; i < size.size(); ++i) {
    for (Index j = forest.parent[i]; j >= 0; j = forest.parent[j])
      diagonal[j] += reference::squared(factor.F[forest.slot(i, j)]) / factor.inverse_D[i];
  }
  const Index terms = (force.array() != 0).count();
  WideVector bound = factor.magnitudes().times_M(rounding.gamma(terms + 1) * (smooth.cwiseAbs() + size));
  for (const reference::Tree& tree : forest.trees) {
    const WideVector root = diagonal.segment(tree.first, tree.size).cwiseSqrt();
    bound.segment(tree.first, tree.size) +=
        rounding.gamma(3 * tree.size + 1) * root.dot(size.segment(tree.first, tree.size)) * root;
  }
  return bound;
}

Finding compare_finish(const Arrays& sample, const std::string& name, const Array& output, const Array& expected,
                       Type precision, bool any_route = false) {
  const reference::Rounding rounding = rounding_of(precision);
  const WideMatrix columns = jacobian_of<Wide>(sample).transpose();
  const WideVector force = to_vector(sample.at("efc_force"), columns.cols());
  const WideVector value = to_vector(output);
  const WideVector truth = to_vector(expected);
  const WideVector added = name == "qfrc_total" ? to_vector(sample.at("qfrc_smooth")) : WideVector::Zero(value.size());
  const WideVector of_sum = reference::product_bound(columns, force, added, rounding);
  if (name != "qacc")
    return compare(name == "qfrc_total" ? "bound-total" : "bound-qfrc", name + "[{}]", value, truth, of_sum);

  // By its residual, which holds at any conditioning. Adding a₀ rounds once more, and the stored truth is rounded too.
  const auto factor = mass_factor_of<Wide>(sample);
  const WideVector smooth = to_vector(sample.at("qacc_smooth"));
  const WideVector of_addition = rounding.gamma(2) * value.cwiseAbs();
  const WideVector of_route =
      any_route ? of_solves_by_row(factor, columns, force, smooth, rounding) : WideVector::Zero(smooth.size());
  return compare(
      "bound-qacc", "(M (qacc - qacc_smooth))[{}]", factor.times_M(value - smooth), factor.times_M(truth - smooth),
      of_sum + of_route + reference::mass_residual_bound(factor, (value - smooth).cwiseAbs() + of_addition, rounding) +
          factor.magnitudes().times_M(of_addition));
}

class DualFinish final : public Stage {
 public:
  DualFinish() : Stage("dual-finish", "the constraint force and the acceleration, from the row forces") {}

  void check_values(const Arrays& sample) const override {
    check_factor(sample);
    require_finite("efc_force", sample.at("efc_force"), check_jacobian(sample));
    for (const char* name : {"qacc_smooth", "qfrc_smooth"})
      require_finite(name, sample.at(name), sample.at(name).size());
  }

  // It has no rows × rows matrix, so it takes every sample, with the solve's forces.
  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!in.empty() || !golden.stages.contains("solve")) return;
    const Arrays& solve = golden.stages.at("solve").in;
    in = pick(solve, {"nefc", "efc_J", "qacc_smooth", "qfrc_smooth"});
    in.merge(pick(solve, factor_names));
    in["efc_force"] = truth_in(golden, "solve").at("efc_force").converted(Type::float32);
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const reference::ListedMatrix<Exact> J(jacobian_of<Exact>(sample));
    const auto [constraint, qacc] =
        reference::dual_finish(mass_factor_of<Exact>(sample), J, to_vector<Exact>(sample.at("qacc_smooth")),
                               to_vector<Exact>(sample.at("efc_force"), J.dense.rows()));
    const reference::Vector<Exact> total = to_vector<Exact>(sample.at("qfrc_smooth")) + constraint;
    return {{"qfrc_constraint", to_array(constraint, Type::float64)},
            {"qacc", to_array(qacc, Type::float64)},
            {"qfrc_total", to_array(total, Type::float64)}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (const auto& [name, value] : trial.outputs.front())
      findings.push_back(compare_finish(trial.inputs.front(), name, value, trial.truth.at(name), trial.precision,
                                        trial.foreign && !trial.sharp));
    return findings;
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    return compare_finish(sample, name, after, before, Type::float32).ratio;
  }
};

}  // namespace

const Stage& dual_finish_stage() {
  static const DualFinish stage;
  return stage;
}

}  // namespace truestep
