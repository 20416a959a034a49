// Applies a stage's acceptance rule to every sample of a run.
#pragma once

#include "harness/verify/result.hpp"
#include "harness/verify/runs.hpp"

namespace truestep {

struct Judgement {
  std::vector<Result> results;  // one for each check, with its worst sample
  std::map<std::string, std::vector<double>> errors;
  int judged = 0, beyond_float32 = 0;
};

// `calls`, `run` and `truth` have the same samples.
Judgement judge_run(const Stage& stage, const std::vector<Arrays>& calls, const Run& run, const Arrays& truth,
                    Type precision, const std::function<void()>& alive);

}  // namespace truestep
