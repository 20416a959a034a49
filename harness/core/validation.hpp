// Checks of the values in an array. Each throws InputError, starting with the array's name.
#pragma once

#include "harness/core/array.hpp"
#include "harness/core/error.hpp"

namespace truestep {

// A scalar that is not there is in range.
void require_range(const Arrays& sample, const std::string& name, double least, double most);
void require_finite(const std::string& name, const Array& values, std::size_t count);
void require_symmetric(const std::string& name, const Array& matrix);

// For the first `count` entries of an integer array, if it is there.
void require_indices(const Arrays& sample, const std::string& name, int least, int limit, std::size_t count = SIZE_MAX);

}  // namespace truestep
