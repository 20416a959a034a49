// Whether the two sides have promised each other's bits.
#pragma once

#include "harness/steppers/pipeline.hpp"

namespace truestep {

// The promise in words, or nothing.
std::string claim_between(const Pipeline& good, const Pipeline& bad, const std::string& stage);

}  // namespace truestep
