#include "harness/rollout/instability.hpp"

#include "harness/rollout/envelope.hpp"
#include "harness/rollout/shadow.hpp"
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

// A solve that is beyond float32 may pump in energy unseen, so it does not count as right.
bool is_right(const ShadowedStep& step) {
  return std::ranges::none_of(step.findings, [&](const auto& of_stage) {
    const Verdict verdict = step.verdict_of(of_stage.first);
    return verdict == Verdict::fail || verdict == Verdict::beyond_float32;
  });
}

// The world is run again by itself, and every step before the last is judged.
bool is_right_when_run_again(const StepperChoice& choice, const BlowUp& blow_up, const std::function<bool()>& stop) {
  const std::unique_ptr<Stepper> stepper = choice.start({blow_up.world, 1}, Probes{});
  std::vector<ShadowedStep> waiting;
  const int evaluations = choice.scenario.evaluations();
  const std::int64_t before = blow_up.step * evaluations + blow_up.evaluation;
  for (std::int64_t done = 0; done < before; ++done) {
    stepper->evaluate();
    waiting.push_back({done / evaluations, blow_up.world, false, true, stepper->calls(0)});
    if (waiting.size() < steps_judged_together && done + 1 < before) continue;
    judge_steps(*stepper, waiting);
    if (stop() || !std::ranges::all_of(waiting, is_right)) return false;
    waiting.clear();
  }
  stepper->evaluate();
  // The world alone must be the one of the batch.
  return stepper->watch().front().hash == blow_up.hash;
}

// Chaos may take the reference's trajectory elsewhere before it blows up. So the reference judges every step of the
// stepper's, and then takes the last step itself. A fault that led up to that state fails a judge.
bool is_right_until_the_end(const StepperChoice& choice, const BlowUp& blow_up, const std::function<bool()>& stop) {
  if (!(blow_up.right_so_far ? *blow_up.right_so_far : is_right_when_run_again(choice, blow_up, stop))) return false;
  Arrays state = state_of(blow_up.calls);
  if (!state.contains("qpos") || !state.contains("qvel")) return false;
  state.merge(choice.scenario.initial_state(blow_up.world));
  ReferenceRun run(choice.scenario, blow_up.world, state, false);
  return blows_up(run, choice.scenario, blow_up.world, blow_up.step);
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
  if (blow_up.overflowed || !is_right_until_the_end(choice, blow_up, stop)) return std::nullopt;
  return fmt::format(
      "the model is unstable: every step of world {} is right until step {}, in which the float64 reference blows it "
      "up too; {}",
      blow_up.world, blow_up.step, advice_for(scenario));
}

}  // namespace truestep
