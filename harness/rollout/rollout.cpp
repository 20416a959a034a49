#include "harness/rollout/rollout.hpp"

#include <bit>
#include <chrono>
#include <future>

#include "harness/core/parallel.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/device/instance.hpp"
#include "harness/rollout/continuity.hpp"
#include "harness/rollout/envelope.hpp"
#include "harness/rollout/instability.hpp"
#include "harness/rollout/score.hpp"
#include "harness/rollout/subjects.hpp"
#include "harness/rollout/trace.hpp"
#include "truestep/thresholds.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

constexpr int sampled_worlds = 8, longest_plain_stride = 10000;
// Steps wait for the reference until there are enough to keep the cores busy.
constexpr std::size_t most_waiting_steps = 64, most_waiting_bytes = std::size_t{64} << 20;

using Clock = std::chrono::steady_clock;

std::string hexadecimal(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

// Under RK4 a step has four calls of each stage, so a failure says which it is of.
void name_evaluation(ShadowedStep& step) {
  const auto call = std::ranges::find_if(step.calls, [](const StageCall& one) { return one.in.contains("rk_done"); });
  if (call == step.calls.end()) return;
  for (auto& [stage, findings] : step.findings) {
    for (Finding& finding : findings) {
      if (finding.verdict == Verdict::fail)
        finding.reason = fmt::format("in evaluation {} of 4, {}", call->in.at("rk_done").get(0) + 1, finding.reason);
    }
  }
}

class Rollout {
 public:
  Rollout(const StepperChoice& choice, const RolloutPlan& plan)
      : plan_(plan),
        choice_(choice),
        scenario_(choice.scenario),
        sample_(std::min(plan.worlds.count, sampled_worlds)),
        stride_(1 + (plan.steps * sample_ - 1) / plan.shadowed),
        score_(plan.steps * choice.scenario.evaluations() * std::max(plan.worlds.count, plan.worlds_of_all_shards)) {
    choice.require_steps(plan.steps);
    // Every device is looked for before any is opened.
    if (!plan.against.empty()) bits_.emplace(plan.against, choice.given_scenario, plan.device, plan.worlds, plan.steps);
    if (!plan.record.empty()) trace_.emplace(choice, plan.worlds, plan.steps);
  }

  RolloutReport run() {
    const auto started = Clock::now();
    try {
      stepper_ = choice_.start(plan_.worlds, Probes{!plan_.hash_only, trace_.has_value()});
      if (!plan_.hash_only && plan_.with_envelope && scenario_.is_covered())
        envelope_.emplace(find_envelope(), plan_.worlds.first, sample_);
      // The table wires our own kernels, so no array can go astray between them.
      if (!plan_.hash_only && !choice_.kernels) continuity_.emplace(*stepper_);
      Progress progress("rollout", plan_.steps);
      for (; done_ < plan_.steps && !must_stop(); ++done_) {
        take_step();
        progress.advance(scenario_.name);
      }
      judge_waiting();
      if (envelope_) envelope_->confirm(scenario_, plan_.interrupted);
    } catch (const KernelError& error) {
      collect_verdicts();
      events_.push_back({.check = "run",
                         .verdict = Verdict::fail,
                         .reason = fmt::format("a kernel failed: {}", error.what()),
                         .step = done_});
    } catch (const InputError& error) {
      // What has failed before may be the cause, and must not be lost.
      if (!stepper_ || !stepper_->is_engine()) throw;
      collect_verdicts();
      if (!score_.has_failure()) throw;
      refusal_ = error.what();
    }
    RolloutReport made = report(std::chrono::duration<double>(Clock::now() - started).count());
    if (trace_ && done_ > 0) save_trace(made);
    return made;
  }

 private:
  [[nodiscard]] bool is_interrupted() const { return plan_.interrupted && plan_.interrupted(); }
  [[nodiscard]] bool must_stop() const {
    return is_interrupted() || was_ended_ || !events_.empty() || instability_ ||
           (score_.has_failure() && !plan_.keep_going);
  }

  // With the first step that failed, since a trace holds no values to judge later.
  void save_trace(const RolloutReport& report) {
    Json failure;
    for (const Outcome& outcome : report.outcomes) {
      for (const Result& result : outcome.results) {
        if (result.verdict != Verdict::fail || !result.world || stage_of(outcome.variant) == "step") continue;
        if (failure.is_null() || *result.step < failure.at("step")) (failure = result)["variant"] = outcome.variant;
      }
    }
    trace_->provenance["judged"] = plan_.hash_only ? "no" : "yes";
    if (!failure.is_null()) trace_->provenance["failure"] = to_text(failure);
    trace_->save(plan_.record);
  }

  [[nodiscard]] Envelope find_envelope() const {
    const bool stored = plan_.worlds.first == 0 && !plan_.envelope.empty() && fs::exists(plan_.envelope);
    if (const auto golden = stored ? Envelope::load(plan_.envelope, scenario_) : std::nullopt) return *golden;
    const bool has_verdict = sample_ >= thresholds::envelope::worlds_out_to_fail;
    return Envelope::compute(scenario_, plan_.worlds.first, sample_, has_verdict ? plan_.steps : 0, plan_.interrupted);
  }

  // The sampled steps of a world are evenly spread, and those of the first end with the last step. That one also has a
  // few early on, for a long run that is interrupted.
  [[nodiscard]] bool is_sampled(int world) const {
    if (world == 0 && stride_ > longest_plain_stride && done_ < stride_ &&
        std::has_single_bit(static_cast<std::uint64_t>(done_)))
      return true;
    return world < sample_ && (plan_.steps - 1 - done_) % stride_ == world * stride_ / sample_;
  }

  void take_step() {
    for (evaluation_ = 0; evaluation_ < scenario_.evaluations(); ++evaluation_) evaluate();
  }

  void evaluate() {
    const auto started = Clock::now();
    stepper_->evaluate();
    const std::span<const Watched> watched = stepper_->watch();
    device_seconds_ += std::chrono::duration<double>(Clock::now() - started).count();
    if (envelope_) release_from_envelope();
    if (evaluation_ + 1 == scenario_.evaluations()) observe_step(watched);
    if (continuity_) continuity_->observe(done_);
    for (int world = 0; world < plan_.worlds.count; ++world) look_at(world, watched[world]);
    read_waiting();
    if (stepper_->is_engine() && plan_.keep_going) return judge_beside_next_step();
    if (stepper_->is_engine() || (!stepper_->has_screen() && waiting_.size() >= most_waiting_steps)) judge_waiting();
  }

  void observe_step(std::span<const Watched> watched) {
    digest_ = digest_of(watched);
    if (plan_.worlds.first == 0 && plan_.worlds.count >= baseline_worlds && done_ < baseline_steps)
      digests_.push_back(hexadecimal(digest_of(watched.first(baseline_worlds))));
    was_ended_ = plan_.after_step && plan_.after_step(*stepper_, watched);
    if (trace_) trace_->record(*stepper_);
    if (bits_) bits_->observe(done_, watched);
    if (envelope_) envelope_->observe(done_, [&](int world) { return stepper_->read("qpos_next", world); });
  }

  void release_from_envelope() {
    for (int world = 0; world < sample_ && !choice_.kernels; ++world) {
      if (!stepper_->follows_scenario(world))
        assumed_.insert("the dump has a start or controls of its own, so the envelope says nothing of it");
      if (!envelope_->is_following(world)) continue;
      // Other contact points than the reference's are right too, and lead to another trajectory. So does another order
      // of the sweeps of no-slip, or another moment of falling asleep.
      const bool comparable = stepper_->follows_scenario(world) && stepper_->read("qpos_next", world).size() > 0 &&
                              !stepper_->has_unseen_choices() && has_reference_answers(stepper_->calls(world));
      if (!comparable) envelope_->release(world);
    }
  }

  // The first world that blows up decides. The run ends with this step, in which the others may overflow as well.
  bool is_model_unstable(int world, const Watched& watched, bool full) {
    if (!instability_ && events_.empty() && !plan_.after_step) {
      BlowUp blow_up{plan_.worlds.first + world, done_, watched.hash, stepper_->calls(world), {}, evaluation_, full};
      if (full && !is_exploding(blow_up.calls)) return false;
      if (!stepper_->has_screen() && !plan_.hash_only) {
        judge_waiting();
        blow_up.worst_so_far = score_.worst();
      }
      instability_ = find_instability(choice_, blow_up, [&] { return is_interrupted(); });
    }
    return instability_.has_value();
  }

  void look_at(int world, const Watched& watched) {
    const bool full = (watched.events & (watch::contacts_full | watch::rows_full)) != 0;
    const bool blown_up = (watched.events & watch::not_finite) != 0;
    if ((blown_up || full) && is_model_unstable(world, watched, full)) return;
    const bool first_event = (full || blown_up) && events_.empty();
    if (first_event) events_.push_back(describe_event(world, watched.events));
    if (plan_.hash_only || full) return;
    if (!stepper_->has_screen()) {
      waiting_.push_back({done_, plan_.worlds.first + world, false, true});
      return;
    }
    bool flagged = score_.add_screened(watched.screened);
    // A low cap can leave millions of solves short, and the first of them show whether the cap explains that.
    if (flagged && (watched.events & watch::capped) != 0 && !first_event && ++capped_ > plan_.shadowed) {
      score_.add_capped();
      flagged = false;
    }
    if ((!flagged && !first_event && !is_sampled(world)) || (score_.has_failure() && !plan_.keep_going)) return;
    waiting_.push_back({done_, plan_.worlds.first + world, flagged, is_sampled(world), stepper_->calls(world)});
    for (const StageCall& call : waiting_.back().calls) waiting_bytes_ += byte_count(call.out);
    if (waiting_.size() >= most_waiting_steps || waiting_bytes_ >= most_waiting_bytes) judge_waiting();
  }

  [[nodiscard]] Result describe_event(int world, std::int32_t events) const {
    Result result{.check = "capacity", .verdict = Verdict::fail, .step = done_, .world = plan_.worlds.first + world};
    const auto overflow = [&](const char* things, const char* wanted, const char* capacity) {
      return fmt::format("the world has {} {}, and the buffer holds {}; raise --{}",
                         stepper_->read(wanted, world).get(0), things, scenario_.setting(capacity), things);
    };
    if ((events & watch::contacts_full) != 0) {
      result.reason = overflow("contacts", "ncon", "nconmax");
    } else if ((events & watch::rows_full) != 0) {
      result.reason = overflow("rows", "rows_wanted", "njmax");
    } else {
      result.check = "finite";
      result.reason = "the world's state or acceleration is not finite, or is past 1e10";
    }
    return result;
  }

  // The calls of a stepper on the host are copied for all worlds at once.
  void read_waiting() {
    if (stepper_->has_screen()) return;
    parallel_for(static_cast<int>(waiting_.size()), [&](int i) {
      ShadowedStep& step = waiting_[i];
      if (step.calls.empty()) step.calls = stepper_->brief_calls(static_cast<int>(step.world - plan_.worlds.first));
    });
  }

  void judge_waiting() {
    collect_verdicts();
    if (waiting_.empty()) return;
    read_waiting();
    assumed_.merge(judge_steps(*stepper_, waiting_));
    score(waiting_);
    waiting_bytes_ = 0;
  }

  // No verdict ends such a run, so the engine need not wait for any.
  void judge_beside_next_step() {
    if (waiting_.empty()) return;
    auto rest = begin_judging(*stepper_, waiting_);
    std::vector<ShadowedStep> judged;
    if (verdicts_.valid()) assumed_.merge(verdicts_.get());
    // The judges point at the steps, which a vector hands on in their places.
    judged.swap(being_judged_);
    being_judged_.swap(waiting_);
    verdicts_ = std::async(std::launch::async, std::move(rest));
    score(judged);
  }

  void collect_verdicts() {
    if (!verdicts_.valid()) return;
    assumed_.merge(verdicts_.get());
    score(being_judged_);
  }

  void score(std::vector<ShadowedStep>& steps) {
    for (ShadowedStep& step : steps) {
      if (!step.passes()) {
        for (StageCall& call : step.calls) call = whole_call(std::move(call));
        name_evaluation(step);
        name_subjects(step, scenario_);
      }
      score_.add(step);
      if (plan_.on_departure && !step.passes()) plan_.on_departure(step);
    }
    clear_in_parallel(steps);
  }

  [[nodiscard]] std::string command() const {
    if (plan_.arguments.empty()) return "";
    std::string text = fmt::format("truestep rollout {} --pipeline {}", plan_.arguments, shell_word(plan_.pipeline));
    if (!choice_.engine || !plan_.device.emulated()) text += " --device " + plan_.device.option();
    if (plan_.device.profile != "strict") text += " --profile " + plan_.device.profile;
    if (scenario_.seed != 0) text += fmt::format(" --seed {}", scenario_.seed);
    if (!plan_.fault.empty()) text += " --fault " + plan_.fault;
    if (!plan_.against.empty()) text += " --against " + shell_word(plan_.against);
    return text;
  }

  [[nodiscard]] Outcome outcome_of(const std::string& variant) const {
    // The test for bias depends on which steps are shadowed.
    const std::string sample =
        plan_.shadowed == RolloutPlan{}.shadowed ? "" : fmt::format(" --shadow {}", plan_.shadowed);
    return {.case_name = scenario_.name,
            .variant = variant,
            .measurement = Measurement{.hashes = {hexadecimal(digest_)}},
            .command = command(),
            .batch = fmt::format("--first-world {} --worlds {} --steps {}{}", plan_.worlds.first, plan_.worlds.count,
                                 plan_.steps, sample)};
  }

  [[nodiscard]] std::string stages_not_shown() const {
    const std::vector<StageCall> calls = stepper_->calls(0);
    std::vector<std::string> names;
    for (const Stage* stage : stages_of_step(scenario_.has_noslip(), scenario_.has_sensors())) {
      if (find_call(calls, *stage) == nullptr && !scenario_.uncovered.contains(stage->name()))
        names.push_back(stage->name());
    }
    return join(names, ", ");
  }

  // Each part goes to its stage's outcome, or else to the last, which is that of the whole step.
  void list_unjudged(std::vector<Outcome>& outcomes) const {
    for (const Unjudged& part : stepper_ ? stepper_->unjudged() : std::vector<Unjudged>{}) {
      const auto is_its = [&](const Outcome& outcome) { return stage_of(outcome.variant) == part.stage; };
      std::find_if(outcomes.begin(), outcomes.end() - 1, is_its)->unjudged.push_back(part);
    }
    if (outcomes.size() == 1 && !plan_.hash_only && done_ > 0)
      outcomes.back().unjudged.push_back({"samples", "no stage covers this model, so nothing was judged"});
    std::map<std::string, std::vector<std::string>> stages_of_features;
    for (const auto& [stage, features] : scenario_.uncovered) {
      for (const std::string& feature : features) stages_of_features[feature].push_back(stage);
    }
    for (const auto& [feature, stages] : stages_of_features) {
      const std::string subject = stages.size() > 1 ? "the stages {} do" : "the stage {} does";
      outcomes.back().unjudged.push_back(
          {feature, fmt::format(fmt::runtime(subject + " not cover {}"), join(stages, ", "), feature), false});
    }
  }

  [[nodiscard]] RolloutReport report(double seconds) const {
    RolloutReport report{.device = choice_.device,
                         .details = score_.details(),
                         .assumed = assumed_,
                         .interrupted = done_ < plan_.steps && is_interrupted()};
    for (const ShownStage& shown : stepper_ && !plan_.hash_only ? stepper_->stages() : std::vector<ShownStage>{}) {
      if (scenario_.uncovered.contains(shown.stage->name())) continue;
      score_.fill(shown.stage->name(), report.outcomes.emplace_back(outcome_of(shown.variant)));
    }
    Outcome& whole = report.outcomes.emplace_back(outcome_of("step/" + choice_.name));
    whole.coverage.judged = whole.samples = done_ * plan_.worlds.count;
    whole.seconds = seconds;
    whole.results = events_;
    if (events_.empty() && done_ > 0) whole.results = {{.check = "finite"}, {.check = "capacity"}};
    if (instability_) {
      if (events_.empty()) whole.results.front().verdict = Verdict::skipped;
      whole.unjudged.push_back({"steps", *instability_});
    }
    // A failure ends a run, so one that is expected must not pass for the steps after it.
    if (done_ < plan_.steps && !report.interrupted && !instability_)
      whole.unjudged.push_back({"steps", fmt::format("the run stopped after {} of {} steps{}{}", done_, plan_.steps,
                                                     refusal_.empty() ? "" : ": ", refusal_)});
    if (continuity_ && done_ > 0) {
      whole.results.push_back(continuity_->result());
      if (const std::string names = stages_not_shown(); !names.empty())
        whole.unjudged.push_back({"stages", "the rollout does not show " + names, false});
    }
    list_unjudged(report.outcomes);
    if (choice_.engine) report.details["conventions"] = choice_.engine->conventions;
    if (bits_) whole.results.push_back(bits_->result());
    if (envelope_) whole.results.push_back(envelope_->result());
    report.measurement = {scenario_.hash(), digests_};
    report.details.update({{"pipeline", choice_.name},
                           {"steps", done_},
                           {"worlds", plan_.worlds.count},
                           {"first_world", plan_.worlds.first},
                           {"seed", scenario_.seed},
                           {"interrupted", report.interrupted},
                           {"digest", hexadecimal(digest_)},
                           {"seconds", seconds},
                           {"device_seconds", device_seconds_},
                           {"device_bytes", stepper_ ? stepper_->bytes() : 0}});
    if (envelope_) report.details["envelope"] = envelope_->details();
    return report;
  }

  const RolloutPlan& plan_;
  const StepperChoice& choice_;
  const Scenario& scenario_;
  const int sample_;
  const std::int64_t stride_;
  RolloutScore score_;
  std::optional<BitTest> bits_;
  std::optional<Trace> trace_;
  std::unique_ptr<Stepper> stepper_;
  std::optional<EnvelopeTest> envelope_;
  std::optional<ContinuityTest> continuity_;
  std::vector<ShadowedStep> waiting_, being_judged_;
  std::future<std::set<std::string>> verdicts_;  // on those being judged; it waits for them as it goes
  std::vector<Result> events_;
  std::optional<std::string> instability_;
  std::string refusal_;
  std::vector<std::string> digests_;
  std::set<std::string> assumed_;
  std::size_t waiting_bytes_ = 0;
  std::int64_t done_ = 0, capped_ = 0;
  int evaluation_ = 0;
  bool was_ended_ = false;
  std::uint64_t digest_ = 0;
  double device_seconds_ = 0;
};

}  // namespace

bool RolloutReport::failed() const {
  return std::ranges::any_of(outcomes, [](const Outcome& outcome) { return outcome.verdict() == Verdict::fail; });
}

RolloutReport roll_out(const StepperChoice& choice, const RolloutPlan& plan) { return Rollout(choice, plan).run(); }

RolloutReport roll_out(const Scenario& scenario, const RolloutPlan& plan) {
  return roll_out(StepperChoice(plan.pipeline, scenario, plan.device, plan.fault), plan);
}

Result compare_digests(const Measurement& recorded, const Measurement& now) {
  const auto [was, is] = std::ranges::mismatch(recorded.hashes, now.hashes);
  if (was == recorded.hashes.end() || is == now.hashes.end()) return {.check = "baseline-bits"};
  return {.check = "baseline-bits",
          .verdict = Verdict::fail,
          .reason =
              "the bits of the first worlds have changed since the baseline\nif that is intended, run: truestep "
              "baseline --update",
          .step = is - now.hashes.begin()};
}

}  // namespace truestep
