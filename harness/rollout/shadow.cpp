#include "harness/rollout/shadow.hpp"

#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/core/parallel.hpp"
#include "harness/results/scorecard.hpp"
#include "harness/results/trial.hpp"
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

// Returns the findings of each sample.
std::vector<std::vector<Finding>> judge_as_dump(const ShownStage& shown, const StageData& data,
                                                std::set<std::string>& assumed) {
  const Dump dump{shown.variant, shown.variant, {dump_of(*shown.stage, data.in, data.out)}};
  std::vector<std::vector<Finding>> all;
  judge_stage_dump(dump, dump.stages.front(), {.options = shown.options, .quiet = true}, assumed,
                   [&](std::int64_t, const Samples&, const auto& findings) {
                     all.insert(all.end(), findings.begin(), findings.end());
                     return true;
                   });
  return all;
}

void judge_foreign(const ShownStage& shown, const StageRunner& run, const std::vector<ShadowedStep*>& steps,
                   std::set<std::string>& assumed) {
  const Stage& stage = *shown.stage;
  std::vector<const StageCall*> calls;
  calls.reserve(steps.size());
  for (const ShadowedStep* step : steps) calls.push_back(find_call(step->calls, stage));
  const StageData data = with_further_results(stage, stack_calls(calls), shown.options, run);
  std::vector<std::vector<Finding>> findings = judge_as_dump(shown, data, assumed);
  for (int i = 0; i < std::ssize(steps); ++i) {
    steps[i]->findings[stage.name()] = std::move(findings.at(i));
    *std::ranges::find(steps[i]->calls, &stage, &StageCall::stage) = {&stage, sample_of(data.in, i),
                                                                      sample_of(data.out, i)};
  }
}

// Once a stage has failed, the inputs of the next may be anything. A solve that misses its gate still gives a force.
bool is_sound(const ShadowedStep& step) {
  return std::ranges::none_of(step.findings, [&](const auto& entry) {
    return !find_stage(entry.first)->is(step::iterative) && step.verdict_of(entry.first) == Verdict::fail;
  });
}

}  // namespace

std::string first_non_finite(const Arrays& arrays, const StageCall& call) {
  Arrays counts = call.out;
  counts.insert(call.in.begin(), call.in.end());
  for (const auto& [name, values] : arrays) {
    const std::size_t used = values.type() == Type::int32 ? 0 : used_values(name, values, counts);
    for (std::size_t i = 0; i < used; ++i) {
      if (!std::isfinite(values.get(i))) return name;
    }
  }
  return "";
}

std::set<std::string> judge_stage(const ShownStage& shown, const StageRunner& run, std::vector<ShadowedStep>& steps) {
  std::vector<ShadowedStep*> sound;
  std::vector<ShadowedStep*> doubtful;
  for (ShadowedStep& step : steps) {
    const StageCall& call = *find_call(step.calls, *shown.stage);
    // The stage that made such an input has answered for it, and the state is watched.
    const bool takes_non_finite = !first_non_finite(call.in, {call.stage, call.in, {}}).empty();
    if (takes_non_finite && !shown.abilities && step.findings.empty()) {
      step.findings[shown.stage->name()] = {
          {.check = "inputs", .verdict = Verdict::skipped, .reason = "they are not finite"}};
    }
    if (!takes_non_finite) (is_sound(step) ? sound : doubtful).push_back(&step);
  }
  std::set<std::string> assumed;
  if (shown.abilities) {
    if (!sound.empty()) judge_variant(shown, run, sound);
    return assumed;
  }
  if (!sound.empty()) judge_foreign(shown, run, sound, assumed);
  // The inputs of a dump are validated, so it is safe to go on after a failure. One that is known must not hide others.
  for (ShadowedStep* step : doubtful) {
    try {
      judge_foreign(shown, run, {step}, assumed);
    } catch (const InputError& error) {
      step->findings[shown.stage->name()] = {{.check = "inputs", .verdict = Verdict::skipped, .reason = error.what()}};
    }
  }
  return assumed;
}

Verdict ShadowedStep::verdict_of(const std::string& stage) const {
  return findings.contains(stage) ? truestep::verdict_of(findings.at(stage)) : Verdict::skipped;
}

std::set<std::string> judge_steps(const Stepper& stepper, std::vector<ShadowedStep>& steps) {
  std::set<std::string> assumed;
  for (const ShownStage& shown : stepper.stages())
    assumed.merge(judge_stage(shown, stepper.runner(*shown.stage), steps));
  return assumed;
}

bool has_reference_answers(const std::vector<StageCall>& calls) {
  return std::ranges::all_of(all_stages(), [&](const Stage* stage) {
    if (!stage->is(step::many_answers)) return true;
    const StageCall* call = find_call(calls, *stage);
    if (call == nullptr || !first_non_finite(call->in, *call).empty()) return false;
    std::set<std::string> assumed;
    const ShownStage as_sharp{stage, stage->name(), {.precision = 32, .sharp = true}};
    if (verdict_of(judge_as_dump(as_sharp, stack_calls({call}), assumed).front()) != Verdict::pass) return false;
    const Array& geoms = call->out.at("contact_geom");
    return reference::have_closed_forms(
        *ModelView(call->in), geoms.values<std::int32_t>().first(used_values("contact_geom", geoms, call->out)));
  });
}

}  // namespace truestep
