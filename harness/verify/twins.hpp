// What a claim to another variant's bits asks for.
#pragma once

#include "harness/verify/runs.hpp"

namespace truestep {

// The claimant and its twin, with the tunables under which the claim is made.
std::pair<Variant, Variant> twins_of(const truestep_twin& claim, const Variant& claimant, const Module& module);

// The outputs and worlds that it covers. `calls` and `run` must outlive the result.
BitScope scope_of(const truestep_twin& claim, const Variant& claimant, const Calls& calls, const Run& run);

}  // namespace truestep
