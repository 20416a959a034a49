// Choosing the steps of a run that differ most.
#pragma once

#include <map>

#include "harness/capture/simulation.hpp"

namespace truestep {

// By step, with the reasons for each: the most and the fewest rows, the hardest impact, the worst conditioning, rest,
// the most cones, sleep and waking. Evenly spaced steps make up the number. An unstable run is sampled up to there.
std::map<int, std::string> choose_steps(const mjModel& model, const CaptureSettings& settings);

}  // namespace truestep
