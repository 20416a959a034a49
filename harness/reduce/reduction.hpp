// From a world in trouble to a small model that has the same trouble.
#pragma once

#include "harness/explain/watched_run.hpp"
#include "harness/reduce/scene_text.hpp"

namespace truestep {

struct Reduction {
  SceneSize before{}, after{};
  std::int64_t steps = 0, trials = 0;
  std::vector<std::string> names{};
  std::string command{};  // that shows the trouble again
};

// `output` always has the smallest scene so far. Throws InputError if MJCF cannot express the trouble.
Reduction reduce(const Recording& recording, const Explanation& found, const RolloutPlan& plan, const fs::path& output);

// Runs the plan's pipeline from the step in which the trouble began, with the controls of that step.
ExplainedRun run_again(const Recording& recording, const Explanation& found, const RolloutPlan& plan);

}  // namespace truestep
