// From the findings on single samples to the results of a run.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// The one order of results: by verdict; of a rollout's failures the earlier; and then by error over bound.
bool is_worse(const Result& result, const Result& than);

// Null if there is none.
const Result* worst_result(const std::vector<Result>& results);

// Of one sample, by its findings in the call `primary`.
Verdict verdict_of(const std::vector<Finding>& findings, int primary = 0);
Coverage coverage_of(const std::vector<Finding>& findings, int primary = 0);

// Excuses a failure that an honest kernel has now and then. Returns whether it was one; the caller has to count them.
bool excuse_early_stop(Finding& finding);

struct SamplePlace {
  std::optional<int> sample{};
  std::optional<std::int64_t> step{}, world{};
};

// Keeps the worst sample of each check, in constant memory.
class Scorecard {
 public:
  void add(const std::vector<Finding>& findings, const SamplePlace& place, int primary = 0);

  [[nodiscard]] std::vector<Result> results() const;
  [[nodiscard]] const Coverage& coverage() const { return coverage_; }
  [[nodiscard]] std::vector<Unjudged> unjudged() const;

  // With all three, and the count of samples.
  void fill(Outcome& outcome) const;

 private:
  std::map<std::string, Result> worst_, first_unjudged_;
  std::map<std::string, std::string> uncovered_;  // the reason of each feature
  Coverage coverage_;
};

}  // namespace truestep
