// The `integrate` stage.
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/sleeping.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

struct IntegrateReference {
  static void run(const reference::StepModel& model, auto& data) { reference::integrate(model, data); }
};

// In the step in which it falls asleep, a tree may yet move at the speed that counts as rest. The factor 2 is for that
// step's own acceleration, and the 16 roundings for normalising a quaternion.
Finding judge_poses_of_sleepers(const reference::StepModel& m, const AwakeTrees& awake, const Array& before,
                                const Array& after) {
  for (int joint = 0; joint < m.njnt; ++joint) {
    const int first = m.jnt_dofadr[joint];
    if (awake.has_tree(m.dof_treeid[first])) continue;
    double way = 0;
    for (int dof = first; dof < first + joint_type::dofs[m.jnt_type[joint]]; ++dof)
      way += 2 * *m.opt_timestep * *m.opt_sleep_tolerance / m.dof_length[dof];
    for (int i = m.jnt_qposadr[joint]; i < m.jnt_qposadr[joint] + joint_type::positions[m.jnt_type[joint]]; ++i) {
      if (!(std::abs(after.get(i) - before.get(i)) > way + 16 * 0x1p-24 * std::abs(before.get(i)))) continue;
      return {.check = "sleep",
              .verdict = Verdict::fail,
              .reason = fmt::format("qpos_next[{}] is {:.9g} after {:.9g}, though its tree is asleep", i, after.get(i),
                                    before.get(i))};
    }
  }
  return {.check = "sleep"};
}

// Engines differ in when a tree falls asleep. In all of them it has been at rest for some steps, and stays so.
Finding judge_sleepers(const Arrays& in, const Arrays& out) {
  const ModelView m(in);
  const AwakeTrees awake(in, *m);
  for (int dof = 0; dof < m->nv; ++dof) {
    const double before = in.at("qvel").get(dof);
    const double after = out.at("qvel_next").get(dof);
    const bool at_rest = std::abs(before) * m->dof_length[dof] <= *m->opt_sleep_tolerance * (1 + 0x1p-22);
    if (awake.has_tree(m->dof_treeid[dof]) || (at_rest && after == 0 && m->tree_may_sleep[m->dof_treeid[dof]] != 0))
      continue;
    return {
        .check = "sleep",
        .verdict = Verdict::fail,
        .reason = fmt::format("qvel_next[{}] is {:.3g} after {:.3g}, and its tree is asleep or should be, so at rest",
                              dof, after, before)};
  }
  if (!out.contains("qpos_next")) return {.check = "sleep"};
  return judge_poses_of_sleepers(*m, awake, in.at("qpos"), out.at("qpos_next"));
}

class Integrate final : public ModelStageOf<IntegrateReference> {
 public:
  Integrate() : ModelStageOf("integrate", "the next state, or that of the next evaluation of RK4") {}

  [[nodiscard]] std::vector<Field> further_inputs() const override { return fields_named("tree_awake?"); }

  void check_values(const Arrays& sample) const override {
    ModelStageOf::check_values(sample);
    const ModelView m(sample);
    const bool reads_it =
        (m->rules & rule::clamped_joint_slope) != 0 && *m->opt_integrator >= integrator::implicit && m->nu > 0;
    if (reads_it && !sample.contains("qfrc_actuator") &&
        std::ranges::count(m->jnt_actfrclimited, m->jnt_actfrclimited + m->njnt, 0) < m->njnt)
      throw InputError("qfrc_actuator is missing, which the rule clamped-joint-slope needs");
  }

  // First every tree is at rest, two steps and one step from falling asleep, which few sampled states show.
  [[nodiscard]] Script script(const StageData& data, const Abilities& /*abilities*/) const override {
    if (data.in.contains("rk_done")) return fixed_script(evaluations_from(data.in));
    const Arrays at_rest = with(data.in, "qvel", 0);
    return fixed_script({with(at_rest, "tree_asleep", -3), with(at_rest, "tree_asleep", -2), data.in});
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial.inputs.size(); ++call) {
      Arrays out = trial.outputs[call];
      out["imbalance"] = Array(Type::float32, out.at("qvel_next").shape());
      const char* exact = trial.inputs[call].contains("rk_done") ? "evaluation" : "sleep";
      for (Finding& finding : judge_outputs(
               trial.inputs[call], out, exact,
               {{"bound-qacc", "imbalance qacc_step"},
                {"bound-state",
                 "qvel_next qpos_next act_next rk_qpos_next rk_act_next rk_qvel_next rk_qacc_next rk_act_dot_next"}},
               trial.sharp))
        findings.emplace_back(std::move(finding)).call = static_cast<int>(call);
    }
    if (trial.inputs.front().contains("tree_awake"))
      findings.push_back(judge_sleepers(trial.inputs.front(), trial.outputs.front()));
    return findings;
  }

 private:
  // The three evaluations of RK4 after these, and then these. Each gets other rates, so that a wrong weight shows.
  [[nodiscard]] std::vector<Arrays> evaluations_from(const Arrays& in) const {
    std::vector<Arrays> calls;
    Arrays call = in;
    while (std::ssize(calls) < rk4_evaluations - 1) {
      const Arrays out = in_float32(compute_truth(*this, call));
      for (const step::State& row : step::state) {
        if (row.carried_from != nullptr && call.contains(row.name)) call[row.name] = out.at(row.carried_from);
      }
      for (auto [name, rates] : pick(call, {"qacc", "act_dot"})) {
        rates = rates.clone();
        for (float& rate : rates.values<float>()) rate *= -0.7F;
        call[name] = rates;
      }
      calls.push_back(call);
    }
    calls.push_back(in);
    return calls;
  }
};

}  // namespace

const Stage& integrate_stage() {
  static const Integrate stage;
  return stage;
}

}  // namespace truestep
