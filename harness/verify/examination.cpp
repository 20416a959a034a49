#include "harness/verify/examination.hpp"

#include <algorithm>

#include "harness/core/text.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

std::vector<Arrays> gather_calls(std::vector<Arrays> calls, std::span<const int> worlds) {
  for (Arrays& call : calls) call = gather(call, worlds);
  return calls;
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

  [[nodiscard]] std::vector<Arrays> arrange(const std::vector<Arrays>& calls) const {
    std::vector<Arrays> arranged = gather_calls(calls, samples);
    for (const Arrays& call : arranged) {
      for (const auto& [name, array] : call) {
        if (array.type() != Type::int32) poison(array[nan_world].bytes(), Poison::padding);
      }
    }
    return arranged;
  }
};

class Examination {
 public:
  Examination(const Examinee& examinee, const Observer& observer)
      : of_(examinee),
        observer_(observer),
        calls_(claims(TRUESTEP_STATEFUL) ? calls_of(of_.stage, of_.data.in) : std::vector{last_call_of(of_.data.in)}),
        samples_(sample_count(of_.data.in)) {}

  void run() {
    begin("run");
    try {
      Session session(of_.device, of_.stage, of_.variant, calls_.back(), standard_options());
      check_bounds(session);
      check_repeat(session);
    } catch (const Declined& reason) {
      return observer_.finds({.check = "run", .verdict = Verdict::skipped, .reason = reason.what()});
    }
    check_batches();
    if (!guards_failed_) observer_.finds({.check = "guards"});
    if (claims(TRUESTEP_DEVICE_INVARIANT)) check_other_device();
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
    if (const auto& found = comparison.difference) report(Verdict::fail, how + "\n" + found->description, found->world);
    return !comparison.difference;
  }

  // Holds another run of the samples to the first one's bits if the variant claims them, and else to the bounds.
  [[nodiscard]] bool holds(const Run& other, const std::vector<Pairing>& pairs, std::uint32_t claim,
                           const std::string& what) const {
    if (claims(claim)) return expect_same(compare_bits(run_, other, pairs), what + " gives other bits");
    std::vector<int> samples;
    std::vector<int> worlds;
    for (const auto& [sample, world] : pairs) {
      samples.push_back(sample);
      worlds.push_back(world);
    }
    const Judgement judgement = judge_run(of_.stage, gather_calls(calls_, samples), gather_calls(other, worlds),
                                          gather(of_.data.truth, samples), of_.precision, alive_);
    const auto failure = std::find_if(judgement.results.begin(), judgement.results.end(),
                                      [](const Result& result) { return result.verdict == Verdict::fail; });
    if (failure == judgement.results.end()) return true;
    report(Verdict::fail, fmt::format("{} fails {}: {}", what, failure->check, failure->reason),
           samples[*failure->sample]);
    return false;
  }

  void check_guards(const Session& session) {
    if (guards_failed_ || session.trespass().empty()) return;
    guards_failed_ = true;
    observer_.finds({.check = "guards", .verdict = Verdict::fail, .reason = session.trespass()});
  }

  void check_bounds(Session& session) {
    run_ = run_calls(of_.device, session, calls_, {}, alive_);
    check_guards(session);
    const Judgement judgement = judge_run(of_.stage, calls_, run_, of_.data.truth, of_.precision, alive_);
    Measurement measurement{.errors = judgement.errors};
    for (int sample = 0; sample < samples_; ++sample) measurement.hashes.push_back(hash_world(run_, sample));
    observer_.measures(measurement, judgement.judged, judgement.beyond_float32);
    for (const Result& result : judgement.results) observer_.finds(result);
  }

  // On the used buffers, and in every other way that must not matter.
  void check_repeat(Session& session) {
    begin("repeat");
    const RunOptions options{TRUESTEP_DESCENDING, claims(TRUESTEP_CAPTURABLE), claims(TRUESTEP_STATEFUL)};
    const Run again = run_calls(of_.device, session, calls_, options, alive_);
    check_guards(session);
    const std::string what =
        fmt::format("a second run{}{}", options.as_graph ? " as a graph" : "",
                    options.save_and_restore ? ", after a reset and with its state restored," : "");
    if (holds(again, same_worlds(samples_), TRUESTEP_REPEATABLE, what)) report(Verdict::pass, "");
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
    const Batch batch(samples_, byte_count(calls_.back()) / samples_, claims(TRUESTEP_MASKED));
    SessionOptions options = standard_options();
    options.gaps = claims(TRUESTEP_STRIDED);
    options.optional_outputs = false;
    if (claims(TRUESTEP_MASKED)) {
      options.active.assign(batch.samples.size(), 1);
      options.active[Batch::inactive_world] = 0;
    }
    try {
      const Run mixed = run_batch(batch.arrange(calls_), options);
      if (!holds(mixed, batch.pairs, TRUESTEP_BATCH_INVARIANT,
                 fmt::format("a batch of {} worlds", batch.samples.size())))
        return;
      const int last = samples_ - 1;
      const Run alone = run_batch(gather_calls(calls_, {&last, 1}), standard_options());
      if (holds(alone, {{last, 0}}, TRUESTEP_BATCH_INVARIANT, "a world alone")) report(Verdict::pass, "");
    } catch (const Declined& reason) {
      report(Verdict::fail, fmt::format("it declines the same worlds in another batch: {}", reason.what()));
    }
  }

  void compare_with(const Device& device, const Variant& variant, const std::string& name, const truestep_twin& claim) {
    try {
      Session session(device, of_.stage, variant, calls_.back(), standard_options());
      const BitComparison comparison = compare_bits(run_, run_calls(device, session, calls_, {}, alive_),
                                                    same_worlds(samples_), claim.output, claim.where);
      if (!expect_same(comparison, "its bits are not those of " + name)) return;
      report(comparison.compared > 0 ? Verdict::pass : Verdict::fail,
             (comparison.compared > 0 ? "the bits of " : "no output could be compared with ") + name);
    } catch (const Declined& reason) {
      report(Verdict::skipped, fmt::format("{} {}", name, reason.what()));
    }
  }

  void check_other_device() {
    begin("devices");
    const Device& other = of_.other_device;
    compare_with(other, other.module().select(of_.variant.name()).front(), other.info().name, {});
  }

  // A variant that is its own twin keeps the tunables that the claim does not name.
  void check_twin(const truestep_twin& claim) {
    const std::vector<std::string> parts = split(claim.variant, ':');
    const bool itself = parts[0] == of_.variant.base_name();
    begin("exact", itself ? "" : parts[0]);
    if (observer_.has_hung(parts[0])) return report(Verdict::skipped, parts[0] + " has hung");
    Variant twin = itself ? of_.variant : of_.device.module().select(claim.variant).front();
    for (std::size_t i = 1; i < parts.size(); ++i) twin.tune(parts[i]);
    if (twin.name() == of_.variant.name()) return report(Verdict::skipped, "with these tunables it is its own twin");
    compare_with(of_.device, twin, twin.name(), claim);
  }

  const Examinee& of_;
  const Observer& observer_;
  const std::vector<Arrays> calls_;
  const int samples_;
  Run run_;
  std::string check_;
  std::function<void()> alive_;
  bool guards_failed_ = false;
};

}  // namespace

void examine(const Examinee& examinee, const Observer& observer) { Examination(examinee, observer).run(); }

}  // namespace truestep
