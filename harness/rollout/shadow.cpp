#include "harness/rollout/shadow.hpp"

#include "harness/check/judging.hpp"
#include "harness/core/parallel.hpp"
#include "harness/results/scorecard.hpp"
#include "harness/results/trial.hpp"
#include "harness/rollout/foreign_steps.hpp"
#include "harness/rollout/whole_step.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/step/model.hpp"
#include "reference/step/collision.hpp"

namespace truestep {
namespace {

// The rollout's own call is the first of the script, and the variant makes the others now.
void follow_script(const ShownStage& shown, const StageRunner& run, std::vector<Trial>& trials) {
  std::array<std::vector<Arrays>, 3> parts;
  for (const Trial& trial : trials) {
    parts[0].push_back(trial.inputs.front());
    parts[1].push_back(trial.truth);
    parts[2].push_back(trial.outputs.front());
  }
  const Script script = shown.stage->shadow_script({stack(parts[0]), stack(parts[1])}, *shown.abilities);
  std::vector<Arrays> outputs{stack(parts[2])};
  for (const PlannedCall& call : script.calls) {
    for (Trial& trial : trials) trial.names.push_back(call.name);
    if (&call == &script.calls.front()) continue;
    const Arrays inputs = call.inputs(outputs);
    outputs.push_back(run(inputs));
    for (int i = 0; i < std::ssize(trials); ++i) {
      trials[i].inputs.push_back(sample_of(inputs, i));
      trials[i].outputs.push_back(sample_of(outputs.back(), i));
    }
  }
}

void judge_variant(const ShownStage& shown, const StageRunner& run, const std::vector<ShadowedStep*>& steps) {
  const Stage& stage = *shown.stage;
  std::vector<Trial> trials(steps.size());
  parallel_for(static_cast<int>(steps.size()), [&](int i) {
    const StageCall& call = *find_call(steps[i]->calls, stage);
    trials[i] = {{call.in}, {call.out}, stage.truth_for_judge(call.in)};
    trials[i].sharp = shown.options.sharp;
  });
  if (stage.needs_further_calls()) follow_script(shown, run, trials);
  parallel_for(static_cast<int>(steps.size()),
               [&](int i) { steps[i]->findings[stage.name()] = judge_trial(stage, trials[i]); });
}

std::vector<ShadowedStep*> steps_to_judge(const ShownStage& shown, std::vector<ShadowedStep>& steps) {
  std::vector<ShadowedStep*> judged(steps.size());
  parallel_for(static_cast<int>(steps.size()), [&](int i) {
    // The stage that made such an input has answered for it, and the state is watched.
    if (steps[i].is_sound() && !takes_non_finite(*find_call(steps[i].calls, *shown.stage))) judged[i] = &steps[i];
  });
  std::erase(judged, nullptr);
  return judged;
}

}  // namespace

std::string first_non_finite(const Arrays& arrays, const StageCall& call) {
  const Arrays counts = counts_of(call);
  for (const auto& [name, values] : arrays) {
    if (values.type() == Type::int32 || find_model_field(name) != nullptr) continue;
    const std::size_t used = used_values(name, values, counts);
    if (values.first_non_finite(used) < used) return name;
  }
  return "";
}

bool takes_non_finite(const StageCall& call) {
  return !first_non_finite(call.in, {call.stage, pick(call.in, {"ncon", "nefc"}), {}}).empty();
}

void judge_stage(const ShownStage& shown, const StageRunner& run, std::vector<ShadowedStep>& steps) {
  if (const auto judged = steps_to_judge(shown, steps); !judged.empty()) judge_variant(shown, run, judged);
}

bool ShadowedStep::passes() const {
  return std::ranges::all_of(findings, [](const auto& of_stage) {
    return std::ranges::all_of(of_stage.second, [](const Finding& one) { return one.verdict == Verdict::pass; });
  });
}

bool ShadowedStep::is_sound() const {
  return std::ranges::none_of(findings, [&](const auto& entry) {
    return !find_stage(entry.first)->is(step::iterative) && verdict_of(entry.first) == Verdict::fail;
  });
}

void ShadowedStep::skip(const Stage& stage, const std::string& reason) {
  findings[stage.name()] = {{.check = "inputs", .verdict = Verdict::skipped, .reason = reason}};
}

Verdict ShadowedStep::verdict_of(const std::string& stage) const {
  return findings.contains(stage) ? truestep::verdict_of(findings.at(stage)) : Verdict::skipped;
}

std::function<std::set<std::string>()> begin_judging(const Stepper& stepper, std::vector<ShadowedStep>& steps) {
  const auto judges = std::make_shared<std::vector<ForeignJudge>>();
  for (const ShownStage& shown : stepper.stages()) {
    if (stepper.scenario().uncovered.contains(shown.stage->name())) continue;
    if (shown.abilities) {
      judge_stage(shown, stepper.runner(*shown.stage), steps);
    } else {
      judges->emplace_back(shown, stepper, steps);
    }
  }
  return [judges] {
    std::set<std::string> assumed;
    for (ForeignJudge& judge : *judges) assumed.merge(judge.judge());
    return assumed;
  };
}

std::set<std::string> judge_steps(const Stepper& stepper, std::vector<ShadowedStep>& steps) {
  return begin_judging(stepper, steps)();
}

std::map<std::string, StageData> as_dump(const Scenario& scenario, const ShadowedStep& step) {
  std::map<std::string, StageData> stages;
  for (const StageCall& call : step.calls) {
    // `check` would refuse the whole file for the inputs that a failing stage has handed on.
    const auto findings = step.findings.find(call.stage->name());
    if (findings != step.findings.end() && std::ranges::count(findings->second, "inputs", &Finding::check) > 0)
      continue;
    if (scenario.uncovered.contains(call.stage->name()) || is_whole_step(call) || takes_non_finite(call)) continue;
    StageData& data = stages[call.stage->name()] = stack_calls({&call});
    // An engine's solve is held to the bounds of float32, and `check` goes by the precision of the values.
    if (!call.stage->is(step::on_model)) data = {.in = in_float32(data.in), .out = in_float32(data.out)};
  }
  return stages;
}

bool has_reference_answers(const std::vector<StageCall>& calls) {
  return std::ranges::all_of(all_stages(), [&](const Stage* stage) {
    if (!stage->is(step::many_answers)) return true;
    const StageCall* call = find_call(calls, *stage);
    if (call == nullptr || !first_non_finite(call->in, *call).empty()) return false;
    std::set<std::string> assumed;
    const Samples one = read_one_call(*stage, call->in, call->out, {}, assumed);
    if (verdict_of(judge_samples(*stage, one, Type::float32, true, 0, assumed).front()) != Verdict::pass) return false;
    const Array& geoms = call->out.at("contact_geom");
    return reference::have_closed_forms(
        *ModelView(call->in), geoms.values<std::int32_t>().first(used_values("contact_geom", geoms, call->out)));
  });
}

}  // namespace truestep
