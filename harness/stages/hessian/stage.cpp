// The `hessian` stage.
#include "harness/stages/hessian/own_cones.hpp"

namespace truestep {
namespace {

class Hessian final : public Stage {
 public:
  Hessian() : Stage("hessian", "H = M + J'WJ over the active rows and cones", "H") {}

  void check_values(const Arrays& sample) const override { check_rows(sample); }

  [[nodiscard]] std::vector<Field> further_inputs() const override {
    return fields_named("efc_residual=efc_aref? contact_friction? contact_mu?");
  }
  void derive_inputs(Arrays& in) const override { add_cone_blocks(in); }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return {{"H", to_array(reference::hessian(hessian_input<reference::Exact>(sample)), Type::float64)}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    const std::vector<reference::Update> updates = updates_of(trial);
    std::vector<reference::HessianSum> sums;
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < updates.size(); ++call) {
      const auto in = hessian_input<Wide>(trial.inputs[call]);
      sums.push_back(reference::describe_sum(in, trial.sharp));
      allow_for_own_blocks(trial.inputs[call], sums.back());
      // The calls of a path have no stored truth, and the stored one is too short for a float64 kernel.
      const bool stored = call + 1 == updates.size() && trial.precision == Type::float32 && !trial.truth.empty();
      const WideMatrix truth = stored ? to_matrix<Wide>(trial.truth.at("H")) : reference::hessian(in);
      WideMatrix bound =
          reference::patched_hessian_bound(sums, std::span(updates).first(call + 1), rounding_of(trial.precision));
      if (stored) bound += reference::Rounding::of<double>().unit * truth.cwiseAbs();

      const Array& H = trial.outputs[call].at("H");
      const auto non_finite = find_non_finite("bound-H", "H", H);
      findings.push_back(non_finite ? *non_finite : compare("bound-H", "H[{},{}]", to_matrix<Wide>(H), truth, bound));
      findings.back().call = static_cast<int>(call);
    }
    return findings;
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    if (name != "H") return std::nullopt;
    const WideMatrix bound = reference::hessian_bound(reference::describe_sum(hessian_input<Wide>(sample), true),
                                                      rounding_of(Type::float32));
    const WideMatrix moved = (to_matrix<Wide>(after) - to_matrix<Wide>(before)).cwiseAbs();
    return static_cast<double>(moved.cwiseQuotient(bound).maxCoeff<Eigen::PropagateNaN>());
  }
};

}  // namespace

const Stage& hessian_stage() {
  static const Hessian stage;
  return stage;
}

}  // namespace truestep
