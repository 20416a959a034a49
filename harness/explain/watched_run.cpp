#include "harness/explain/watched_run.hpp"

#include <deque>

#include "harness/explain/causes.hpp"
#include "harness/explain/failures.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/results/scorecard.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The verdicts on a step come some dozens of steps after it.
constexpr int least_kept_steps = 256, most_kept_world_steps = 1 << 15;
// From this share of a world's solves on, their conditioning is looked into even if nothing comes of it.
constexpr double untrusted_share = 0.1;
// A deep contact is a cause once it throws a body at this share of the limit.
constexpr double thrown_share = 0.1;

Recording empty_recording(const Scenario& scenario, std::int64_t world, double speed_limit) {
  Recording recording{.scenario = scenario, .world = world, .speed_limit = speed_limit};
  recording.scenario.model = scenario.model_of(world);
  recording.scenario.world_models.clear();
  return recording;
}

Arrays with_controls(Arrays state, const Scenario& scenario, std::int64_t world, std::int64_t step) {
  if (!state.contains("ctrl")) return state;
  const Array& controls = state["ctrl"] = state.at("ctrl").clone();
  scenario.write_controls(world, step, controls.values<float>());
  return state;
}

// A rollout judges only some steps of our kernels.
bool is_sampled(const StepperChoice& choice, const RolloutPlan& plan) {
  return choice.kernels && (plan.worlds.count > 8 || plan.steps * plan.worlds.count > plan.shadowed);
}

class RunWatcher {
 public:
  RunWatcher(const StepperChoice& choice, RolloutPlan plan, double speed_limit)
      : choice_(choice), scenario_(choice.scenario), plan_(std::move(plan)) {
    for (std::int64_t world = plan_.worlds.first; world < plan_.worlds.first + plan_.worlds.count; ++world) {
      World& own =
          worlds_.emplace_back(World{empty_recording(scenario_, world, speed_limit), scenario_.initial_state(world)});
      own.recording.engine = choice.name;
      own.recording.description = choice.engine ? choice.device.description() : "The pipeline " + choice.name;
      if (!is_sampled(choice, plan_)) own.recording.usual_verdict = Verdict::pass;
      own.stop = std::max(1.0, 4 * own.recording.speed(own.state.at("qvel")));
    }
    plan_.with_envelope = false;
    plan_.on_departure = [this](const ShadowedStep& step) { note(step); };
    plan_.after_step = [this](const Stepper& stepper, std::span<const Watched> watched) {
      return keep_step(stepper, watched);
    };
  }

  ExplainedRun run(Detail detail) {
    ExplainedRun run;
    try {
      run.report = roll_out(choice_, plan_);
      for (const Outcome& outcome : run.report->outcomes) note_other_failures(outcome);
    } catch (const InputError&) {
      // An engine shows no step in which a buffer was full.
      if (!choice_.engine || !find_overflow()) throw;
    }
    if (thrown_) return {thrown_, explain(*thrown_, detail), run.report};
    if (std::ranges::count(worlds_, never, &World::trouble) == std::ssize(worlds_) && !find_untrusted_world())
      return run;
    World& own = *std::ranges::min_element(worlds_, {}, &World::trouble);
    run.recording = recording_of(own, own.has_ended ? own.steps_done : own.trouble + 1);
    run.explanation = explain(*run.recording, detail);
    return run;
  }

 private:
  static constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();

  struct World {
    Recording recording;
    Arrays state;  // of the next step, without its controls
    std::deque<RecordedStep> steps{};
    std::int64_t steps_done = 0, trouble = never, untrusted = 0, last_untrusted = 0;
    double stop = 1;
    bool has_ended = false, was_thrown = false;
  };

  static Recording recording_of(const World& world, std::int64_t end) {
    Recording recording = world.recording;
    recording.first_step = world.steps_done - std::ssize(world.steps);
    const std::int64_t count = std::clamp<std::int64_t>(end - recording.first_step, 1, std::ssize(world.steps));
    recording.steps.assign(world.steps.begin(), world.steps.begin() + count);
    for (StageFailure& failure : recording.failures)
      failure.step = std::min(failure.step, recording.first_step + count - 1);
    return recording;
  }

  void add_step(World& world, Arrays left) const {
    const std::int64_t step = world.steps_done++;
    world.steps.push_back(
        {with_controls(world.state, scenario_, world.recording.world, step), std::move(left), step == 0});
    if (std::ssize(world.steps) > std::max(least_kept_steps, most_kept_world_steps / plan_.worlds.count))
      world.steps.pop_front();
  }

  void read_step(const Stepper& stepper, int number, World& world) const {
    Arrays left;
    for (const step::State& row : step::state) {
      if (row.carried_from == nullptr || (row.traits & step::of_rk4) != 0 || !world.state.contains(row.name)) continue;
      if (const Array values = stepper.read(row.carried_from, number); values.size() > 0)
        left[row.carried_from] = values.converted(world.state.at(row.name).type());
    }
    if (!left.contains("qvel_next")) throw InputError("{} does not show the next state", choice_.name);
    add_step(world, left);
    for (const step::State& row : step::state) {
      if (row.carried_from != nullptr && left.contains(row.carried_from))
        world.state[row.name] = left.at(row.carried_from);
    }
  }

  // Returns whether the run should end.
  bool keep_step(const Stepper& stepper, std::span<const Watched> watched) {
    for (int number = 0; number < plan_.worlds.count; ++number) {
      World& world = worlds_[number];
      read_step(stepper, number, world);
      const std::int32_t events = watched[number].events;
      if ((events & watch::contacts_full) != 0) {
        world.recording.overflow = overflow_of("nconmax", stepper.read("ncon", number).get(0));
      } else if ((events & watch::rows_full) != 0) {
        world.recording.overflow = overflow_of("njmax", stepper.read("rows_wanted", number).get(0));
      }
      world.has_ended = world.recording.overflow || (events & watch::not_finite) != 0 ||
                        world.recording.speed(world.state.at("qvel")) >= world.stop;
      if (world.has_ended && is_only_fast(world)) {
        world.recording.speed_limit *= 4;
        world.has_ended = false;
      }
      if (!world.has_ended) {
        if (!world.was_thrown && !thrown_) look_for_throw(world);
        continue;
      }
      world.trouble = std::min(world.trouble, world.steps_done - 1);
      world.recording.shown[world.steps_done - 1] = stepper.calls(number);
    }
    return thrown_ || std::ranges::any_of(worlds_, &World::has_ended);
  }

  [[nodiscard]] Overflow overflow_of(const char* buffer, double wanted) const {
    return {buffer, scenario_.setting(buffer), static_cast<std::int64_t>(wanted)};
  }

  static bool is_only_fast(const World& world) {
    const Recording recording = recording_of(world, world.steps_done);
    if (recording.overflow || !recording.failures.empty() || recording.steps.size() < 2) return false;
    const int last = static_cast<int>(recording.steps.size());
    if (!(recording.speed_at(last) < 1.5 * recording.speed_at(last - 1))) return false;
    const Explanation found = explain(recording, Detail::brief);
    return found.cause == Trouble::none && found.gap.empty();
  }

  void look_for_throw(World& world) {
    const Array& qvel = world.state.at("qvel");
    const Array& before = world.steps[std::max<std::size_t>(world.steps.size(), 8) - 8].state.at("qvel");
    for (int dof = 0; dof < qvel.extent(0) && !world.was_thrown; ++dof) {
      const double limit = world.recording.limit_of(dof);
      world.was_thrown = limit < world.recording.speed_limit &&
                         std::abs(qvel.get(dof)) - std::abs(before.get(dof)) > thrown_share * limit;
    }
    if (!world.was_thrown || !scenario_.is_covered()) return;
    Recording recording = recording_of(world, world.steps_done);
    recording.speed_limit *= thrown_share;
    if (explain(recording, Detail::brief).cause == Trouble::deep_contact) thrown_ = recording;
  }

  void note(const ShadowedStep& step) {
    World& world = worlds_[step.world - plan_.worlds.first];
    if (step.verdict_of("solve") == Verdict::beyond_float32 && step.sampled) {
      ++world.untrusted;
      world.last_untrusted = step.step;
    }
    Verdict& verdict = world.recording.verdicts[step.step];
    verdict = std::max(verdict, verdict_on_stages(step));
    constexpr std::size_t most_kept_failures = 128;
    if (world.recording.failures.size() >= most_kept_failures) return;
    note_failures(step, scenario_, world.recording.failures);
    if (world.recording.failures.empty()) return;
    world.trouble = std::min(world.trouble, world.recording.failures.front().step);
    world.recording.shown.try_emplace(world.recording.failures.front().step, step.calls);
  }

  // Those of the run as a whole, such as `continuity`, `tail` or a crash.
  void note_other_failures(const Outcome& outcome) {
    for (const Result& result : outcome.results) {
      const bool is_event = stage_of(outcome.variant) == "step" && step::has_word("finite capacity", result.check);
      World& world = worlds_[result.world.value_or(plan_.worlds.first) - plan_.worlds.first];
      if (result.verdict != Verdict::fail || is_event || !world.recording.failures.empty()) continue;
      if (world.steps.empty()) add_step(world, {});
      const std::int64_t step = std::min(result.step.value_or(never), world.steps_done - 1);
      world.recording.failures.push_back(
          {step, stage_of(outcome.variant), {result.check, Verdict::fail, {}, 0, result.reason}});
      world.trouble = std::min(world.trouble, step);
    }
  }

  bool find_overflow() {
    for (World& world : worlds_) {
      if (world.has_ended || !scenario_.is_covered()) return false;
      ReferenceRun run(scenario_, world.recording.world, world.state, false);
      run.step(scenario_.controls(world.recording.world, world.steps_done));
      for (const auto& [buffer, count] : {std::pair("njmax", "nefc"), std::pair("nconmax", "ncon")}) {
        if (run.data.integers[count][0] > scenario_.setting(buffer))
          world.recording.overflow = overflow_of(buffer, run.data.integers[count][0]);
      }
      if (!world.recording.overflow) continue;
      add_step(world, {});
      world.trouble = world.steps_done - 1;
      return true;
    }
    return false;
  }

  bool find_untrusted_world() {
    World& world = *std::ranges::max_element(worlds_, {}, &World::untrusted);
    const std::int64_t sampled =
        std::min<std::int64_t>(world.steps_done, plan_.shadowed / std::min(plan_.worlds.count, 8));
    const auto judged = static_cast<double>(choice_.kernels ? sampled : world.steps_done) * scenario_.evaluations();
    if (world.untrusted == 0 || static_cast<double>(world.untrusted) < untrusted_share * judged) return false;
    world.trouble = world.last_untrusted;
    return true;
  }

  const StepperChoice& choice_;
  const Scenario& scenario_;
  RolloutPlan plan_;
  std::deque<World> worlds_;
  std::optional<Recording> thrown_;
};

// The most that any world wants of a buffer, when the run has room for all. It ends early if a world blows up.
std::int64_t most_wanted(Scenario scenario, RolloutPlan plan, const Overflow& full) {
  const bool of_rows = full.buffer == "njmax";
  std::int64_t most = full.wanted;
  bool is_full = true;
  plan.hash_only = true;
  plan.after_step = [&](const Stepper& stepper, std::span<const Watched> watched) {
    for (int world = 0; world < plan.worlds.count; ++world) {
      is_full = is_full || (watched[world].events & (watch::contacts_full | watch::rows_full)) != 0;
      most = std::max(most, static_cast<std::int64_t>(stepper.read(of_rows ? "nefc" : "ncon", world).get(0)));
    }
    return false;
  };
  for (double room = 4.0 * static_cast<double>(full.wanted) + 256;
       std::exchange(is_full, false) && room < 4 * limit::rows; room *= 4) {
    for (const auto& [buffer, largest] : {std::pair("njmax", limit::rows), std::pair("nconmax", limit::contacts)})
      scenario.choose_capacity(buffer, std::min<double>(room, largest));
    roll_out(StepperChoice(plan.pipeline, scenario, plan.device, plan.fault), plan);
  }
  return most;
}

}  // namespace

ExplainedRun explain_run(Scenario scenario, const RolloutPlan& plan, double speed_limit, Detail detail) {
  if (!scenario.model.empty()) {
    // No stepper takes a start that is not finite.
    Recording start = empty_recording(scenario, plan.worlds.first, speed_limit);
    start.steps = {{with_controls(scenario.initial_state(start.world), scenario, start.world, 0), {}, true}};
    start.engine = plan.pipeline;
    if (find_unfit_value(start)) return {start, explain(start, detail)};
  }
  const Arrays chosen = scenario.chosen_capacities;
  for (;;) {
    const StepperChoice choice(plan.pipeline, scenario, plan.device, plan.fault);
    if (choice.recorded_steps) throw InputError("a dump is no pipeline to explain; `rollout` judges it");
    ExplainedRun run = RunWatcher(choice, plan, speed_limit).run(detail);
    const std::optional<Overflow> full = run.explanation.overflow;
    const std::int64_t most = full && full->buffer == "njmax" ? limit::rows : limit::contacts;
    if (full && !chosen.contains(full->buffer) && full->capacity < most) {
      scenario.choose_capacity(full->buffer, static_cast<double>(std::min(2 * full->wanted, most)));
      continue;
    }
    if (full && detail == Detail::full) {
      run.explanation.overflow->wanted = most_wanted(scenario, plan, *full);
      run.explanation.sentences.back() =
          fmt::format("For the whole run, {} must be at least {}.", full->buffer, run.explanation.overflow->wanted);
    }
    // The fault may have begun before the step that has shown it.
    if (run.explanation.cause != Trouble::fault || !is_sampled(choice, plan)) return run;
    RolloutPlan alone = plan;
    alone.worlds = {run.recording->world, 1};
    alone.steps = alone.shadowed = run.recording->first_step + std::ssize(run.recording->steps);
    ExplainedRun again = RunWatcher(choice, alone, speed_limit).run(detail);
    // One that needs its batch does not show alone.
    return again.explanation.cause == Trouble::fault || (again.recording && !run.explanation.failure) ? again : run;
  }
}

}  // namespace truestep
