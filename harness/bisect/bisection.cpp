#include "harness/bisect/bisection.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "harness/bisect/engines.hpp"
#include "harness/bisect/steppers.hpp"
#include "harness/core/text.hpp"
#include "harness/rollout/trace.hpp"

namespace truestep {
namespace {

// Chaos flips a branch within this many steps, if it ever does.
constexpr std::int64_t most_followed_steps = 1000;

std::optional<Trace> trace_named(const std::string& side) {
  const std::string prefix = "trace:";
  return side.starts_with(prefix) ? std::optional(Trace(fs::path(side.substr(prefix.size())))) : std::nullopt;
}

// A trace holds no values. So its pipeline is run here, and stands in for it as far as it has the trace's bits. That of
// any other stepper has only the reference to stand in, which then takes no step.
StepperChoice side_for(const std::string& text, const std::optional<Trace>& trace, const Scenario& scenario,
                       const BisectPlan& plan, const std::string& fault) {
  if (!trace) return {text, scenario, plan.device, fault, plan.dump_options};
  if (!fault.empty()) throw InputError("--fault is for the bad side, and no fault can be planted in a trace");
  DeviceChoice device = plan.device;
  device.profile = trace->provenance.at("profile");
  return {trace->is_of_kernels() ? trace->provenance.at("pipeline") : "reference", scenario, device};
}

class Bisector {
 public:
  Bisector(Scenario scenario, const BisectPlan& plan)
      : plan_(plan),
        good_trace_(trace_named(plan.good)),
        bad_trace_(trace_named(plan.bad)),
        trace_(bad_trace_ ? bad_trace_ : good_trace_),
        scenario_(seeded(std::move(scenario))),
        good_(side_for(plan.good, good_trace_, scenario_, plan, "")),
        bad_(side_for(plan.bad, bad_trace_, scenario_, plan, plan.fault)),
        found_{bad_.device, scenario_.name, plan.good, plan.bad} {
    const StepperChoice& recorded = good_.recorded_steps && !bad_.recorded_steps ? good_ : bad_;
    WorldRange usual = trace_ ? trace_->worlds() : recorded.usual_worlds();
    if (!trace_ && !recorded.recorded_steps) usual.count = std::min(usual.count, good_.usual_worlds().count);
    found_.worlds = {plan.first_world.value_or(usual.first), plan.worlds.value_or(usual.count)};
    const auto [skipped, count] = plan.shard.range(found_.worlds.count);
    if (count == 0) throw InputError("{} worlds cannot be split into {} shards", found_.worlds.count, plan.shard.count);
    found_.worlds = {found_.worlds.first + skipped, static_cast<int>(count)};
    found_.planned_steps = plan.steps.value_or(trace_ ? trace_->steps() : recorded.recorded_steps.value_or(1000));
    if (trace_ && !(good_trace_ && bad_trace_) && !are_kernels())
      throw InputError(
          "a trace can be bisected against our kernels only if it is of theirs, and else against another trace");
    if (good_trace_) require_fitting(*good_trace_, good_, plan.good);
    if (bad_trace_) require_fitting(*bad_trace_, bad_, plan.bad);
  }

  Bisection run() {
    const auto started = std::chrono::steady_clock::now();
    if (are_kernels()) {
      bisect_kernels();
    } else if (trace_) {
      compare_hashes(false);
    } else if (good_.engine || bad_.engine) {
      bisect_engines(good_, bad_, plan_.interrupted, found_);
    } else {
      bisect_steppers(good_, bad_, plan_.interrupted, found_);
    }
    found_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    return found_;
  }

 private:
  [[nodiscard]] bool are_kernels() const { return good_.kernels && bad_.kernels; }

  void bisect_kernels() {
    const bool good_is_here = !good_trace_ || !good_trace_->first_difference(record(good_));
    const bool bad_is_here = !bad_trace_ || !bad_trace_->first_difference(record(bad_));
    if (!good_is_here || !bad_is_here) return compare_hashes(bad_is_here);
    search(true);
    follow_branches();
  }

  [[nodiscard]] std::string variant_of(bool of_bad, const std::string& stage) const {
    const std::optional<Trace>& trace = of_bad ? bad_trace_ : good_trace_;
    const StepperChoice& side = of_bad ? bad_ : good_;
    return side.kernels ? side.variant_of(stage) : trace->variant_of(stage);
  }

  [[nodiscard]] Scenario seeded(Scenario scenario) const {
    scenario.seed = plan_.seed.value_or(trace_ ? std::atoll(trace_->provenance.at("seed").c_str()) : 0);
    return scenario;
  }

  void require_fitting(const Trace& trace, const StepperChoice& side, const std::string& name) const {
    // An engine runs its own version of the model, so two of its traces need only be of one scenario.
    if (!are_kernels()) return trace.require_same_run(*trace_, found_.planned_steps, name);
    trace.require_covers(side.scenario, found_.worlds, found_.planned_steps, name);
    if (trace.worlds().count != found_.worlds.count)
      throw InputError("{} has {} worlds, and a bisect takes all of them", name, trace.worlds().count);
  }

  [[nodiscard]] Trace record(const StepperChoice& side) const {
    Trace trace(side, found_.worlds, trace_->planned_steps());
    const std::unique_ptr<Stepper> stepper = side.start(found_.worlds, {.stage_hashes = true});
    while (trace.steps() < found_.planned_steps && !(plan_.interrupted && plan_.interrupted())) {
      stepper->step();
      trace.record(*stepper);
    }
    return trace;
  }

  void search(bool with_claims) {
    SearchPlan plan{found_.worlds, found_.planned_steps, plan_.budget, 0, with_claims, plan_.interrupted};
    Search& search = found_.search = search_for_divergence(good_, bad_, plan);
    if (!search.note.empty()) found_.notes.push_back(search.note);
    if (!search.may_be_earlier) return;
    // The world alone is cheap, so each of its last steps can be judged.
    plan.worlds = {search.violation->world, 1};
    plan.steps = search.violation->step;
    plan.first_step = std::max<std::int64_t>(plan.steps - plan_.budget, 0);
    plan.budget = scenario_.evaluations() * plan.steps * (plan.steps + 1);
    if (plan.steps == 0) return;
    const Search alone = search_for_divergence(good_, bad_, plan);
    search.judged += alone.judged;
    if (alone.violation) search.violation = alone.violation;
  }

  void follow_branches() {
    const auto& [first_bit, violation] = std::tie(found_.search.first_bit, found_.search.violation);
    if (!plan_.with_flips || !first_bit || first_bit->cause != Cause::rounding) return;
    const std::int64_t end = violation ? violation->step : found_.search.steps;
    found_.flips = find_flips(good_, bad_, first_bit->world, first_bit->step,
                              std::min(end, first_bit->step + most_followed_steps));
  }

  void compare_hashes(bool bad_is_here) {
    const Trace of_bad = bad_trace_ ? *bad_trace_ : record(bad_);
    const auto parting = (good_trace_ ? *good_trace_ : record(good_)).first_difference(of_bad);
    found_.search.steps = found_.planned_steps;
    if (!parting || parting->step >= found_.planned_steps) return;
    found_.notes.emplace_back(
        are_kernels() ? "this build does not give the bits of the trace, so there are no values to show for them"
                      : "a trace holds only hashes, so there are no values to show");
    if (!parting->exact)
      found_.notes.emplace_back("the trace lacks some steps, so this is where the difference first shows in it");
    if (bad_is_here) search(false);
    const std::string variant = variant_of(true, parting->stage);
    found_.search.first_bit = {parting->step,
                               parting->world,
                               parting->stage,
                               Cause::rounding,
                               false,
                               {variant},
                               variant_of(false, parting->stage),
                               variant};
    found_.search.differing_stages.insert(parting->stage);
    if (!bad_is_here) take_recorded_failure();
    const auto& violation = found_.search.violation;
    if (violation && violation->step == parting->step && violation->stage == parting->stage)
      found_.search.first_bit = violation;
  }

  void take_recorded_failure() {
    const auto& provenance = bad_trace_->provenance;
    found_.unjudged = !provenance.contains("judged") || provenance.at("judged") != "yes";
    if (!provenance.contains("failure")) {
      found_.notes.emplace_back(
          found_.unjudged ? "the trace was only hashed, so nothing shows that the difference is inside the bounds"
                          : "the run that made the trace passed its own checks");
      return;
    }
    const Json failure = Json::parse(provenance.at("failure"));
    const std::string variant = failure.at("variant");
    if (failure.at("step") >= found_.planned_steps) return;
    found_.search.violation = {failure.at("step"),
                               failure.at("world"),
                               stage_of(variant),
                               Cause::fault,
                               true,
                               {variant},
                               variant_of(false, stage_of(variant)),
                               variant,
                               failure.at("check"),
                               "as the trace records: " + failure.at("reason").get<std::string>()};
  }

  const BisectPlan& plan_;
  const std::optional<Trace> good_trace_, bad_trace_;
  const std::optional<Trace>& trace_;
  const Scenario scenario_;
  const StepperChoice good_, bad_;
  Bisection found_;
};

}  // namespace

Bisection bisect(Scenario scenario, const BisectPlan& plan) { return Bisector(std::move(scenario), plan).run(); }

}  // namespace truestep
