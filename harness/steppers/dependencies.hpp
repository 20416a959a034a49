// Which launches of a step may run side by side.
#pragma once

#include "harness/steppers/wiring.hpp"

namespace truestep {

// For each link, the earlier ones that it must wait for, without those that it waits for through another. Two links
// keep their order if one writes a buffer that the other reads or writes.
std::vector<std::vector<std::int32_t>> awaited_links(std::span<const Link> links);

}  // namespace truestep
