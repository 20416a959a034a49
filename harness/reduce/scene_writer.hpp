// From the arrays of a model and a state to the scene of scene_text.hpp.
#pragma once

#include "harness/reduce/scene_text.hpp"

namespace truestep {

// It has no applied forces. The sensors are left out unless they are asked for, since no state depends on them.
void write_scene(const Scenario& scenario, const Arrays& state, bool with_sensors, pugi::xml_document& scene);

// A keyframe has no place for applied forces, so each becomes a motor that has it in this state.
void add_applied_forces(const Scenario& scenario, const Arrays& state, pugi::xml_document& scene);

// The bodies' frames and velocities in a state.
Arrays frames_of(const Arrays& model, const Arrays& state);

}  // namespace truestep
