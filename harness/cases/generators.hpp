// The samples of the generated families. Stored goldens depend on every bit of these: add settings, change none.
#pragma once

#include "harness/core/array.hpp"
#include "harness/core/random.hpp"

namespace truestep {

using SampleSettings = std::map<std::string, double>;

// H and b.
Arrays generate_matrix(int n, const SampleSettings& settings, Random& random);

// M, the rows, b, and a path of active sets.
Arrays generate_rows(int n, const SampleSettings& settings, Random& random);

}  // namespace truestep
