// Narrows a divergence in the solve down to an iteration, a phase, and the variants of hessian and cholesky.
#pragma once

#include "harness/bisect/divergence.hpp"
#include "harness/bisect/lockstep.hpp"

namespace truestep {

// `by_bound` says that the judge has failed the solve; otherwise the bits are followed. If the solver's parts are to
// blame, they take its place among the culprits.
void look_inside_solve(const Lockstep& lockstep, int world, std::size_t segment, bool by_bound, Divergence& found);

}  // namespace truestep
