// The `dynamics` stage.
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"

namespace truestep {
namespace {

struct DynamicsReference {
  static void run(const reference::StepModel& model, auto& data) { reference::dynamics(model, data); }
};

class Dynamics final : public ModelStageOf<DynamicsReference> {
 public:
  Dynamics() : ModelStageOf("dynamics", "frames, M and the smooth forces, from the state") {}

  [[nodiscard]] std::vector<Field> further_inputs() const override { return fields_named("tree_awake?"); }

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
                       {"bound-tendon", "ten_length ten_J ten_velocity"},
                       {"bound-transmission", "actuator_length actuator_J actuator_velocity"},
                       {"bound-force", "qfrc_passive act_dot actuator_force qfrc_actuator qfrc_smooth"}};
};

}  // namespace

const Stage& dynamics_stage() {
  static const Dynamics stage;
  return stage;
}

}  // namespace truestep
