// `verify` and `baseline`.
#include <nlohmann/json.hpp>

#include "harness/cli/commands.hpp"
#include "harness/core/text.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/verify/baseline.hpp"

namespace truestep {
namespace {

class VerifyRun {
 public:
  VerifyRun(const Options& options, bool with_rollouts) : options_(options), plan_(options.verification) {
    plan_.device = options.chosen_device();
    if (with_rollouts)
      std::erase_if(plan_.variants, [](const std::string& pattern) { return pattern.starts_with("step/"); });
    const bool only_rollouts = plan_.variants.empty() && !options.verification.variants.empty();
    // A misspelt variant is reported before the goldens are made.
    for (const std::string& pattern : plan_.variants)
      static_cast<void>(plan_.device.load_module(false).select(pattern));
    subjects_ = load_subjects(options.names, options);
    for (Subject& subject : subjects_) {
      if (subject.in_library) library_cases_.insert(subject.name);
      if (subjects_.size() == 1 && subject.golden.is_reproducer() && plan_.variants.empty())
        plan_.variants = split(subject.golden.provenance["variants"], ' ');
    }
    if (!library_cases_.empty()) baselines_.emplace(Library(options.library).goldens() / "baselines");
    if (!options.update)
      plan_.baseline_of = [this](const Outcome& one) {
        return may_have_baseline(one) ? baselines_->find(one) : nullptr;
      };
    if (!only_rollouts) outcomes_ = verify(plan_, subjects_);
  }

  void add_rollouts() {
    if (plan_.fault.empty() && plan_.precision != 64 && plan_.shard.has(0))
      std::ranges::copy(baseline_rollouts(options_, plan_.device, *baselines_), std::back_inserter(outcomes_));
    if (outcomes_.empty() && plan_.shard.count == 1)
      throw InputError("nothing to check: none of these cases is a scene with such a pipeline");
  }

  // A variant or a case without a usable baseline gets `otherwise`.
  void compare_with_baselines(Verdict otherwise) {
    const Module module = plan_.device.load_module(false);
    for (Outcome& outcome : outcomes_) {
      if (!has_baseline(outcome)) continue;
      const Measurement* recorded = baselines_->find(outcome);
      if (recorded == nullptr || recorded->inputs_hash != outcome.measurement->inputs_hash) {
        outcome.results.push_back(without_baseline(recorded, otherwise));
        continue;
      }
      if (module.select(outcome.variant).front().claims(TRUESTEP_DEVICE_INVARIANT)) {
        outcome.results.push_back(compare_hashes(*recorded, *outcome.measurement, plan_.sample));
      }
      if (plan_.sample) continue;
      // The same bits have the same error, however few the samples are.
      outcome.results.push_back(recorded->hashes == outcome.measurement->hashes
                                    ? Result{.check = "baseline-error"}
                                    : compare_errors(*recorded, *outcome.measurement));
      if (!recorded->iterations.empty()) outcome.results.push_back(compare_iterations(*recorded, *outcome.measurement));
    }
  }

  void update_baselines() {
    int changed = 0;
    for (const Outcome& outcome : outcomes_) {
      if (!has_baseline(outcome)) continue;
      const Measurement* recorded = baselines_->find(outcome);
      if (recorded != nullptr && recorded->inputs_hash == outcome.measurement->inputs_hash) {
        const Result errors = compare_errors(*recorded, *outcome.measurement);
        if (errors.verdict == Verdict::fail)
          fmt::print("note: {} on {} is {}\n", outcome.variant, outcome.case_name, errors.reason);
      }
      changed += recorded == nullptr || recorded->hashes != outcome.measurement->hashes ? 1 : 0;
      baselines_->record(outcome);
    }
    std::set<std::string> all_cases;
    const Library library(options_.library);
    for (const Case& known : library.cases()) all_cases.insert(known.name);
    fmt::print("Recorded {} new or changed baselines, and wrote {} files.\n", changed, baselines_->save(all_cases));
  }

  [[nodiscard]] ExitStatus report() const {
    fmt::print("{}", describe_outcomes(outcomes_, plan_.device.description(), options_.verbose));
    write_reports(options_, &plan_.device, results_as_json(outcomes_, plan_.device.profile));
    const auto failed = [](const Outcome& one) { return one.verdict() == Verdict::fail; };
    if (std::any_of(outcomes_.begin(), outcomes_.end(), failed)) return exit_failed;
    // Whether anything was judged shows only when the shards are merged.
    if (plan_.shard.count == 1) require_judged();
    return exit_held;
  }

 private:
  // Baselines are of the strict profile and the standard tunables, on the library's cases.
  [[nodiscard]] bool may_have_baseline(const Outcome& outcome) const {
    return plan_.device.profile == "strict" && library_cases_.contains(outcome.case_name) &&
           outcome.variant.find(':') == std::string::npos;
  }

  [[nodiscard]] bool has_baseline(const Outcome& outcome) const {
    return outcome.measurement && may_have_baseline(outcome);
  }

  // A case that no chosen variant takes is no error in a run of the whole library, as long as another was judged.
  void require_judged() const {
    std::vector<std::string> unjudged;
    bool anything = false;
    for (const Subject& subject : subjects_) {
      Coverage coverage;
      int chosen = 0;
      for (const Outcome& outcome : outcomes_) {
        if (outcome.case_name != subject.name) continue;
        coverage += outcome.coverage;
        ++chosen;
      }
      const std::int64_t judged = coverage.judged;
      const std::int64_t beyond = coverage.seen() - judged;
      const bool expected = beyond > 0 && subject.may_go_unjudged;
      anything = anything || judged > 0 || expected;
      if (judged == 0 && !expected && (beyond > 0 || (chosen > 0 && !options_.names.empty())))
        unjudged.push_back(subject.name);
    }
    if (!unjudged.empty())
      throw InputError("nothing was judged in {}: every sample was skipped, unconverged or beyond float32",
                       join(unjudged, ", "));
    if (!anything) throw InputError("nothing was judged: every variant skipped every case");
  }

  const Options& options_;
  Verification plan_;
  std::vector<Subject> subjects_;
  std::set<std::string> library_cases_;
  std::optional<Baselines> baselines_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

ExitStatus verify_command(const Options& options) {
  VerifyRun run(options, false);
  run.compare_with_baselines(Verdict::skipped);
  return run.report();
}

ExitStatus baseline_command(const Options& options) {
  if (options.update && !options.verification.fault.empty()) {
    throw InputError("--update records no baseline from a run with a planted fault");
  }
  if (options.update && options.verification.shard.count > 1)
    throw InputError("--update needs the whole run, and no --shard");
  if (options.profile != "strict") throw InputError("only the strict profile has baselines");
  static_cast<void>(Library(options.library).select(options.names));
  VerifyRun run(options, true);
  if (!options.update) run.compare_with_baselines(Verdict::fail);
  run.add_rollouts();
  const ExitStatus status = run.report();
  if (options.update && status == exit_held) run.update_baselines();
  if (options.update && status != exit_held) fmt::print("No baseline was written, because the run failed.\n");
  return status;
}

}  // namespace truestep
