// The sparse factor of a tree by one block. Each entry gathers from its row's descendants, so nothing needs an atomic.
#pragma once

#include "gpu/mass_factor/problem.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::mass_factor {

// `width`: 0 lets the model decide. `narrow`: 0 turns off the path on which a warp shares one entry.
inline std::vector<Tunable> gather_tunables() { return {{"width", 0, 0, 256, 32}, {"narrow", 1, 0, 1}}; }

// Takes the trees of more than `dense_limit` dofs, which must be the same in every call of an instance.
void factor_by_gathering(Call& call, const Problem& problem, int dense_limit);

}  // namespace truestep::gpu::mass_factor
