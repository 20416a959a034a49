// Patterns for memory that a kernel must not read, or has yet to write. Each is NaN as a float, NaN when doubled, and
// a huge index. They differ so that a copy of one over another shows.
#pragma once

#include <algorithm>

#include "harness/core/array.hpp"

namespace truestep {

enum class Poison : std::uint32_t { padding = 0x7FFC0BAD, output = 0x7FFC0DEF, guard = 0x7FFC0A11 };

inline void poison(std::span<std::byte> bytes, Poison pattern) {
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / 4, static_cast<std::uint32_t>(pattern));
}

inline bool holds_poison(const Array& array, std::size_t index, Poison pattern) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(array.bytes().data());
  return words[index * size_of(array.type()) / 4] == static_cast<std::uint32_t>(pattern);
}

}  // namespace truestep
