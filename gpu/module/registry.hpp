// The module's variants, and what it takes to run one.
#pragma once

#include "gpu/module/variant.hpp"

namespace truestep::gpu {

// All variants by name, once every Registration has run. Completes the tunables that choose among a stage's variants.
const std::map<std::string_view, Variant>& close_registry();

const Variant& find_variant(std::string_view name);

void tune(Settings& settings, const Tunable& tunable, int value);
void run_variant(const Variant& variant, Call& call, int precision);
void reset_variant(const Variant& variant, Call& call);

}  // namespace truestep::gpu
