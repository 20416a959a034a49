// The one account of how a command ends. The exit status and every report's headline come from here.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/results/known.hpp"

namespace truestep {

// The JSON's `outcome`.
enum class Ending { pass, incomplete, fail };

const char* name_of(Ending ending);

// A failure of a run's check, of a timing or of a bisect.
struct Failure {
  RunName run;
  std::string check, reason;
  std::string known{};  // if it is expected: why
  bool of_a_run = false;
};

class Tally {
 public:
  // Of what `merge_results` or `as_merged` gives. `known` adds to the entries that the results bring with them.
  explicit Tally(Json merged, const std::vector<Known>& known = {});

  [[nodiscard]] Ending ending() const;
  [[nodiscard]] ExitStatus status() const;
  // "Fail: 3 of 120 runs failed", or the like.
  [[nodiscard]] std::string headline() const;

  // Each has all its unjudged parts, and what is expected is marked.
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }
  [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }
  // Only those of a run have a precision.
  [[nodiscard]] const std::vector<Unjudged>& unjudged() const { return unjudged_; }
  [[nodiscard]] const std::vector<Known>& known() const { return known_; }
  [[nodiscard]] std::string device() const { return merged_.at("device").at("description"); }

  // The merged JSON, with what `annotate` adds.
  [[nodiscard]] const Json& json() const { return merged_; }
  // Adds `outcome`, `unjudged` and `known` to the JSON that was tallied, and marks the failures that are expected.
  void annotate(Json& json) const;

 private:
  // The reason of the first entry that expects it, or nothing.
  std::string match(bool failure, const RunName& run, const std::string& check_or_what);
  void reach(const RunName& run);
  const Failure& add_failure(const RunName& run, const std::string& check, const std::string& reason);
  const Unjudged& add_unjudged(Unjudged part, int of_part);

  void count_run(Outcome& outcome);
  void count_timings();
  void count_bisects();
  void count_commands();

  Json merged_;
  bool of_a_shard_;
  std::vector<Known> known_;
  std::vector<Outcome> outcomes_;
  std::vector<Failure> failures_;
  std::vector<Unjudged> unjudged_;
};

}  // namespace truestep
