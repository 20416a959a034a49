// Geoms and their contacts as a figure of a page.
#pragma once

#include "harness/stages/drawing.hpp"

namespace truestep {

// Both views, with the kernel's contacts beside the true ones.
std::string drawing_figure(const Drawing& drawing);

}  // namespace truestep
