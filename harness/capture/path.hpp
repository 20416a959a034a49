// Turns one sample's calls into a sample as goldens store it.
#pragma once

#include "harness/storage/golden.hpp"

namespace truestep {

// The last call's arrays under their own names, and the earlier ones as NAME_path.
inline Arrays with_path(std::vector<Arrays> calls) {
  Arrays sample = calls.back();
  calls.pop_back();
  for (const auto& [name, path] : stack(calls)) sample[name + "_path"] = path;
  return sample;
}

// Deals samples of rows and right-hand sides to the two stages. `cholesky` gets the rest by Stage::link_inputs.
inline void add_newton_systems(Golden& golden, const std::vector<Arrays>& samples) {
  for (const auto& [name, array] : stack(samples)) {
    golden.stages[name == "b" || name == "b_path" ? "cholesky" : "hessian"].in[name] = array;
  }
}

}  // namespace truestep
