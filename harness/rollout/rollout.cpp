#include "harness/rollout/rollout.hpp"

#include <bit>
#include <chrono>

#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/rollout/envelope.hpp"
#include "harness/rollout/instability.hpp"
#include "harness/rollout/ledger.hpp"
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

class Rollout {
 public:
  Rollout(const Scenario& scenario, const RolloutPlan& plan)
      : plan_(plan),
        pipeline_(plan.pipeline, scenario, plan.device, plan.fault),
        scenario_(pipeline_.adapt(scenario)),
        sample_(std::min(plan.worlds.count, sampled_worlds)),
        stride_(1 + (plan.steps * sample_ - 1) / plan.shadowed),
        ledger_(plan.steps * std::max(plan.worlds.count, plan.worlds_of_all_shards)) {
    // Every device is looked for before any is opened.
    if (!plan.against.empty()) bits_.emplace(plan.against, scenario, plan.device, plan.worlds, plan.steps);
    if (!plan.record.empty()) trace_.emplace(scenario_, pipeline_, plan.worlds, plan.steps);
  }

  RolloutReport run() {
    const auto started = Clock::now();
    try {
      engine_.emplace(scenario_, pipeline_, plan_.worlds, Probes{!plan_.hash_only, trace_.has_value()});
      if (!plan_.hash_only) envelope_.emplace(find_envelope(), plan_.worlds.first, sample_);
      Progress progress("rollout", plan_.steps);
      for (; done_ < plan_.steps && !must_stop(); ++done_) {
        take_step();
        progress.advance(scenario_.name);
      }
      judge_waiting();
      if (envelope_) envelope_->confirm(scenario_, plan_.interrupted);
    } catch (const KernelError& error) {
      events_.push_back({.check = "run",
                         .verdict = Verdict::fail,
                         .reason = fmt::format("a kernel failed: {}", error.what()),
                         .step = done_});
    }
    RolloutReport made = report(std::chrono::duration<double>(Clock::now() - started).count());
    if (trace_ && done_ > 0) save_trace(made);
    return made;
  }

 private:
  [[nodiscard]] bool is_interrupted() const { return plan_.interrupted && plan_.interrupted(); }
  [[nodiscard]] bool must_stop() const {
    return is_interrupted() || !events_.empty() || instability_ || (ledger_.has_failure() && !plan_.keep_going);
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
    const auto started = Clock::now();
    engine_->step();
    const std::span<const Watched> watched = engine_->watch();
    device_seconds_ += std::chrono::duration<double>(Clock::now() - started).count();
    digest_ = digest_of(watched);
    if (plan_.worlds.first == 0 && plan_.worlds.count >= baseline_worlds && done_ < baseline_steps)
      digests_.push_back(hexadecimal(digest_of(watched.first(baseline_worlds))));
    if (trace_) trace_->record(*engine_);
    if (bits_) bits_->observe(done_, watched);
    if (envelope_) envelope_->observe(done_, [&](int world) { return engine_->read("qpos_next", world); });
    for (int world = 0; world < plan_.worlds.count; ++world) look_at(world, watched[world]);
  }

  // The first world that blows up decides. The run ends with this step, in which the others may overflow as well.
  bool is_model_unstable(int world, const Watched& watched) {
    if (!instability_ && events_.empty()) {
      instability_ = find_instability(scenario_, pipeline_, {plan_.worlds.first + world, done_, watched.hash},
                                      [&] { return is_interrupted(); });
    }
    return instability_.has_value();
  }

  void look_at(int world, const Watched& watched) {
    const bool full = (watched.events & (watch::contacts_full | watch::rows_full)) != 0;
    const bool blown_up = (watched.events & watch::not_finite) != 0;
    if (blown_up && !full && is_model_unstable(world, watched)) return;
    const bool first_event = (full || blown_up) && events_.empty();
    if (first_event) events_.push_back(describe_event(world, watched.events));
    if (plan_.hash_only || full) return;
    bool flagged = ledger_.add_screened(watched.screened);
    // A low cap can leave millions of solves short, and the first of them show whether the cap explains that.
    if (flagged && (watched.events & watch::capped) != 0 && !first_event && ++capped_ > plan_.shadowed) {
      ledger_.add_capped();
      flagged = false;
    }
    if ((!flagged && !first_event && !is_sampled(world)) || (ledger_.has_failure() && !plan_.keep_going)) return;
    waiting_.push_back({done_, plan_.worlds.first + world, flagged, is_sampled(world), engine_->snapshot(world)});
    waiting_bytes_ += byte_count(waiting_.back().buffers);
    if (waiting_.size() >= most_waiting_steps || waiting_bytes_ >= most_waiting_bytes) judge_waiting();
  }

  [[nodiscard]] Result describe_event(int world, std::int32_t events) const {
    Result result{.check = "capacity", .verdict = Verdict::fail, .step = done_, .world = plan_.worlds.first + world};
    const auto overflow = [&](const char* things, const char* wanted, const char* capacity) {
      return fmt::format("the world has {} {}, and the buffer holds {}; raise --{}",
                         engine_->read(wanted, world).get(0), things, scenario_.setting(capacity), things);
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

  void judge_waiting() {
    judge_steps(*engine_, pipeline_.fault, waiting_);
    for (ShadowedStep& step : waiting_) ledger_.add(std::move(step));
    waiting_.clear();
    waiting_bytes_ = 0;
  }

  [[nodiscard]] std::string command() const {
    std::string text = fmt::format("truestep rollout {} --pipeline {} --device {}", plan_.arguments,
                                   shell_word(plan_.pipeline), plan_.device.option());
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

  [[nodiscard]] RolloutReport report(double seconds) const {
    RolloutReport report{.device = pipeline_.device,
                         .details = ledger_.details(),
                         .interrupted = done_ < plan_.steps && is_interrupted()};
    for (const std::string& stage : stage_names()) {
      if (!pipeline_.variants.contains(stage) || plan_.hash_only) continue;
      ledger_.fill(stage, report.outcomes.emplace_back(outcome_of(pipeline_.variants.at(stage).name())));
    }
    Outcome& whole = report.outcomes.emplace_back(outcome_of("step/" + pipeline_.name));
    whole.coverage.judged = whole.samples = done_ * plan_.worlds.count;
    whole.seconds = seconds;
    whole.results = events_;
    if (events_.empty() && done_ > 0) whole.results = {{.check = "finite"}, {.check = "capacity"}};
    if (instability_) {
      if (events_.empty()) whole.results.front().verdict = Verdict::skipped;
      whole.unjudged.push_back({"steps", *instability_});
    }
    if (bits_) whole.results.push_back(bits_->result());
    if (envelope_) whole.results.push_back(envelope_->result());
    report.measurement = {scenario_.hash(), digests_};
    report.details.update({{"pipeline", pipeline_.name},
                           {"steps", done_},
                           {"worlds", plan_.worlds.count},
                           {"first_world", plan_.worlds.first},
                           {"seed", scenario_.seed},
                           {"interrupted", report.interrupted},
                           {"digest", hexadecimal(digest_)},
                           {"seconds", seconds},
                           {"device_seconds", device_seconds_},
                           {"device_bytes", engine_ ? engine_->bytes() : 0}});
    if (envelope_) report.details["envelope"] = envelope_->details();
    return report;
  }

  const RolloutPlan& plan_;
  const Pipeline pipeline_;
  const Scenario scenario_;
  const int sample_;
  const std::int64_t stride_;
  Ledger ledger_;
  std::optional<BitTest> bits_;
  std::optional<Trace> trace_;
  std::optional<Engine> engine_;
  std::optional<EnvelopeTest> envelope_;
  std::vector<ShadowedStep> waiting_;
  std::vector<Result> events_;
  std::optional<std::string> instability_;
  std::vector<std::string> digests_;
  std::size_t waiting_bytes_ = 0;
  std::int64_t done_ = 0, capped_ = 0;
  std::uint64_t digest_ = 0;
  double device_seconds_ = 0;
};

}  // namespace

bool RolloutReport::failed() const {
  return std::ranges::any_of(outcomes, [](const Outcome& outcome) { return outcome.verdict() == Verdict::fail; });
}

RolloutReport roll_out(const Scenario& scenario, const RolloutPlan& plan) { return Rollout(scenario, plan).run(); }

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
