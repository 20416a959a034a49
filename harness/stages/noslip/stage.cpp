// The `noslip` stage.
#include "harness/stages/common/dual_samples.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/noslip/judge.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

using reference::Exact;

constexpr int most_sweeps_followed = 5;

class Noslip final : public Stage {
 public:
  Noslip() : Stage("noslip", "Gauss-Seidel sweeps over the friction forces", "efc_force efc_sweeps") {}

  void check_values(const Arrays& sample) const override {
    check_constraints(sample);
    const int nefc = integer(sample, "nefc");
    const Array& force = sample.at("efc_force_primal");
    require_finite("efc_b", sample.at("efc_b"), nefc);
    require_finite("efc_force_primal", force, nefc);
    require_range(sample, "noslip_iterations", 0, limit::iterations);
    require_range(sample, "islands", 0, 1);
    check_rules(sample);
    if (sample.contains("tree_inertia")) {
      require_finite("tree_inertia", sample.at("tree_inertia"), sample.at("tree_inertia").size());
    } else if ((rules_of(sample) & rule::trace_scale) != 0 && integer(sample, "islands") != 0) {
      throw InputError("tree_inertia is missing, by which the rule trace-scale stops each island");
    }
    for (const char* name : {"noslip_tolerance", "meaninertia"}) require_range(sample, name, 0, 1e30);
    const auto type = sample.at("efc_type").values<std::int32_t>();
    const auto id = sample.at("efc_id").values<std::int32_t>();
    for (int row = 0; row < nefc; ++row) require_finite(fmt::format("efc_A[{}]", row), sample.at("efc_A")[row], nefc);
    for (int row = 0; row < nefc; ++row) {
      if (type[row] != row_type::pyramidal) continue;
      if (++row == nefc || type[row] != row_type::pyramidal || id[row] != id[row - 1])
        throw InputError("efc_type[{}] is a pyramid's edge with no opposite edge after it", row - 1);
      if (std::min(force.get(row - 1), force.get(row)) < 0)
        throw InputError("efc_force_primal[{}] or the next is negative, and both are edges of a pyramid", row - 1);
    }
  }

  // `in` starts with the two options of no-slip and the rules, for all of the case's samples.
  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!golden.stages.contains("solve")) return;
    if (!awaits_links(in, {"noslip_iterations", "noslip_tolerance", "rules"}, 1, golden.stages.at("solve").in)) return;
    if (!golden.stages.contains("dual-build")) return in.clear();
    in.merge(pick(golden.stages.at("solve").in,
                  {"nefc", "efc_J", "efc_D", "efc_type", "efc_frictionloss", "efc_id", "contact_dim",
                   "contact_friction", "meaninertia", "islands", "dof_parentid", "dof_simplenum"}));
    in["efc_force_primal"] = truth_in(golden, "solve").at("efc_force").converted(Type::float32);
    if ((rules_of(in) & rule::trace_scale) != 0) {
      in.merge(for_each_sample(golden.stages.at("mass-factor").in, [](const Arrays& sample) {
        return in_float32(pick(inertia_traces(forest_of(sample), to_vector<double>(sample.at("M"))), {"tree_inertia"}));
      }));
    }
    in = for_dual_stages(golden, in);
    for (const auto& [name, values] : truth_in(golden, "dual-build")) in[name] = values.converted(Type::float32);
  }

  [[nodiscard]] Arrays single_call(const Arrays& in, const Abilities& abilities) const override {
    Arrays call = in;
    abilities.adapt(call, "islands", 0);
    return call;
  }

  // Each sweep is judged from the result of the one before, which needs the same bits on a repeat.
  [[nodiscard]] Script script(const StageData& data, const Abilities& abilities) const override {
    const Arrays call = single_call(data.in, abilities);
    Script script;
    script.add("as shipped", call);
    if (!abilities.claims(TRUESTEP_REPEATABLE)) return script;
    const int cap = *std::ranges::max_element(call.at("noslip_iterations").values<std::int32_t>());
    const Arrays unstopped = with(call, "noslip_tolerance", -std::numeric_limits<double>::infinity());
    for (int sweeps = 1; sweeps <= std::min(cap, most_sweeps_followed); ++sweeps)
      script.add(unstopped_sweeps, with(unstopped, "noslip_iterations", sweeps));
    return script;
  }

  [[nodiscard]] bool needs_further_calls() const override { return true; }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const auto [force, sweeps] = reference::noslip(noslip_problem<Exact>(sample, integer(sample, "islands") != 0));
    const Shape& shape = sample.at("efc_b").shape();
    const Array counts(Type::int32, shape);
    std::ranges::copy(sweeps, counts.values<std::int32_t>().begin());
    return {{"efc_force", to_padded_array<Exact>(force, Type::float64, shape)}, {"efc_sweeps", counts}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override { return judge_noslip(trial); }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    return name == "efc_force" ? noslip_distance(sample, before, after) : std::nullopt;
  }
};

}  // namespace

const Stage& noslip_stage() {
  static const Noslip stage;
  return stage;
}

}  // namespace truestep
