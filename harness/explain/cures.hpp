// Changes of an unstable model under which the true steps stay sound. Each is tried from the recording's step `from`.
#pragma once

#include "harness/explain/sources.hpp"

namespace truestep {

// Whether a change of the source's own parameters stops the blow-up: of a gain, a spring, a damper or a solref.
bool has_own_cure(const Recording& recording, int from, const Source& source);

// Those changes, and those of the integrator, the timestep, the armature and the solver's cap, as far as they last.
std::vector<std::string> cures_of(const Recording& recording, int from, const Source& source, const Rise& rise);

}  // namespace truestep
