#include "harness/bisect/steppers.hpp"

#include "harness/bisect/dumps.hpp"
#include "harness/bisect/step_loop.hpp"
#include "harness/check/judging.hpp"
#include "harness/results/tail.hpp"

namespace truestep {
namespace {

using WorldCalls = std::vector<std::vector<StageCall>>;

WorldCalls calls_of_all_worlds(const Stepper& stepper) {
  WorldCalls calls(stepper.worlds().count);
  for (int world = 0; world < stepper.worlds().count; ++world) calls[world] = stepper.calls(world);
  return calls;
}

// It is empty if the stepper does not show the stage.
std::optional<StageData> batch_of(const WorldCalls& calls, const Stage& stage) {
  std::vector<const StageCall*> of_stage;
  for (const std::vector<StageCall>& of_world : calls) of_stage.push_back(find_call(of_world, stage));
  return of_stage.front() != nullptr ? std::optional(stack_calls(of_stage)) : std::nullopt;
}

// For inputs that no script has prepared. A variant gets them with options that it takes, on an instance of their own.
StageRunner runner_for_any_call(const Stepper& stepper, const Stage& stage) {
  const std::vector<ShownStage> shown = stepper.stages();
  const auto own = std::ranges::find(shown, &stage, &ShownStage::stage);
  if (own == shown.end() || !own->abilities) return stepper.runner(stage);
  return [&stepper, &stage, abilities = *own->abilities](const Arrays& in) {
    return stepper.runner(stage)(stage.single_call(in, abilities));
  };
}

// The good side may find more contacts or rows than the bad side has shown.
Arrays with_room(Arrays in, const Scenario& scenario) {
  for (const step::Axis& axis : step::axes) {
    if (axis.capacity == nullptr || !in.contains(axis.capacity)) continue;
    const double room = std::max<double>(in.at(axis.capacity).get(0), scenario.setting(axis.capacity));
    in[axis.capacity] = filled(Type::int32, {sample_count(in)}, room);
  }
  return in;
}

class StepperSearch {
 public:
  StepperSearch(const StepperChoice& good, const StepperChoice& bad, Bisection& found)
      : good_choice_(good),
        bad_choice_(bad),
        good_(good.start(found.worlds, {})),
        bad_(bad.start(found.worlds, {})),
        worlds_(found.worlds),
        spare_stops_(tolerated_early_stops(found.planned_steps * bad.scenario.evaluations() * found.worlds.count)),
        found_(found) {}

  void take_step(std::int64_t step) {
    const Search& search = found_.search;
    for (int done = 0; done < bad_choice_.scenario.evaluations() && !search.violation && search.note.empty(); ++done)
      evaluate(step);
  }

 private:
  void evaluate(std::int64_t step) {
    bad_->evaluate();
    const WorldCalls bad_calls = calls_of_all_worlds(*bad_);
    WorldCalls good_calls;
    for (const ShownStage& shown : bad_->stages()) {
      const Stage& stage = *shown.stage;
      const StageData bad = *batch_of(bad_calls, stage);
      if (found_.search.violation || !are_inputs_finite(bad_calls, stage, step)) break;
      std::optional<StageData> good;
      if (const StageRunner run = runner_for_any_call(*good_, stage)) {
        good = {.in = bad.in, .out = run(with_room(complete_inputs(stage, bad, shown.options), good_choice_.scenario))};
      } else {
        if (good_calls.empty()) good_calls = step_good_side();
        good = batch_of(good_calls, stage);
      }
      if (good) {
        compare(shown, *good, bad, step);
      } else {
        const Finding missing{
            .check = "stage", .verdict = Verdict::skipped, .reason = "the good side does not show it"};
        found_.search.add_unjudged({missing}, stage.name(), step, worlds_.first);
      }
    }
    found_.worlds = worlds_;
  }

  // A side that cannot be given the other's inputs has to reach them by itself.
  WorldCalls step_good_side() {
    good_->evaluate();
    for (int world = 0; world < worlds_.count && !bad_->is_recorded(); ++world) {
      if (good_->follows_scenario(world)) continue;
      throw InputError(
          "the dump of the good side has another start or other controls than world {} of {}; give the "
          "--seed and --control-scale of its run, or make it the bad side",
          worlds_.first + world, good_choice_.scenario.name);
    }
    return calls_of_all_worlds(*good_);
  }

  bool are_inputs_finite(const WorldCalls& calls, const Stage& stage, std::int64_t step) {
    for (int world = 0; world < worlds_.count; ++world) {
      const StageCall& call = *find_call(calls[world], stage);
      if (!takes_non_finite(call)) continue;
      found_.search.note =
          fmt::format("world {} is not finite in step {}, though no stage is at fault, so the search ended there",
                      worlds_.first + world, step);
      return false;
    }
    return true;
  }

  void compare(const ShownStage& shown, const StageData& good, const StageData& bad, std::int64_t step) {
    const Stage& stage = *shown.stage;
    const auto as_dump = [&](const std::string& name, const StageData& data) {
      Array worlds(Type::float64, {worlds_.count});
      for (int world = 0; world < worlds_.count; ++world) worlds.set(world, static_cast<double>(worlds_.first + world));
      return Dump{name,
                  name,
                  {dump_of(stage, data.in, data.out)},
                  filled(Type::float64, {}, static_cast<double>(step)),
                  worlds};
    };
    const StageData judged = with_further_results(stage, bad, shown.options, runner_for_any_call(*bad_, stage));
    const auto kernel_of = [&](const StepperChoice& choice) {
      return choice.variant_of(stage.name()).substr(stage.name().size() + 1);
    };
    compare_stage(as_dump(kernel_of(good_choice_), good), as_dump(kernel_of(bad_choice_), judged), shown.options,
                  found_, spare_stops_);
  }

  const StepperChoice &good_choice_, &bad_choice_;
  std::unique_ptr<Stepper> good_, bad_;
  WorldRange worlds_;
  std::int64_t spare_stops_;
  Bisection& found_;
};

}  // namespace

void bisect_steppers(const StepperChoice& good, const StepperChoice& bad, const std::function<bool()>& interrupted,
                     Bisection& found) {
  search_each_step<StepperSearch>(good, bad, interrupted, found);
}

}  // namespace truestep
