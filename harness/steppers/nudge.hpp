// A generated fault: one entry of one output is wrong, in one world, from one step on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace truestep {

struct Nudge {
  std::string stage, output;
  int entry = 0;  // counted through the world's whole array
  std::int64_t world = 0;
  int step = 0;
  double by = 0;  // is added to a real entry; an integer swaps places with the next

  // Of "nudge:stage=rows:output=efc_D:entry=3:world=2:step=700:by=0.01". Empty for the name of another fault.
  static std::optional<Nudge> parse(const std::string& fault);
  [[nodiscard]] std::string text() const;
};

}  // namespace truestep
