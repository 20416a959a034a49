// The `integrate` stage.
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

struct IntegrateReference {
  static void run(const reference::StepModel& model, auto& sheet) { reference::integrate(model, sheet); }
};

class Integrate final : public StepStageOf<IntegrateReference> {
 public:
  [[nodiscard]] std::string name() const override { return "integrate"; }
  [[nodiscard]] std::string summary() const override { return "the next state, by Euler or implicitfast"; }

  [[nodiscard]] std::vector<Field> inputs() const override {
    return step_fields(
               "qpos qvel ctrl qfrc_applied xfrc_applied qacc M qfrc_smooth qfrc_constraint actuator_force cinert "
               "cdof tree_asleep tree_island") +
           model_fields();
  }

  [[nodiscard]] std::vector<Field> outputs() const override {
    return step_fields("qacc_step qvel_next qpos_next tree_asleep_next");
  }
  [[nodiscard]] std::vector<std::string> needed_outputs() const override { return {"qvel_next"}; }
  [[nodiscard]] std::vector<Field> truth_fields() const override { return outputs(); }

  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!in.empty() || !golden.stages.contains("rows")) return;
    link_from(golden, {"dynamics", "rows", "solve"}, inputs(), in);
    if (!in.contains("ctrl")) in.erase("actuator_force");
  }

  // First every tree is at rest, two steps and one step from falling asleep, which few sampled states show.
  [[nodiscard]] Script script(const StageData& data, const Abilities& /*abilities*/) const override {
    const Arrays at_rest = with(data.in, "qvel", 0);
    return fixed_script({with(at_rest, "tree_asleep", -3), with(at_rest, "tree_asleep", -2), data.in});
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial.inputs.size(); ++call) {
      Arrays out = trial.outputs[call];
      out["imbalance"] = Array(Type::float32, out.at("qvel_next").shape());
      for (Finding& finding :
           judge_outputs(trial.inputs[call], out, "sleep",
                         {{"bound-qacc", "imbalance qacc_step"}, {"bound-state", "qvel_next qpos_next"}}, trial.sharp))
        findings.emplace_back(std::move(finding)).call = static_cast<int>(call);
    }
    return findings;
  }
};

}  // namespace

const Stage& integrate_stage() {
  static const Integrate stage;
  return stage;
}

}  // namespace truestep
