// One pass of a lockstep over a rollout, up to the first violation.
#pragma once

#include <set>

#include "harness/bisect/divergence.hpp"
#include "harness/bisect/lockstep.hpp"

namespace truestep {

struct SearchPlan {
  WorldRange worlds;
  std::int64_t steps, budget;   // of world-steps for the reference
  std::int64_t first_step = 0;  // earlier ones are run, but not looked at
  bool with_claims = true;
  std::function<bool()> interrupted{};
};

struct Search {
  std::optional<Divergence> first_bit, violation;
  std::set<std::string> differing_stages;
  std::int64_t steps = 0, differing = 0, judged = 0;  // the last two are world-steps
  bool may_be_earlier = false;                        // the violation's world had differences that were not judged
  std::string note;                                   // why it ended early
  std::vector<Unjudged> unjudged;

  // Notes the first place of each part that these findings leave unjudged.
  void add_unjudged(const std::vector<Finding>& findings, const std::string& stage, std::int64_t step,
                    std::int64_t world);
};

Search search_for_divergence(const StepperChoice& good, const StepperChoice& bad, const SearchPlan& plan);

}  // namespace truestep
