// An engine leaves the arrays of a sleeping tree as they were. A dump says by the input `tree_awake` which trees it has
// computed, and only those are judged.
#pragma once

#include "harness/step/model.hpp"

namespace truestep {

class AwakeTrees {
 public:
  // Throws InputError if `tree_awake` does not fit the model.
  AwakeTrees(const Arrays& in, const reference::StepModel& m);

  [[nodiscard]] bool are_all() const { return awake_.empty(); }
  [[nodiscard]] bool has_tree(int tree) const { return are_all() || tree < 0 || awake_[tree] != 0; }

  // Whether both geoms are fixed or asleep, and at least one is asleep.
  [[nodiscard]] bool leaves_out_pair(int first, int second) const;

  // The tree of each entry along the first axis of an output, or −1. It is empty for an axis without trees.
  [[nodiscard]] std::vector<int> trees_along(const std::string& output) const;

 private:
  const reference::StepModel& m_;
  std::span<const std::int32_t> awake_;
};

}  // namespace truestep
