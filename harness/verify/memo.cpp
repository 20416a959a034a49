#include "harness/verify/memo.hpp"

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/results/trial.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// Past this, a large case would gain less time than it costs memory.
constexpr std::size_t most_bytes_of_a_run = std::size_t{32} << 20;

bool is_small(const std::vector<Arrays>& run) {
  return !run.empty() && byte_count(run.back()) * run.size() < most_bytes_of_a_run;
}

// The constants only size an instance, and must not change what it computes.
Arrays without_constants(const Stage& stage, Arrays call) {
  for (const Field& field : stage.inputs()) {
    if (field.constant) call.erase(field.name);
  }
  return call;
}

}  // namespace

std::vector<Finding> Memo::findings(const Stage& stage, const Trial& trial) {
  const std::string key = hash_arrays(trial.outputs.front());
  std::unique_lock lock(mutex_);
  const auto [first, last] = findings_.equal_range(key);
  for (auto entry = first; entry != last; ++entry) {
    const auto& [known, findings] = entry->second;
    if (known.outputs == trial.outputs && known.inputs == trial.inputs && known.names == trial.names &&
        known.sharp == trial.sharp)
      return findings;
  }
  lock.unlock();
  std::vector<Finding> findings = judge_trial(stage, trial);
  lock.lock();
  // A trial keeps the whole batch alive that its arrays are views of.
  if (!is_small(trial.outputs) || findings_.size() > 256) findings_.clear();
  findings_.emplace(key, std::pair(trial, findings));
  return findings;
}

void Memo::remember(const Stage& stage, const Variant& variant, Type precision, const std::vector<Arrays>& calls,
                    const Run& run) {
  if (variant.claims(TRUESTEP_STATEFUL) || !variant.claims(TRUESTEP_REPEATABLE) || !is_small(run)) return;
  const std::scoped_lock lock(mutex_);
  for (std::size_t call = 0; call < calls.size(); ++call) {
    calls_.insert({{variant.name(), precision}, {without_constants(stage, calls[call]), run[call]}});
  }
}

std::optional<Run> Memo::recall(const Stage& stage, const Variant& variant, Type precision,
                                const std::vector<Arrays>& calls) const {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = calls_.equal_range({variant.name(), precision});
  Run run;
  for (const Arrays& call : calls) {
    const Arrays inputs = without_constants(stage, call);
    const auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second.inputs == inputs; });
    if (found == last) return std::nullopt;
    run.push_back(found->second.outputs);
  }
  return run;
}

Arrays Memo::truth_without_rows(const Stage& stage, const Arrays& in) {
  const std::scoped_lock lock(mutex_);
  if (truth_without_rows_.empty()) truth_without_rows_ = compute_truth(stage, in);
  return truth_without_rows_;
}

}  // namespace truestep
