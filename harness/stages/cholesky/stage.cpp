// The `cholesky` stage.
#include "reference/cholesky.hpp"

#include "harness/core/parallel.hpp"
#include "harness/stages/cholesky/judge.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/cholesky_bound.hpp"

namespace truestep {
namespace {

using reference::Exact;

Array rounded_hessian(const Arrays& sample) {
  return to_array(reference::hessian(hessian_input<Exact>(sample)), Type::float32);
}

class Cholesky final : public Stage {
 public:
  Cholesky() : Stage("cholesky", "H = LL' and the solution of H x = b", "x x_low breakdown") {}

  // The rows say how H changes along a path. Only variants with state read them.
  void check_values(const Arrays& sample) const override {
    require_symmetric("H", sample.at("H"));
    require_finite("b", sample.at("b"), sample.at("b").size());
    if (sample.size() > 2) check_rows(sample);
  }

  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (in.contains("H") || !golden.stages.contains("hessian")) return;
    const Arrays& rows = golden.stages.at("hessian").in;
    in.insert(rows.begin(), rows.end());
    const Array H = in["H"] = Array(Type::float32, rows.at("M").shape());
    parallel_for(H.extent(0), [&](int sample) { H[sample].assign(rounded_hessian(sample_of(rows, sample))); });
  }

  void complete_call(Arrays& call, const Arrays& next) const override {
    if (!call.contains("nefc")) return;
    const Array H = call["H"] = next.at("H").clone();
    for (int sample = 0; sample < H.extent(0); ++sample) {
      const auto differs = [&](const char* name) {
        return call.contains(name) && call.at(name)[sample] != next.at(name)[sample];
      };
      if (differs("efc_state") || differs("contact_H")) H[sample].assign(rounded_hessian(sample_of(call, sample)));
    }
  }

  // Where H is not positive definite, breakdown is 1 and x is 0.
  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const auto factored = reference::factor(to_matrix<Exact>(sample.at("H")));
    reference::Vector<Exact> x = reference::Vector<Exact>::Zero(sample.at("b").extent(0));
    if (factored) x = reference::solve<Exact>(*factored, to_matrix<Exact>(sample.at("b")));
    const Array high = to_array(x, Type::float64);
    x -= to_matrix<Exact>(high);
    Array breakdown(Type::int32, {});
    breakdown.set(0, factored ? 0 : 1);
    return {{"x", high}, {"x_low", to_array(x, Type::float64)}, {"breakdown", breakdown}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override { return judge_cholesky(trial); }

  // A kernel without a flag shows a breakdown by its NaN. Unless H is safely definite that is no proof of a fault, but
  // neither can it pass.
  std::vector<Finding> complete_foreign_trial(Trial& trial) const override {
    Arrays& out = trial.outputs.front();
    const auto is_broken = [](const auto& entry) { return find_non_finite("", "", entry.second).has_value(); };
    const auto broken = std::ranges::find_if(out, is_broken);
    if (out.contains("breakdown") || broken == out.end()) return {};
    const auto kind =
        reference::definiteness(to_matrix<Wide>(trial.inputs.front().at("H")), rounding_of(trial.precision));
    if (kind == reference::Definiteness::definite) return {};
    out["breakdown"] = filled(Type::int32, {}, 1);
    return {unflagged_non_finite(broken->first + " is not finite")};
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    return cholesky_distance(sample, name, before, after);
  }
};

}  // namespace

const Stage& cholesky_stage() {
  static const Cholesky stage;
  return stage;
}

}  // namespace truestep
