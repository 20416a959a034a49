// `verify` and `baseline`.
#include <nlohmann/json.hpp>

#include "harness/cli/reporter.hpp"
#include "harness/core/text.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/runs_json.hpp"
#include "harness/verify/baseline.hpp"

namespace truestep {
namespace {

class VerifyRun {
 public:
  VerifyRun(const Options& options, bool with_rollouts)
      : options_(options), reporter_(options), plan_(options.verification) {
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
    for (Outcome& outcome : outcomes_) add_demands(outcome);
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
      // The bits of a known failure are nothing to hold later runs to.
      if (!has_baseline(outcome) || outcome.verdict() == Verdict::fail) continue;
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
    fmt::print("Recorded {} new or changed baselines, and wrote {} files in {}.\n", changed,
               baselines_->save(all_cases), baselines_->folder().string());
  }

  [[nodiscard]] ExitStatus report() const {
    return reporter_.finish(plan_.device, results_as_json(outcomes_, plan_.device.profile), [&](const Tally& tally) {
      fmt::print("{}", describe_outcomes(tally.outcomes(), options_.verbose));
    });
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

  // In a run of the whole library, a case that the chosen variants all skip is no error. A stage that lacks a feature
  // of the model is one only if both were asked for by name.
  void add_demands(Outcome& outcome) const {
    const bool named = !options_.names.empty();
    if (named || outcome.coverage.seen() > 0) outcome.demand = Demand::in_case;
    const auto names_its_stage = [&](const std::string& pattern) {
      return stage_of(pattern) == stage_of(outcome.variant);
    };
    if (!named || std::ranges::none_of(plan_.variants, names_its_stage)) return;
    for (Unjudged& part : outcome.unjudged) part.asked = true;
  }

  const Options& options_;
  const Reporter reporter_;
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
  if (options.update && status != exit_held) fmt::print("No baseline was written, because the run did not pass.\n");
  return status;
}

}  // namespace truestep
