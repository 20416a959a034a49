// 64-bit XXH3 digests, as 16 hexadecimal digits.
#pragma once

#include <string>
#include <string_view>

#include "harness/core/array.hpp"

namespace truestep {

std::string hash_text(std::string_view text);

// Covers names, types, shapes and bits.
std::string hash_arrays(const Arrays& arrays);

}  // namespace truestep
