// Chooses the worlds of a step that the reference judges, when there are too many that differ to judge them all.
#pragma once

#include "harness/bisect/lockstep.hpp"

namespace truestep {

class Triage {
 public:
  // `claimed` says for each segment whether any difference breaks a claim. Besides those that stand out, `budget`
  // world-steps are spread over the run.
  Triage(const Lockstep& lockstep, std::vector<bool> claimed, std::int64_t budget, std::int64_t steps);

  // In ascending order.
  std::vector<int> choose();

  // The reference has found nothing wrong in this stage of the world, so differences of that size no longer stand out.
  void clear(int world, std::size_t segment, bool judged);

  // Whether the world has had a difference that nobody looked at.
  [[nodiscard]] bool has_passed_over(int world) const { return passed_over_[world]; }

  std::int64_t differing = 0, chosen = 0;  // world-steps

 private:
  [[nodiscard]] bool demands_a_look(int world) const;

  const Lockstep& lockstep_;
  std::vector<bool> claimed_, passed_over_;
  std::vector<float> cleared_;  // the largest score of each compared buffer
  std::int64_t budget_, steps_, unjudged_ = 0;
};

}  // namespace truestep
