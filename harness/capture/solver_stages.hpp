// Deals captured or generated solver problems to the stages that take them.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

// MuJoCo's own default of 1e-8 is for float64. The GPU engines raise it to this.
inline constexpr double float32_tolerance = 1e-6;

// For a model without no-slip, so that every case has that stage.
inline constexpr int standard_sweeps = 4;

// A sample has the inputs of `solve` and the two options of `noslip`; or, for the stages of M alone, only a sparse M,
// the trees and qfrc_smooth. The rest follows by Stage::link_inputs.
void add_solver_stages(Golden& golden, const std::vector<Arrays>& samples);

// The stages whose inputs all come from others. Until they are linked they are empty, and a file does not keep them.
void add_linked_stages(Golden& golden);

}  // namespace truestep
