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

// M on trees of the shape "chain", "bush" or "forest". With rows it is dense, in a whole problem for the solver.
Arrays generate_trees(const std::string& shape, int n, bool with_rows, const SampleSettings& settings, Random& random);
bool asks_for_rows(const SampleSettings& settings);

// What the generators share.
double setting(const SampleSettings& settings, const char* name, double standard);
Array random_values(const Shape& shape, Random& random, double share_of_zeros = 0);
// Near ratio^t for 0 ≤ t ≤ 1, and equal to it at both ends. Unlike std::pow it is the same in every library.
double interpolate_ratio(double ratio, double t);

}  // namespace truestep
