// Runs the lockstep's last step again with some stages swapped for the good side's, to see which are to blame.
#pragma once

#include <set>

#include "harness/bisect/divergence.hpp"
#include "harness/bisect/lockstep.hpp"

namespace truestep {

// A variant that gives other but valid values is not to blame for what a later stage makes of them. So a swap keeps
// the world's values as they were, and changes all else that a variant leaves behind: padding, and stray writes.
class Swaps {
 public:
  Swaps(const Lockstep& lockstep, int world, std::size_t segment);
  Swaps(const Swaps&) = delete;
  Swaps& operator=(const Swaps&) = delete;

  // The fewest of the bad side's segments with which `shows` is still true.
  std::set<std::size_t> minimise(const std::function<bool()>& shows, std::vector<Experiment>& experiments) const;

 private:
  void replay(const std::set<std::size_t>& of_bad) const;

  const Lockstep& lockstep_;
  int world_;
  std::size_t segment_;
  Arrays values_;
};

// Whether the bad side's stage gives other bits from one run on the same inputs to the next. Its outputs are put back.
bool differs_from_itself(const Lockstep& lockstep, int world, std::size_t segment);

// The first stage at which the last step throws when it is run stage by stage, if the device is still usable.
std::optional<std::size_t> find_failing_segment(const Lockstep& lockstep);

}  // namespace truestep
