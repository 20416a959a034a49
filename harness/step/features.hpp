// Which features of truestep/step.hpp a compiled model has.
#pragma once

#include "harness/step/compiled_model.hpp"

namespace truestep {

// A field, a flag or a value that truestep does not know counts as a feature of its own, unless it is at its default.
std::vector<std::string> features_of(const CompiledModel& model);

bool is_covered(const std::string& name);

Uncovered uncovered_features(const CompiledModel& model);

}  // namespace truestep
