// Choosing the steps of a run that differ most.
#pragma once

#include <map>

#include "harness/capture/simulation.hpp"

namespace truestep {

struct ChosenSteps {
  std::map<int, std::string> reasons;  // by step
  int most_contacts, most_rows;        // of any step of the run
};

// By step, with the reasons for each: the most and the fewest rows, the hardest impact, the worst conditioning, rest,
// the most cones, sleep and waking. Evenly spaced steps make up the number. An unstable run is sampled up to there.
ChosenSteps choose_steps(const Mujoco& mujoco, const CaptureSettings& settings);

}  // namespace truestep
