// Generated inputs. They use +, −, ×, ÷ and √ alone, so a recipe gives the same bits on every machine.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

// Each sample is a list of settings such as "condition=1e3 scale=1e6", which
// docs/cases.md explains. Throws InputError for anything that `generate` would not take.
std::string make_recipe(const std::string& generator, int n, std::int64_t seed,
                        const std::vector<std::string>& samples);

// Inputs and sample labels, before Stage::link_inputs.
Golden generate(const std::string& recipe);

}  // namespace truestep
