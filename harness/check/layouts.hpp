// From the ways in which engines store their arrays to the stages' own.
#pragma once

#include <cmath>

#include "harness/check/dump.hpp"

namespace truestep {

// Integers get their type, sparse matrices become dense, padding is cut off or cleared, and triangles are completed.
// Throws InputError, starting with "in/" or "out/", where the arrays leave a doubt.
void to_standard_layout(const Stage& stage, const DumpOptions& options, Samples& samples,
                        std::set<std::string>& assumed);

// The part of that for the square matrices.
void complete_triangles(const DumpOptions& options, Samples& samples);

// What padding and unused triangles usually hold.
inline bool is_blank(double value) { return value == 0 || std::isnan(value); }

}  // namespace truestep
