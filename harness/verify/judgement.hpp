// Applies a stage's acceptance rule to every sample of a run.
#pragma once

#include "harness/results/result.hpp"
#include "harness/verify/memo.hpp"
#include "harness/verify/runs.hpp"

namespace truestep {

struct Judgement {
  std::vector<Result> results;  // one for each check, with its worst sample
  std::map<std::string, std::vector<double>> errors;
  Coverage coverage;
  std::vector<Unjudged> unjudged;
};

// `calls`, `run` and `truth` have the same samples.
Judgement judge_run(const Stage& stage, const Calls& calls, const Run& run, const Arrays& truth, Type precision,
                    bool sharp, Memo& memo, const std::function<void()>& alive);

}  // namespace truestep
