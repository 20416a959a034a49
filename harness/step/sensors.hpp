// The arrays of truestep/sensors.hpp: taking them from a compiled model, checking them, and naming what they leave out.
#pragma once

#include "harness/step/compiled_model.hpp"
#include "harness/step/model.hpp"

namespace truestep {

bool is_sensor_array(const std::string& name);

// Whether MuJoCo computes any, covered or not.
bool has_sensors(const CompiledModel& model);

// The features of its sensors that cost the whole stage. If no sensor is covered, they are the kinds that it has.
std::vector<std::string> features_that_cost_all_sensors(const CompiledModel& model);

// For a model whose stage `sensors` is covered.
void add_sensors(const CompiledModel& model, Arrays& arrays);

// Throws InputError for arrays that would lead a kernel astray. The rest of the model is valid.
void check_sensors(const reference::StepModel& m);

// Its element in MJCF, such as "gyro".
std::string name_of_sensor_type(int type);

// The feature of a sensor with this type and this value of sensor_uncovered, such as "rangefinder sensors".
std::string feature_of_sensor(int type, int uncovered);

}  // namespace truestep
