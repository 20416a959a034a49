// The hulls and height fields of a model: taken from a compiled one, and checked in a sample.
#pragma once

#include "harness/step/compiled_model.hpp"
#include "reference/step/step_data.hpp"

namespace truestep {

// Whether it is an array of truestep/shapes.hpp.
bool is_shape_array(const std::string& name);

// Adds those arrays to the rest of the step's model, for the shapes that collide. Throws InputError past a limit.
void add_shapes(const CompiledModel& model, Arrays& arrays);

// Throws InputError for a geom that collides and is no sound shape. The rest of the model is known to be valid.
void check_shapes(const reference::StepModel& m);

}  // namespace truestep
