// The entry at which two sides' arrays differ.
#pragma once

#include "harness/bisect/divergence.hpp"

namespace truestep {

// The first that differs, or with `largest` the one that differs most for its size.
std::optional<std::size_t> pick_entry(const Array& good, const Array& bad, bool largest);

// Without its subject and its truth.
DifferingValue differing_value(const std::string& name, const Array& good, const Array& bad, std::size_t index);

}  // namespace truestep
