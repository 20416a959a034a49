// The features of a model's actuators and tendons.
#pragma once

#include <set>

#include "harness/step/compiled_model.hpp"

namespace truestep {

void add_force_features(const CompiledModel& model, std::set<std::string>& found);

}  // namespace truestep
