// Follows one world on both sides, to see which decisions a rounding difference goes on to change.
#pragma once

#include "harness/bisect/lockstep.hpp"

namespace truestep {

struct Flip {
  std::int64_t step;
  std::string branch, description;
};

// The first of each kind from the step `from` on and before `end`, in the order in which they come.
std::vector<Flip> find_flips(const StepperChoice& good, const StepperChoice& bad, std::int64_t world, std::int64_t from,
                             std::int64_t end);

}  // namespace truestep
