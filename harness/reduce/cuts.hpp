// Cuts a scene down, for as long as a test still finds it failing.
#pragma once

#include <optional>

#include "harness/reduce/scene_text.hpp"

namespace truestep {

// Gives the bodies' frames in the scene's state if it still fails, and else nothing. `cut` says what is being tried.
using SceneTest = std::function<std::optional<Arrays>(const pugi::xml_document& scene, const std::string& cut)>;

// `frames` are those of the scene as it is given, which fails. It ends when no cut is left, or once `stop` says so.
void cut_down(pugi::xml_document& scene, Arrays frames, const SceneTest& fails, const std::function<bool()>& stop);

}  // namespace truestep
