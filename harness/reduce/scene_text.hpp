// A model and a state as MJCF. The state stays beside its joints and actuators, in attributes that begin with "_", so
// that it follows every cut. MuJoCo's own writer would round all to six digits.
#pragma once

#include <pugixml.hpp>

#include "harness/core/files.hpp"
#include "harness/step/scenario.hpp"

namespace truestep {

// The numbers of an attribute, and the shortest text that gives them back in float32.
std::vector<double> numbers_in(const pugi::xml_attribute& attribute);
void set_numbers(pugi::xml_node node, const char* name, std::span<const double> values, int digits = 0);

struct SceneSize {
  std::size_t bodies, geoms, joints, actuators, vertices, bytes;
};

SceneSize size_of_scene(const pugi::xml_document& scene);
std::string describe(const SceneSize& size);

// The file's text, with the state as its keyframe, and `command` as a text of the model.
std::string scene_text(const pugi::xml_document& scene, const std::string& command = "");

// Whether the file has the keyframe that `reduce` writes.
bool is_reduced_model(const fs::path& path);

}  // namespace truestep
