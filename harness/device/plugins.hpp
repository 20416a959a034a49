// Libraries that add variants to a back end, through the same ABI as its own module.
#pragma once

#include "harness/device/module.hpp"

namespace truestep {

// For the rest of the process. It is first tried in another, so this throws InputError also for one that crashes.
void load_plugin(const fs::path& path);

const std::vector<Module>& plugins();

// " --plugin PATH" for each.
std::string plugin_options();

}  // namespace truestep
