// The `dynamics` stage.
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

struct DynamicsReference {
  static void run(const reference::StepModel& model, auto& sheet) { reference::dynamics(model, sheet); }
};

class Dynamics final : public StepStageOf<DynamicsReference> {
 public:
  [[nodiscard]] std::string name() const override { return "dynamics"; }
  [[nodiscard]] std::string summary() const override { return "frames, M and the smooth forces, from the state"; }

  [[nodiscard]] std::vector<Field> inputs() const override {
    return step_fields("qpos qvel ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat") + model_fields();
  }

  [[nodiscard]] std::vector<Field> outputs() const override {
    std::vector<Field> fields;
    for (const auto& [check, names] : checks_) fields = fields + step_fields(names);
    return fields;
  }

  [[nodiscard]] std::vector<Field> truth_fields() const override { return outputs(); }

  // M of a simple body is the model's own value. Without the claim `sharp` it may also be computed like any other.
  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    const auto judged = [&](bool computed) {
      return judge_outputs(trial.inputs.front(), trial.outputs.front(), "", checks_, trial.sharp, computed);
    };
    const std::vector<Finding> findings = judged(false);
    return first_failure(findings) != nullptr && !trial.sharp ? judged(true) : findings;
  }

 private:
  const Checks checks_{{"bound-frames", "xaxis xanchor xpos xquat xipos ximat geom_xpos geom_xmat"},
                       {"bound-inertia", "subtree_com cinert cdof M"},
                       {"bound-bias", "cdof_dot cvel qfrc_bias"},
                       {"bound-force", "qfrc_passive actuator_force qfrc_actuator qfrc_smooth"}};
};

}  // namespace

const Stage& dynamics_stage() {
  static const Dynamics stage;
  return stage;
}

}  // namespace truestep
