#include "harness/verify/examination.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/verify/twins.hpp"

namespace truestep {
namespace {

void fill_with_nan(const Stage& stage, const Arrays& call, int world) {
  for (const Field& field : stage.inputs()) {
    if (!field.integer && !field.constant && call.contains(field.name))
      poison(call.at(field.name)[world].bytes(), Poison::padding);
  }
}

// Whether the samples still make sense with no rows.
bool can_lose_rows(const Stage& stage) {
  return std::ranges::any_of(stage.inputs(),
                             [](const Field& field) { return field.name == "nefc" && !field.optional; });
}

bool has_choices_of(const Variant& variant, const Variant& other) {
  return std::ranges::equal(variant.tunables(), other.tunables(), {}, &truestep_tunable::most, &truestep_tunable::most);
}

// Another arrangement of a case's samples: backwards, between a world full of NaN and an inactive one.
struct Batch {
  static constexpr int nan_world = 0, inactive_world = 2;

  std::vector<int> samples;
  std::vector<Pairing> pairs;

  // Small worlds are repeated until they fill more than one block of 64.
  Batch(int count, std::size_t bytes_per_world, bool masked) {
    constexpr std::size_t small_world_bytes = 2048;
    const int worlds = std::max(count + 3, bytes_per_world < small_world_bytes ? 67 : 0);
    for (int world = 0; world < worlds; ++world) {
      const bool ordinary = world != nan_world && !(masked && world == inactive_world);
      samples.push_back(count - 1 - static_cast<int>(pairs.size()) % count);
      if (ordinary) pairs.push_back({samples.back(), world});
    }
  }
};

class Examination {
 public:
  Examination(const Examinee& examinee, const Observer& observer)
      : of_(examinee),
        observer_(observer),
        script_(of_.stage.script(of_.data, of_.variant.abilities())),
        samples_(sample_count(of_.data.in)) {}

  void run() {
    begin("run");
    try {
      Session session(of_.device, of_.stage, of_.variant, script_.calls.front().inputs({}), standard_options());
      check_bounds(session);
      check_sequence(session);
      check_repeat(session);
    } catch (const Declined& reason) {
      return observer_.finds({.check = "run", .verdict = Verdict::skipped, .reason = reason.what()});
    }
    check_batches();
    if (!guards_failed_) observer_.finds({.check = "guards"});
    if (claims(TRUESTEP_DEVICE_INVARIANT) && !as_recorded_) check_other_device();
    for (const truestep_twin* twin : of_.variant.twins()) check_twin(*twin);
  }

 private:
  [[nodiscard]] bool claims(std::uint32_t claim) const { return of_.variant.claims(claim); }
  [[nodiscard]] SessionOptions standard_options() const { return {.precision = of_.precision, .fault = of_.fault}; }

  void begin(const std::string& check, const std::string& other = "") {
    check_ = check;
    alive_ = [this, check, other] { observer_.begins(check, other); };
    alive_();
  }

  void report(Verdict verdict, const std::string& reason, std::optional<int> sample = {}) const {
    observer_.finds({.check = check_, .verdict = verdict, .reason = reason, .sample = sample});
  }

  // Returns whether the bits are the same, and reports it if not.
  [[nodiscard]] bool expect_same(const BitComparison& comparison, const std::string& how) const {
    if (const auto& found = comparison.difference)
      report(Verdict::fail, how + "\n" + calls_.during(found->call) + found->description, found->world);
    return !comparison.difference;
  }

  // The same for the bounds. `samples` are the case's numbers of those judged.
  [[nodiscard]] bool expect_right(const Calls& calls, const Run& run, const Arrays& truth,
                                  const std::vector<int>& samples, const std::string& what) const {
    const auto results =
        judge_run(of_.stage, calls, run, truth, of_.precision, claims(TRUESTEP_SHARP), of_.memo, alive_).results;
    const auto wrong = std::ranges::find(results, Verdict::fail, &Result::verdict);
    if (wrong == results.end()) return true;
    report(Verdict::fail, fmt::format("{} fails {}: {}", what, wrong->check, wrong->reason), samples[*wrong->sample]);
    return false;
  }

  // Holds another run of the samples to the first one's bits if the variant claims them, and else to the bounds.
  [[nodiscard]] bool holds(Run other, const std::vector<Pairing>& pairs, std::uint32_t claim, const std::string& what) {
    const BitComparison comparison = compare_bits(run_, other, pairs);
    if (claims(claim)) return expect_same(comparison, what + " gives other bits");
    if (comparison.difference)
      unclaimed_difference_ =
          fmt::format("{} gives other bits, inside the bounds: {}", what, comparison.difference->description);
    std::vector<int> samples;
    std::vector<int> worlds;
    for (const auto& [sample, world] : pairs) {
      samples.push_back(sample);
      worlds.push_back(world);
    }
    for (Arrays& outputs : other) outputs = gather(outputs, worlds);
    return expect_right(calls_.part(other.size(), samples), other, gather(of_.data.truth, samples), samples, what);
  }

  void check_guards(const Session& session) {
    if (guards_failed_ || session.trespass().empty()) return;
    guards_failed_ = true;
    observer_.finds({.check = "guards", .verdict = Verdict::fail, .reason = session.trespass()});
  }

  void check_bounds(Session& session) {
    run_ = run_script(of_.device, session, script_, calls_, alive_);
    of_.memo.remember(of_.stage, of_.variant, of_.precision, calls_.inputs, run_);
    check_guards(session);
    const Judgement judgement =
        judge_run(of_.stage, calls_, run_, of_.data.truth, of_.precision, claims(TRUESTEP_SHARP), of_.memo, alive_);
    Measurement measurement{.errors = judgement.errors};
    for (int sample = 0; sample < samples_; ++sample) measurement.hashes.push_back(hash_world(run_, sample));
    if (const Arrays& primary = run_[calls_.primary]; primary.contains("solver_niter")) {
      std::ranges::copy(primary.at("solver_niter").values<std::int32_t>(), std::back_inserter(measurement.iterations));
    }
    as_recorded_ = of_.baseline != nullptr && of_.baseline->hashes == measurement.hashes;
    observer_.measures(measurement, judgement);
    for (const Result& result : judgement.results) observer_.finds(result);
  }

  // On the used buffers, every other world loses its rows and the rest turn to NaN. `repeat` then brings all back.
  void check_sequence(Session& session) {
    begin("sequence");
    const bool rowless = can_lose_rows(of_.stage);
    std::vector<int> all(samples_);
    std::iota(all.begin(), all.end(), 0);
    const Calls upset = calls_.part(1, all);
    std::vector<int> emptied;
    for (const int world : all) {
      if (rowless && world % 2 == 0)
        upset.inputs[0].at("nefc")[emptied.emplace_back(world)].set(0, 0);
      else
        fill_with_nan(of_.stage, upset.inputs[0], world);
    }
    const Run run = run_calls(of_.device, session, upset.inputs, {.as_graph = claims(TRUESTEP_CAPTURABLE)}, alive_);
    check_guards(session);
    if (!rowless) return;
    const Calls judged = upset.part(1, emptied);
    if (expect_right(judged, {gather(run[0], emptied)}, of_.memo.truth_without_rows(of_.stage, judged.inputs[0]),
                     emptied, "a world that has lost its rows")) {
      report(Verdict::pass, "");
    }
  }

  // On the used buffers, and in every other way that must not matter.
  void check_repeat(Session& session) {
    begin("repeat");
    const RunOptions options{TRUESTEP_DESCENDING, claims(TRUESTEP_CAPTURABLE), claims(TRUESTEP_STATEFUL)};
    const Run again = run_calls(of_.device, session, {calls_.inputs.begin(), calls_.inputs.begin() + script_.repeated},
                                options, alive_);
    check_guards(session);
    const std::string what =
        fmt::format("a second run{}{}", options.as_graph ? " as a graph" : "",
                    options.save_and_restore ? ", after a reset and with its state restored," : "");
    if (holds(again, same_worlds(samples_), TRUESTEP_REPEATABLE, what))
      report(Verdict::pass, std::exchange(unclaimed_difference_, ""));
  }

  Run run_batch(const std::vector<Arrays>& calls, const SessionOptions& options) {
    Session session(of_.device, of_.stage, of_.variant, calls.back(), options);
    const std::uint64_t shuffled = 2 + samples_ + calls.back().begin()->second.size();
    Run run = run_calls(of_.device, session, calls, {.schedule = shuffled}, alive_);
    check_guards(session);
    return run;
  }

  void check_batches() {
    begin("batch");
    const Batch batch(samples_, byte_count(calls_.inputs.back()) / samples_, claims(TRUESTEP_MASKED));
    SessionOptions options = standard_options();
    options.gaps = claims(TRUESTEP_STRIDED);
    options.optional_outputs = false;
    if (claims(TRUESTEP_MASKED)) {
      options.active.assign(batch.samples.size(), 1);
      options.active[Batch::inactive_world] = 0;
    }
    try {
      const Calls mixed = calls_.part(script_.repeated, batch.samples);
      for (const Arrays& call : mixed.inputs) fill_with_nan(of_.stage, call, Batch::nan_world);
      if (!holds(run_batch(mixed.inputs, options), batch.pairs, TRUESTEP_BATCH_INVARIANT,
                 fmt::format("a batch of {} worlds", batch.samples.size())))
        return;
      const int last = samples_ - 1;
      const Run alone = run_batch(calls_.part(script_.repeated, {&last, 1}).inputs, standard_options());
      if (holds(alone, {{last, 0}}, TRUESTEP_BATCH_INVARIANT, "a world alone"))
        report(Verdict::pass, std::exchange(unclaimed_difference_, ""));
    } catch (const Declined& reason) {
      report(Verdict::fail, fmt::format("it declines the same worlds in another batch: {}", reason.what()));
    }
  }

  // The same calls, by another variant or on another device. A variant without state makes only those in the scope.
  Run run_other(const Device& device, const Variant& variant, const BitScope& scope = {}) {
    std::vector<std::size_t> wanted;
    std::vector<Arrays> calls;
    for (std::size_t call = 0; call < run_.size(); ++call) {
      const auto covers = [&](const Pairing& pair) { return !scope.holds || scope.holds(call, pair.first); };
      if (!variant.claims(TRUESTEP_STATEFUL) && std::ranges::none_of(same_worlds(samples_), covers)) continue;
      wanted.push_back(call);
      calls.push_back(calls_.inputs[call]);
    }
    const bool here = &device == &of_.device;
    std::optional<Run> made = here ? of_.memo.recall(of_.stage, variant, of_.precision, calls) : std::nullopt;
    if (!made) {
      Session session(device, of_.stage, variant, calls.back(), standard_options());
      made = run_calls(device, session, calls, {}, alive_);
      if (here) of_.memo.remember(of_.stage, variant, of_.precision, calls, *made);
    }
    Run run(run_.size());
    for (std::size_t i = 0; i < wanted.size(); ++i) run[wanted[i]] = (*made)[i];
    return run;
  }

  void compare_with(const Run& own, const Device& device, const Variant& variant, const std::string& name,
                    const truestep_twin& claim) {
    const BitScope scope = scope_of(claim, of_.variant, calls_, own);
    const Run other = run_other(device, variant, scope);
    const BitComparison comparison = compare_bits(own, other, same_worlds(samples_), scope);
    if (!expect_same(comparison, "its bits are not those of " + name)) return;
    if (comparison.compared > 0)
      return report(Verdict::pass, "the bits of " + name + (scope.holds ? std::string(" where ") + claim.where : ""));
    if (scope.holds || !scope.partial.empty())
      return report(Verdict::skipped, "nothing here falls under its claim on " + name);
    report(Verdict::fail, "no output could be compared with " + name);
  }

  void check_other_device() {
    begin("devices");
    const Device& other = of_.other_device;
    if (std::ranges::count(other.module().variants(), of_.variant.base_name(), &Variant::base_name) == 0)
      return report(Verdict::skipped, "there is no such variant for the emulator");
    try {
      if (of_.variant.name() != of_.variant.base_name() &&
          !has_choices_of(other.module().select(of_.variant.base_name()).front(), of_.variant))
        return report(Verdict::skipped, "one of its parts is not there for the emulator");
      compare_with(run_, other, other.module().select(of_.variant.name()).front(), other.info().name, {});
    } catch (const Declined& reason) {
      report(Verdict::skipped, fmt::format("{} {}", other.info().name, reason.what()));
    }
  }

  void check_twin(const truestep_twin& claim) {
    const auto [own, twin] = twins_of(claim, of_.variant, of_.device.module());
    begin("exact", twin.base_name() == own.base_name() ? "" : twin.base_name());
    if (observer_.has_hung(twin.base_name())) return report(Verdict::skipped, twin.base_name() + " has hung");
    if (twin.name() == own.name()) return report(Verdict::skipped, "with these tunables it is its own twin");
    try {
      compare_with(own.name() == of_.variant.name() ? run_ : run_other(of_.device, own), of_.device, twin, twin.name(),
                   claim);
    } catch (const Declined& reason) {
      report(Verdict::skipped, fmt::format("{} {}", twin.name(), reason.what()));
    }
  }

  const Examinee& of_;
  const Observer& observer_;
  const Script script_;
  const int samples_;
  Calls calls_;
  Run run_;
  std::string check_, unclaimed_difference_;
  std::function<void()> alive_;
  bool guards_failed_ = false, as_recorded_ = false;
};

}  // namespace

void examine(const Examinee& examinee, const Observer& observer) { Examination(examinee, observer).run(); }

}  // namespace truestep
