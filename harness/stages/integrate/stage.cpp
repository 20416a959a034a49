// The `integrate` stage.
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"

namespace truestep {
namespace {

struct IntegrateReference {
  static void run(const reference::StepModel& model, auto& data) { reference::integrate(model, data); }
};

class Integrate final : public ModelStageOf<IntegrateReference> {
 public:
  Integrate() : ModelStageOf("integrate", "the next state, by Euler or implicitfast") {}

  void check_values(const Arrays& sample) const override {
    ModelStageOf::check_values(sample);
    const ModelView m(sample);
    const bool reads_it =
        (m->rules & rule::clamped_joint_slope) != 0 && *m->opt_integrator == implicitfast && m->nu > 0;
    if (reads_it && !sample.contains("qfrc_actuator") &&
        std::ranges::count(m->jnt_actfrclimited, m->jnt_actfrclimited + m->njnt, 0) < m->njnt)
      throw InputError("qfrc_actuator is missing, which the rule clamped-joint-slope needs");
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
