// What each variant last produced on each case of a library. It catches "changed" and "worse, yet inside the bound".
#pragma once

#include <set>

#include "harness/results/result.hpp"

namespace truestep {

inline constexpr int baseline_format_version = 1;

// One JSON file for each variant, read when first needed.
class Baselines {
 public:
  explicit Baselines(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const fs::path& folder() const { return folder_; }

  // Null if there is none.
  const Measurement* find(const Outcome& outcome);

  // `outcome` has a measurement of all its case's samples.
  void record(const Outcome& outcome);

  // Adds what was recorded to the files as they are by now, so that another run's results stay. Drops the cases that
  // are not among `cases`, and writes the files that would change. Returns how many.
  int save(const std::set<std::string>& cases);

 private:
  using Entries = std::map<std::string, Measurement>;  // by "CASE floatBITS"
  [[nodiscard]] Entries read(const std::string& variant) const;
  Entries& entries_of(const std::string& variant);
  [[nodiscard]] fs::path path_of(const std::string& variant) const { return folder_ / (variant + ".json"); }

  fs::path folder_;
  std::map<std::string, Entries> variants_, recorded_;
};

// The check "baseline-bits", where `recorded` is null or of other inputs.
Result without_baseline(const Measurement* recorded, Verdict verdict);

// The check "baseline-bits". `sample` is the one that `now` was restricted to, if any.
Result compare_hashes(const Measurement& recorded, const Measurement& now, std::optional<int> sample);

// The check "baseline-error". It pairs the samples, and fails if their typical error has on average more than doubled,
// and by more than four standard errors.
Result compare_errors(const Measurement& recorded, const Measurement& now);

// The check "baseline-iterations". It fails if the counts have on average grown by over 1% and four standard errors.
Result compare_iterations(const Measurement& recorded, const Measurement& now);

}  // namespace truestep
