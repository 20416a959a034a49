// Joins the JSON of several commands into one object of the same form.
#pragma once

#include "harness/core/files.hpp"
#include "harness/results/result.hpp"

namespace truestep {

// The shards of one command are added up into what the whole command gives. Different commands stay apart as numbered
// parts, so that one cannot make up for what another left unjudged. Rollouts and bisects are listed under `rollouts`
// and `bisects`, and `missing` names each shard that is not there.
Json merge_results(const std::vector<fs::path>& paths);

// The same in memory. With `one_command` they are added up as shards are.
Json merge_results(const std::vector<Json>& results, bool one_command);

// The same form for a single command's JSON. That of a shard keeps its key `shard`.
Json as_merged(const Json& json);

}  // namespace truestep
