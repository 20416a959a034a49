// Changes of an unstable model under which the true steps stay sound. Each is tried from the recording's step `from`.
#pragma once

#include "harness/explain/sources.hpp"

namespace truestep {

// Those of the source's own parameters: a gain, a spring, a damper or a solref.
std::vector<std::string> cures_of_source(const Recording& recording, int from, const Source& source);

// The integrator, the timestep, armature on the joint that runs away, and the solver's cap.
std::vector<std::string> cures_of_step(const Recording& recording, int from, const Rise& rise);

}  // namespace truestep
