// What one worker has already run and judged for one stage of one case. Many variants are twins of one other, and give
// the same bits, so most of that work would be done again and again.
#pragma once

#include <mutex>

#include "harness/verify/runs.hpp"

namespace truestep {

// Threads may share one.
class Memo {
 public:
  // `judge_trial`, unless the same inputs have had the same outputs before.
  std::vector<Finding> findings(const Stage& stage, const Trial& trial);

  // Nothing is kept of a variant whose outputs depend on more than its inputs.
  void remember(const Stage& stage, const Variant& variant, Type precision, const std::vector<Arrays>& calls,
                const Run& run);
  [[nodiscard]] std::optional<Run> recall(const Stage& stage, const Variant& variant, Type precision,
                                          const std::vector<Arrays>& calls) const;

  // `in` has no rows, so options make no difference and it is the same for every variant.
  Arrays truth_without_rows(const Stage& stage, const Arrays& in);

 private:
  struct Known {
    Arrays inputs, outputs;
  };

  mutable std::mutex mutex_;
  std::multimap<std::pair<std::string, Type>, Known> calls_;
  std::multimap<std::string, std::pair<Trial, std::vector<Finding>>> findings_;
  Arrays truth_without_rows_;
};

}  // namespace truestep
