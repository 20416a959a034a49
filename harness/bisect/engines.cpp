#include "harness/bisect/engines.hpp"

#include "harness/bisect/step_loop.hpp"
#include "harness/bisect/values.hpp"
#include "harness/results/tail.hpp"
#include "harness/rollout/continuity.hpp"
#include "harness/rollout/subjects.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/step/names.hpp"

namespace truestep {
namespace {

// The first value in use that the two calls do not share. The state differs first if some of it was lost between two
// steps.
std::optional<DifferingValue> first_difference(const StageCall& good, const StageCall& bad, const ModelNames& names) {
  for (const bool inputs : {true, false}) {
    const Arrays& of_good = inputs ? good.in : good.out;
    const Arrays& of_bad = inputs ? bad.in : bad.out;
    for (const Field& field : inputs ? bad.stage->inputs() : bad.stage->outputs()) {
      const bool of_state = std::ranges::count(step::state, std::string_view(field.name), &step::State::name) > 0;
      if ((inputs && !of_state) || !of_good.contains(field.name) || !of_bad.contains(field.name)) continue;
      const Array& values = of_bad.at(field.name);
      const auto index = pick_entry(of_good.at(field.name), values, false);
      if (!index || *index >= used_values(field.array, values, counts_of(bad))) continue;
      DifferingValue value = differing_value(field.name, of_good.at(field.name), values, *index);
      value.subject = names.of_entry(field, values, *index);
      return value;
    }
  }
  return std::nullopt;
}

bool fails_check(const ShadowedStep& step, const std::string& stage, const std::string& check) {
  const auto is_it = [&](const Finding& one) { return one.verdict == Verdict::fail && one.check == check; };
  return step.findings.contains(stage) && std::ranges::any_of(step.findings.at(stage), is_it);
}

class EngineSearch {
 public:
  EngineSearch(const StepperChoice& good, const StepperChoice& bad, Bisection& found)
      : good_choice_(good),
        bad_choice_(bad),
        good_(good.start(found.worlds, {})),
        bad_(bad.start(found.worlds, {})),
        continuity_(*bad_),
        good_continuity_(*good_),
        spare_stops_(tolerated_early_stops(found.planned_steps * found.worlds.count)),
        found_(found),
        search_(found.search) {}

  void take_step(std::int64_t step) {
    try {
      bad_->evaluate();
    } catch (const KernelError& error) {
      search_.first_bit = search_.violation = divergence_in({step, found_.worlds.first, false, true}, "step");
      search_.violation->blame({.check = "run", .verdict = Verdict::fail, .reason = error.what()});
      return;
    }
    std::vector<ShadowedStep> bad = steps_of(*bad_, step);
    if (!is_finite(bad)) return;
    if (has_parted_ && good_->is_engine() && good_->take_state(states_of(bad))) {
      has_parted_ = false;
      good_continuity_.forget_state();
    }
    good_->evaluate();
    const std::vector<ShadowedStep> good = steps_of(*good_, step);

    std::vector<ShadowedStep> differing;
    for (std::size_t world = 0; world < bad.size(); ++world) {
      if (note_differences(good[world], bad[world])) differing.push_back(std::move(bad[world]));
    }
    has_parted_ = has_parted_ || !differing.empty();
    search_.judged = search_.differing += std::ssize(differing);
    if (!differing.empty()) judge_steps(*bad_, differing);
    for (ShadowedStep& one : differing) look_for_violation(good[one.world - found_.worlds.first], one);
    if (!differing.empty() && bad_choice_.engine && bad_choice_.scenario.has_noslip()) {
      const Finding part{.check = "no-slip",
                         .verdict = Verdict::skipped,
                         .reason = "it is not judged in an engine, so what differs may be its fault"};
      search_.add_unjudged({part}, "noslip", step, differing.front().world);
    }
    if (bad_choice_.engine) check_continuity(step);
  }

 private:
  static std::vector<ShadowedStep> steps_of(const Stepper& stepper, std::int64_t step) {
    std::vector<ShadowedStep> steps;
    steps.reserve(stepper.worlds().count);
    for (int world = 0; world < stepper.worlds().count; ++world)
      steps.push_back({step, stepper.worlds().first + world, false, true, stepper.calls(world)});
    return steps;
  }

  static Arrays states_of(const std::vector<ShadowedStep>& steps) {
    std::vector<Arrays> states(steps.size());
    std::ranges::transform(steps, states.begin(), [](const ShadowedStep& step) { return state_of(step.calls); });
    return stack(states);
  }

  bool is_finite(const std::vector<ShadowedStep>& steps) {
    const auto broken =
        std::ranges::find_if(steps, [](const auto& step) { return takes_non_finite(step.calls.front()); });
    if (broken == steps.end()) return true;
    search_.note =
        fmt::format("world {} is not finite in step {}, and the good side does no better, so the search ended there",
                    broken->world, broken->step);
    return false;
  }

  [[nodiscard]] Divergence divergence_in(const ShadowedStep& bad, const std::string& stage) const {
    const std::string variant = bad_choice_.variant_of(stage);
    Divergence found{bad.step, bad.world, stage, Cause::rounding, false, {variant}, good_choice_.variant_of(stage),
                     variant};
    found.whole_step = as_dump(bad_choice_.scenario, bad);
    return found;
  }

  static std::optional<DifferingValue> difference_in(const StageCall& call, const ShadowedStep& good,
                                                     const ShadowedStep& bad, const Scenario& scenario) {
    const StageCall* other = find_call(good.calls, *call.stage);
    if (other == nullptr) return std::nullopt;
    const Arrays arrays = arrays_of_step(call, bad.calls);
    return first_difference(*other, call, ModelNames(scenario, arrays));
  }

  // Returns whether the world has to be judged.
  bool note_differences(const ShadowedStep& good, const ShadowedStep& bad) {
    bool differs = false;
    for (const StageCall& call : bad.calls) {
      const std::string stage = call.stage->name();
      const auto value = difference_in(call, good, bad, bad_choice_.scenario);
      differs = differs || value || find_call(good.calls, *call.stage) == nullptr;
      if (!value) continue;
      search_.differing_stages.insert(stage);
      if (bad_choice_.scenario.uncovered.contains(stage)) {
        const Finding part{
            .check = "stage", .verdict = Verdict::skipped, .reason = "it differs, and does not cover the model"};
        search_.add_unjudged({part}, stage, bad.step, bad.world);
      }
      if (search_.first_bit) continue;
      search_.first_bit = divergence_in(bad, stage);
      search_.first_bit->value = value;
    }
    return differs;
  }

  // A fault that the good side has too, from the same state, is not what parts them.
  void look_for_violation(const ShadowedStep& good, ShadowedStep& bad) {
    std::vector<ShadowedStep> judged_good;
    for (const StageCall& call : bad.calls) {
      const std::string stage = call.stage->name();
      if (search_.violation || !bad.findings.contains(stage)) continue;
      // What differs and is not judged may be a fault.
      for (Finding& finding : bad.findings.at(stage)) finding.uncovered = finding.uncovered && !finding.of_whole_stage;
      search_.add_unjudged(bad.findings.at(stage), stage, bad.step, bad.world);
      for (Finding finding : bad.findings.at(stage)) {
        if (search_.violation || finding.verdict != Verdict::fail || (finding.rare && --spare_stops_ >= 0)) continue;
        if (judged_good.empty()) judge_steps(*good_, judged_good = {good});
        if (fails_check(judged_good.front(), stage, finding.check)) {
          note_shared(finding.check, stage, bad);
          continue;
        }
        finding.reason += subject_of(finding.reason, bad_choice_.scenario, call, bad.calls);
        Divergence& violation = search_.violation.emplace(divergence_in(bad, stage));
        violation.blame(finding);
        violation.value = difference_in(call, good, bad, bad_choice_.scenario);
        if (!search_.first_bit) search_.first_bit = violation;
      }
    }
  }

  void note_shared(const std::string& check, const std::string& stage, const ShadowedStep& step) {
    if (shared_.insert(stage + check).second)
      found_.notes.push_back(
          fmt::format("both sides fail {} of {}, first in step {} of world {}, so that does not count", check, stage,
                      step.step, step.world));
  }

  void check_continuity(std::int64_t step) {
    continuity_.observe(step);
    if (good_choice_.engine) good_continuity_.observe(step);
    const Result& result = continuity_.result();
    if (search_.violation || !result.fails() || result.step != step || good_continuity_.result().fails()) return;
    const ShadowedStep broken{step, *result.world, false, true,
                              bad_->calls(static_cast<int>(*result.world - found_.worlds.first))};
    search_.violation = divergence_in(broken, "step");
    search_.violation->blame({.check = result.check, .verdict = Verdict::fail, .reason = result.reason});
    if (!search_.first_bit) search_.first_bit = search_.violation;
  }

  const StepperChoice &good_choice_, &bad_choice_;
  std::unique_ptr<Stepper> good_, bad_;
  ContinuityTest continuity_, good_continuity_;
  std::int64_t spare_stops_;
  Bisection& found_;
  Search& search_;
  std::set<std::string> shared_;
  bool has_parted_ = false;
};

}  // namespace

void bisect_engines(const StepperChoice& good, const StepperChoice& bad, const std::function<bool()>& interrupted,
                    Bisection& found) {
  for (const StepperChoice* side : {&good, &bad}) {
    if (side->scenario.evaluations() > 1)
      throw InputError("under RK4 an engine shows only whole steps, so it can be bisected only against an engine");
    if (side->engine)
      found.notes.push_back(
          fmt::format("the {} side is {}", side == &good ? "good" : "bad", side->device.description()));
  }
  search_each_step<EngineSearch>(good, bad, interrupted, found);
}

}  // namespace truestep
