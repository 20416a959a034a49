// MuJoCo takes shortcuts by fields that its compiler derives from others. No stage reads them, so they must be current.
#pragma once

#include "harness/step/compiled_model.hpp"

namespace truestep {

// Throws InputError if the model was changed after it was compiled, so that MuJoCo would ignore the change.
void require_current_constants(const CompiledModel& model);

}  // namespace truestep
