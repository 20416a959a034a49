// `check`: every stage of a dump, in constant memory.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/check/dump.hpp"
#include "harness/core/shard.hpp"
#include "harness/results/result.hpp"

namespace truestep {

struct CheckPlan {
  DumpOptions options{};
  std::string kernel = "dump";  // the variants are named STAGE/KERNEL
  std::string command{};        // that repeats it, if there is one
  std::optional<int> sample{};
  Shard shard{};
  bool quiet = false;  // it is a piece of a run that shows its own progress
};

struct CheckReport {
  std::vector<Outcome> outcomes;
  std::set<std::string> assumed;
};

// One wide value anywhere makes it a float64 kernel, so only then can the samples be judged.
Type find_precision(const StageDump& stage, const DumpReader& reader, const DumpOptions& options);

// Calls visit(the number of the first, some samples, their findings) until it returns false. Returns the precision.
using BatchVisitor = std::function<bool(std::int64_t first, const Samples&, const std::vector<std::vector<Finding>>&)>;
Type judge_stage_dump(const Dump& dump, const StageDump& stage, const CheckPlan& plan, std::set<std::string>& assumed,
                      const BatchVisitor& visit);

std::string command_to_check(const std::string& path, const DumpOptions& options);

CheckReport check_dump(const Dump& dump, const CheckPlan& plan);

// The keys of `results_as_json`, and `assumed`.
Json check_as_json(const CheckReport& report);

// A sample's step and world, if the dump is of a rollout.
std::pair<std::int64_t, std::int64_t> step_and_world(const Dump& dump, std::int64_t sample);

}  // namespace truestep
