// What a bisect has found, for people and for programs.
#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/results/result.hpp"

namespace truestep {

void print_bisection(const Bisection& found);
Json bisection_as_json(const Bisection& found);

}  // namespace truestep
