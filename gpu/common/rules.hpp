// The rules of truestep/dialect.hpp that a call follows.
#pragma once

#include "gpu/module/call.hpp"
#include "truestep/dialect.hpp"

namespace truestep::gpu {

// A rule that is added to a dialect is declined by name, until the kernels follow it and it is listed here.
inline constexpr std::int32_t followed_rules = rules_of_mujoco(402) | rule::of_options;

inline std::int32_t rules_of(const Call& call) {
  const auto given = call.constant("rules", Call::optional);
  const std::int32_t rules = given.empty() ? 0 : given[0];
  for (const Rule& one : all_rules) {
    if ((rules & one.bit & ~followed_rules) != 0) Call::decline(std::string("does not follow the rule ") + one.name);
  }
  return rules;
}

}  // namespace truestep::gpu
