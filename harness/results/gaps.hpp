// What the counts of samples show to be unjudged. docs/outcomes.md gives the rules.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// What one run lists and what its counts show, each under the run's names. `of_a_shard` says that other shards may hold
// more of its samples.
std::vector<Unjudged> unjudged_of(const Outcome& outcome, bool of_a_shard);

// Of all the runs of one command: each case in which nothing was judged, though something had to be.
std::vector<Unjudged> unjudged_cases(const std::vector<const Outcome*>& outcomes);

// Whether it only repeats a count of samples that the tables have too.
bool is_a_count(const Unjudged& part);

}  // namespace truestep
