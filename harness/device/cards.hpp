// The cards of one vendor in this machine.
#pragma once

#include <optional>

#include "harness/device/device.hpp"

namespace truestep {

struct Cards {
  Survey survey{};
  std::string failure_to_open{};
};

// Only the card `to_open` is opened, if it is there. The others may be full, or somebody else's.
Cards find_cards(const std::string& kind, Probe probe, std::optional<int> to_open);

// Whether the kernel shows a card that the back end "cuda" or "hip" is meant for. That takes no vendor's library.
bool machine_has_card(const std::string& kind, const fs::path& root = "/");

// What to say of a module that is not there.
std::string describe_missing(const std::string& module);

}  // namespace truestep
