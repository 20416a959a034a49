#include "harness/rollout/instability.hpp"

#include "harness/rollout/envelope.hpp"
#include "harness/rollout/reference_run.hpp"
#include "harness/rollout/shadow.hpp"
#include "harness/stages/stage_data.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

constexpr std::size_t steps_judged_together = 64;

// Takes one step, and says whether it has left the range that the device watches.
bool blows_up(ReferenceRun& run, const Scenario& scenario, std::int64_t world, std::int64_t step) {
  run.step(scenario.controls(world, step));
  const auto is_in_range = [](double value) { return std::abs(value) <= watch::largest_value; };
  return std::ranges::any_of(std::array{"qpos", "qvel", "qacc"}, [&](const char* name) {
    return !std::ranges::all_of(run.sheet.reals[name], is_in_range);
  });
}

// The step in which the reference's own trajectory blows up, if that is no later than the kernels' did.
std::optional<std::int64_t> step_of_reference(const Scenario& scenario, const BlowUp& blow_up,
                                              const std::function<bool()>& stop) {
  ReferenceRun run(scenario, scenario.initial_state(blow_up.world), false);
  for (std::int64_t step = 0; step <= std::min<std::int64_t>(blow_up.step, Envelope::most_steps) && !stop(); ++step) {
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

// Chaos may take the reference's trajectory elsewhere before it blows up. So the kernels' is run again, and the
// reference judges every step of it, and then takes the last step itself. A fault that led up to that state fails a
// judge.
bool is_right_until_the_end(const Scenario& scenario, const Pipeline& pipeline, const BlowUp& blow_up,
                            const std::function<bool()>& stop) {
  Engine engine(scenario, pipeline, {blow_up.world, 1}, Probes{});
  std::vector<ShadowedStep> waiting;
  for (std::int64_t step = 0; step < blow_up.step; ++step) {
    engine.step();
    waiting.push_back({step, blow_up.world, false, true, engine.snapshot(0)});
    if (waiting.size() < steps_judged_together && step + 1 < blow_up.step) continue;
    judge_steps(engine, pipeline.fault, waiting);
    if (stop() || !std::ranges::all_of(waiting, is_right)) return false;
    waiting.clear();
  }
  engine.step();
  // The world alone must be the one of the batch.
  if (engine.watch().front().hash != blow_up.hash) return false;
  Arrays state = pick(engine.snapshot(0), {"qpos", "qvel", "tree_asleep", "mocap_pos", "mocap_quat"});
  state["qacc"] = engine.read("qacc_warmstart", 0);
  ReferenceRun run(scenario, state, false);
  return blows_up(run, scenario, blow_up.world, blow_up.step);
}

std::string advice_for(const Scenario& scenario) {
  if (!scenario.start.contains("ctrl") || scenario.control_scale == 0)
    return "give the model a shorter timestep or more damping";
  return fmt::format("if the random controls are too strong for it, lower --control-scale from {}",
                     scenario.control_scale);
}

}  // namespace

std::optional<std::string> find_instability(const Scenario& scenario, const Pipeline& pipeline, const BlowUp& blow_up,
                                            const std::function<bool()>& stop) {
  if (const auto step = step_of_reference(scenario, blow_up, stop)) {
    return fmt::format("the model is unstable: under the float64 reference too, world {} blows up in step {}; {}",
                       blow_up.world, *step, advice_for(scenario));
  }
  if (!is_right_until_the_end(scenario, pipeline, blow_up, stop)) return std::nullopt;
  return fmt::format(
      "the model is unstable: every step of world {} is right until step {}, in which the float64 reference blows it "
      "up "
      "too; {}",
      blow_up.world, blow_up.step, advice_for(scenario));
}

}  // namespace truestep
