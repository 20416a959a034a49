// Joins the JSON of several runs into one object of the same form.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// Several rollouts and bisects are listed under `rollouts` and `bisects`. `missing` names each shard that is not there.
Json merge_results(const std::vector<fs::path>& paths);

// The same form for a single command's JSON.
Json as_merged(const Json& json);

bool has_failure(const Json& merged);

}  // namespace truestep
