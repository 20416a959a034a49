// Sets of things that are joined, directly or through others.
#pragma once

#include <numeric>
#include <vector>

#include "reference/scalar.hpp"

namespace truestep::reference {

class Islands {
 public:
  explicit Islands(Index count) : leader_(count) { std::iota(leader_.begin(), leader_.end(), 0); }

  // The least member of the same set.
  Index of(Index member) {
    while (leader_[member] != member) member = leader_[member] = leader_[leader_[member]];
    return member;
  }

  void join(Index a, Index b) {
    const auto [least, other] = std::minmax({of(a), of(b)});
    leader_[other] = least;
  }

 private:
  std::vector<Index> leader_;
};

}  // namespace truestep::reference
