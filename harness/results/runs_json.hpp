// The runs and their results as JSON, which is the form in which they are stored, merged and tallied.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// Keys are only ever added, so every release so far has written this one.
inline constexpr int result_schema = 1;

// The keys `samples`, `runs` and `results`.
Json results_as_json(const std::vector<Outcome>& outcomes, const std::string& profile);

// The way back from that, as far as a report needs it. Entries of `runs` with the same names are added up.
std::vector<Outcome> outcomes_from_json(const Json& json);

Json run_as_json(const Outcome& outcome);
Json samples_as_json(const std::vector<Outcome>& outcomes);

// What tells the run of an entry of `runs` or `results` from the others.
std::string run_key(const Json& entry);

}  // namespace truestep
