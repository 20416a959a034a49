#include "harness/rollout/shadow.hpp"

#include "harness/core/parallel.hpp"
#include "harness/results/scorecard.hpp"
#include "harness/results/trial.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/verify/runs.hpp"

namespace truestep {
namespace {

// The rollout's own call is the first of the script, and the variant makes the others now.
void add_further_calls(const Engine& engine, const Link& link, const truestep_fault* fault,
                       const std::vector<Trial*>& trials) {
  std::array<std::vector<Arrays>, 3> parts;
  for (const Trial* trial : trials) {
    parts[0].push_back(trial->inputs.front());
    parts[1].push_back(trial->truth);
    parts[2].push_back(trial->outputs.front());
  }
  const Script script = link.stage->shadow_script({stack(parts[0]), stack(parts[1])}, link.variant.abilities());
  Run run{stack(parts[2])};
  std::optional<Session> session;
  for (const PlannedCall& call : script.calls) {
    for (Trial* trial : trials) trial->names.push_back(call.name);
    if (&call == &script.calls.front()) continue;
    const Arrays inputs = call.inputs(run);
    if (!session) session.emplace(engine.device(), *link.stage, link.variant, inputs, SessionOptions{.fault = fault});
    run.push_back(run_calls(engine.device(), *session, {inputs}, {}, [] {}).front());
    for (int i = 0; i < std::ssize(trials); ++i) {
      trials[i]->inputs.push_back(sample_of(inputs, i));
      trials[i]->outputs.push_back(sample_of(run.back(), i));
    }
  }
}

// Once a stage has failed, the inputs of the next may be anything.
bool is_sound(const ShadowedStep& step) {
  return std::ranges::none_of(step.findings, [&](const auto& entry) {
    return entry.first != "solve" && step.verdict_of(entry.first) == Verdict::fail;
  });
}

bool are_finite(const Arrays& arrays) {
  return std::ranges::all_of(pick(arrays, {"qacc", "qacc_smooth", "efc_force", "efc_force_primal", "qLD"}),
                             [](const auto& entry) {
                               return std::ranges::all_of(entry.second.template values<float>(),
                                                          [](float value) { return std::isfinite(value); });
                             });
}

}  // namespace

Arrays arrays_at(const Arrays& buffers, const std::map<std::string, std::string>& bindings) {
  Arrays arrays;
  for (const auto& [name, buffer] : bindings) arrays[name] = buffers.at(buffer);
  return arrays;
}

Arrays inputs_of(const Link& link, const Arrays& buffers) {
  Arrays in = arrays_at(buffers, link.inputs);
  in.insert(link.constants.begin(), link.constants.end());
  return in;
}

void judge_stage(const Engine& engine, const Link& link, const truestep_fault* fault,
                 std::vector<ShadowedStep>& steps) {
  const Stage& stage = *link.stage;
  std::vector<Trial> trials(steps.size());
  parallel_for(static_cast<int>(steps.size()), [&](int i) {
    const Arrays in = inputs_of(link, steps[i].buffers);
    if (!is_sound(steps[i]) || !are_finite(in)) return;
    trials[i] = {{in}, {arrays_at(steps[i].buffers, link.outputs)}, stage.truth_for_judge(in)};
    trials[i].sharp = link.variant.claims(TRUESTEP_SHARP);
  });
  std::vector<Trial*> made;
  for (Trial& trial : trials) {
    if (!trial.inputs.empty()) made.push_back(&trial);
  }
  if (stage.needs_further_calls() && !made.empty()) add_further_calls(engine, link, fault, made);
  parallel_for(static_cast<int>(steps.size()), [&](int i) {
    if (!trials[i].inputs.empty()) steps[i].findings[stage.name()] = judge_trial(stage, trials[i]);
  });
}

Verdict ShadowedStep::verdict_of(const std::string& stage) const {
  return findings.contains(stage) ? truestep::verdict_of(findings.at(stage)) : Verdict::skipped;
}

void judge_steps(const Engine& engine, const truestep_fault* fault, std::vector<ShadowedStep>& steps) {
  for (const Link& link : engine.wiring().links) {
    if (link.stage != nullptr) judge_stage(engine, link, fault, steps);
  }
}

}  // namespace truestep
