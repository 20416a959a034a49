#include "harness/bisect/lockstep.hpp"

namespace truestep {

Lockstep::Lockstep(const StepperChoice& good, const StepperChoice& bad, WorldRange worlds)
    : good_side(good),
      bad_side(bad),
      bad(bad.scenario, *bad.kernels, worlds, Probes{.screen = true, .dense_rows = true}),
      good(good.scenario, *good.kernels, this->bad) {}

void Lockstep::shuffle(std::uint64_t seed) const {
  bad.device().runtime().set_schedule(bad.device().stream(), TRUESTEP_DESCENDING + seed);
}

void Lockstep::evaluate() {
  bad.checkpoint();
  // An honest kernel does not mind, and a race can hide in any one order.
  shuffle(evaluations_++);
  bad.evaluate();
  good.evaluate();
  watched = bad.watch();
  scores_ = good.read_all("scores");
}

bool Lockstep::differs(int world, std::size_t segment) const {
  const std::span<const float> own = scores(world);
  for (std::size_t slot = 0; slot < own.size(); ++slot) {
    if (compared()[slot].segment == segment && own[slot] != 0) return true;
  }
  return false;
}

std::vector<std::vector<Finding>> Lockstep::judge(const KernelStepper& stepper, std::size_t segment,
                                                  const std::vector<int>& worlds) const {
  const Link& link = stepper.wiring().link_of(segment);
  std::vector<ShadowedStep> steps;
  steps.reserve(worlds.size());
  for (const int world : worlds)
    steps.push_back({last_step(), world, false, false, {call_of(link, stepper.snapshot(world, &link))}});
  judge_stage(shown_stage(link), stepper.runner(link), steps);
  std::vector<std::vector<Finding>> findings;
  findings.reserve(steps.size());
  for (ShadowedStep& step : steps) findings.push_back(std::move(step.findings[link.stage->name()]));
  return findings;
}

}  // namespace truestep
