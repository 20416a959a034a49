#include "harness/rollout/instability.hpp"

#include "harness/check/judging.hpp"
#include "harness/results/scorecard.hpp"
#include "harness/rollout/envelope.hpp"
#include "harness/rollout/shadow.hpp"
#include "harness/rollout/whole_step.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/steppers/reference_run.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

constexpr std::size_t steps_judged_together = 64;

// Takes one step, and says whether it has left the range that the device watches.
bool blows_up(ReferenceRun& run, const Scenario& scenario, std::int64_t world, std::int64_t step) {
  run.step(scenario.controls(world, step));
  const auto is_in_range = [](double value) { return std::abs(value) <= watch::largest_value; };
  return std::ranges::any_of(step::state, [&](const step::State& row) {
    return row.carried_from != nullptr && !std::ranges::all_of(run.data.reals[row.name], is_in_range);
  });
}

// The step in which the reference's own trajectory blows up, if that is no later than the kernels' did.
std::optional<std::int64_t> step_of_reference(const Scenario& scenario, const BlowUp& blow_up,
                                              const std::function<bool()>& stop) {
  constexpr int steps_of_an_explosion = 8;
  const std::int64_t last = blow_up.step + (blow_up.overflowed ? steps_of_an_explosion : 0);
  ReferenceRun run(scenario, blow_up.world, scenario.initial_state(blow_up.world), false);
  for (std::int64_t step = 0; step <= std::min<std::int64_t>(last, Envelope::most_steps) && !stop(); ++step) {
    if (blows_up(run, scenario, blow_up.world, step)) return step;
  }
  return std::nullopt;
}

Verdict worst_of_stages(const ShadowedStep& step) {
  Verdict worst = Verdict::pass;
  for (const auto& [stage, findings] : step.findings) worst = std::max(worst, step.verdict_of(stage));
  return worst;
}

// The world is run again by itself, and every step before the last is judged.
Verdict worst_when_run_again(const StepperChoice& choice, const BlowUp& blow_up, const std::function<bool()>& stop) {
  const std::unique_ptr<Stepper> stepper = choice.start({blow_up.world, 1}, Probes{});
  std::vector<ShadowedStep> waiting;
  const int evaluations = choice.scenario.evaluations();
  const std::int64_t before = blow_up.step * evaluations + blow_up.evaluation;
  Verdict worst = Verdict::pass;
  for (std::int64_t done = 0; done < before; ++done) {
    stepper->evaluate();
    waiting.push_back({done / evaluations, blow_up.world, false, true, stepper->calls(0)});
    if (waiting.size() < steps_judged_together && done + 1 < before && !stepper->is_engine()) continue;
    judge_steps(*stepper, waiting);
    for (const ShadowedStep& step : waiting) worst = std::max(worst, worst_of_stages(step));
    if (stop() || worst == Verdict::fail) return Verdict::fail;
    waiting.clear();
  }
  stepper->evaluate();
  // The world alone must be the one of the batch.
  return stepper->watch().front().hash == blow_up.hash ? worst : Verdict::fail;
}

// A mesh has many right sets of contacts, and a rigid row with a short lever may blow up under only one of them. So the
// stages that lead to the last solve are judged, and its truth is taken from the rows that it really had.
bool has_true_solve_out_of_range(const BlowUp& blow_up) {
  std::set<std::string> assumed;
  for (const StageCall& call : blow_up.calls) {
    const Stage& stage = *call.stage;
    if (takes_non_finite(call) || is_whole_step(call)) return false;
    const Samples one = read_one_call(stage, call.in, call.out, {}, assumed);
    if (stage.is(step::iterative)) {
      const Arrays in = sample_of(prepare_inputs(stage, one.in, Type::float32, 0, assumed), 0);
      return to_vector(stage.truth_for_judge(in).at("qacc")).cwiseAbs().maxCoeff() > watch::largest_value;
    }
    if (verdict_of(judge_samples(stage, one, Type::float32, false, 0, assumed).front()) == Verdict::fail) return false;
  }
  return false;
}

// Chaos may take the reference's trajectory elsewhere before it blows up, so it takes the last step from the stepper's
// own state.
bool is_last_step_true(const Scenario& scenario, const BlowUp& blow_up) {
  Arrays state = state_of(blow_up.calls);
  if (!state.contains("qpos") || !state.contains("qvel")) return false;
  state.merge(scenario.initial_state(blow_up.world));
  ReferenceRun run(scenario, blow_up.world, state, false);
  return blows_up(run, scenario, blow_up.world, blow_up.step) || has_true_solve_out_of_range(blow_up);
}

std::string advice_for(const Scenario& scenario) {
  if (!scenario.start.contains("ctrl") || scenario.control_scale == 0)
    return "give the model a shorter timestep or more damping";
  return fmt::format("if the random controls are too strong for it, lower --control-scale from {}",
                     scenario.control_scale);
}

}  // namespace

bool is_exploding(const std::vector<StageCall>& calls) {
  constexpr double wild_speed = 1e4;
  return std::ranges::any_of(calls, [](const StageCall& call) {
    const auto qvel = call.in.find("qvel");
    for (std::size_t i = 0; qvel != call.in.end() && i < qvel->second.size(); ++i) {
      if (std::abs(qvel->second.get(i)) > wild_speed) return true;
    }
    return false;
  });
}

std::optional<std::string> find_instability(const StepperChoice& choice, const BlowUp& blow_up,
                                            const std::function<bool()>& stop) {
  const Scenario& scenario = choice.scenario;
  if (!scenario.is_covered()) {
    return fmt::format("world {} blows up in step {}, and the reference cannot take this model's step to say why",
                       blow_up.world, blow_up.step);
  }
  if (const auto step = step_of_reference(scenario, blow_up, stop)) {
    return fmt::format("the model is unstable: under the float64 reference too, world {} blows up in step {}; {}",
                       blow_up.world, *step, advice_for(scenario));
  }
  if (blow_up.overflowed || !is_last_step_true(scenario, blow_up)) return std::nullopt;
  // A fault that has led up to the last state fails a judge.
  const Verdict worst = blow_up.worst_so_far ? *blow_up.worst_so_far : worst_when_run_again(choice, blow_up, stop);
  if (worst == Verdict::fail) return std::nullopt;
  if (worst == Verdict::beyond_float32) {
    return fmt::format(
        "the model is beyond float32: no step of world {} fails, but some cannot be judged, and in step {} the float64 "
        "reference blows up the state that they leave",
        blow_up.world, blow_up.step);
  }
  return fmt::format(
      "the model is unstable: every step of world {} is right until step {}, in which the float64 reference blows it "
      "up too; {}",
      blow_up.world, blow_up.step, advice_for(scenario));
}

}  // namespace truestep
