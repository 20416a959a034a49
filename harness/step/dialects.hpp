// The dialects of truestep/dialect.hpp by name.
#pragma once

#include "harness/core/array.hpp"
#include "truestep/dialect.hpp"

namespace truestep {

// Arrays without `rules` follow MuJoCo 3.12.
std::int32_t rules_of(const Arrays& arrays);

// Throws InputError for a name that is none.
std::int32_t rules_named(const std::string& dialect);
// Of a version such as "4.2.0". Throws InputError for one before 3.12.
std::int32_t rules_of_release(const std::string& version);

// For a set that is no dialect's, the names of its rules.
std::string dialect_name(std::int32_t rules);

// Gives the arrays the rules of a dialect, and keeps those of the model's options. `shape` is that of one number for
// each sample.
void set_dialect(Arrays& arrays, std::int32_t dialect, const Shape& shape);

// Throws InputError for a bit that is no rule.
void check_rules(const Arrays& sample);

}  // namespace truestep
