// What `explain` and `reduce` begin with: the recording or the run that their argument names, explained.
#pragma once

#include "harness/cli/commands.hpp"
#include "harness/explain/watched_run.hpp"

namespace truestep {

struct Inquired {
  std::string case_name;
  ExplainedRun run;
  RolloutPlan plan;
  bool is_recorded = false;
  std::string expected{};  // as in Outcome
};

Inquired inquire(const Options& options, Detail detail, const std::function<bool()>& interrupted);

}  // namespace truestep
