// The `dual-build` stage.
#include "harness/stages/common/dual_samples.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/dual_build.hpp"
#include "reference/mass_bound.hpp"

namespace truestep {
namespace {

using reference::Exact;

// The rows and columns that are in use.
WideMatrix corner(const Array& A, Index rows) { return to_matrix<Wide>(A, rows, A.extent(1)).leftCols(rows); }

Finding compare_output(const Arrays& sample, const std::string& name, const Array& value, const Array& truth,
                       Type precision) {
  const WideMatrix J = jacobian_of<Wide>(sample);
  const Index rows = J.rows();
  if (name == "efc_b") {
    return compare("bound-b", "efc_b[{}]", to_vector(value, rows), to_vector(truth, rows),
                   reference::product_bound(J, to_vector(sample.at("qacc_smooth")),
                                            to_vector(sample.at("efc_aref"), rows), rounding_of(precision)));
  }
  const WideMatrix bound = reference::dual_matrix_bound(mass_factor_of<Wide>(sample), J, rounding_of(precision));
  return compare_entries(
      "bound-A", [&](Index k) { return fmt::format("efc_A[{},{}]", k / rows, k % rows); }, flat(corner(value, rows)),
      flat(corner(truth, rows)), flat(bound));
}

class DualBuild final : public Stage {
 public:
  DualBuild() : Stage("dual-build", "A = J inv(M) J' and b = J qacc_smooth - aref") {}

  void check_values(const Arrays& sample) const override {
    check_factor(sample);
    require_finite("efc_aref", sample.at("efc_aref"), check_jacobian(sample));
    require_finite("qacc_smooth", sample.at("qacc_smooth"), sample.at("qacc_smooth").size());
  }

  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!in.empty() || !golden.stages.contains("solve")) return;
    const Arrays& solve = golden.stages.at("solve").in;
    in = pick(solve, {"nefc", "efc_J", "efc_aref", "qacc_smooth"});
    in.merge(pick(solve, factor_names));
    in = for_dual_stages(golden, in);
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const reference::ListedMatrix<Exact> J(jacobian_of<Exact>(sample));
    const auto [A, b] =
        reference::dual_build(mass_factor_of<Exact>(sample), J, to_vector<Exact>(sample.at("qacc_smooth")),
                              to_vector<Exact>(sample.at("efc_aref"), J.dense.rows()));
    const Index capacity = sample.at("efc_J").extent(0);
    return {{"efc_A", to_padded_array<Exact>(A, Type::float64, {capacity, capacity})},
            {"efc_b", to_padded_array<Exact>(b, Type::float64, {capacity})}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (const auto& [name, value] : trial.outputs.front())
      findings.push_back(compare_output(trial.inputs.front(), name, value, trial.truth.at(name), trial.precision));
    return findings;
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    return compare_output(sample, name, after, before, Type::float32).ratio;
  }
};

}  // namespace

const Stage& dual_build_stage() {
  static const DualBuild stage;
  return stage;
}

}  // namespace truestep
