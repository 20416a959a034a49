// The arrays of the `mass-solve` stage: M x = y.
#pragma once

#include "gpu/mass_solve/factor.hpp"

namespace truestep::gpu::mass_solve {

struct Problem {
  Worlds worlds;
  Factor factor;
  Vectors<const std::int32_t> tree_dense;
  Vectors<const float> y;
  Vectors<float> x;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        factor(call),
        tree_dense(call.vectors<const std::int32_t>("tree_dense", Call::optional)),
        y(call.vectors<const float>("y")),
        x(call.vectors<float>("x")) {}

  [[nodiscard]] SIMT_DEVICE bool is_dense(int world, int tree) const {
    return tree_dense.data != nullptr && tree_dense[world][tree] != 0;
  }
};

// `mass-solve/level-gather`, which leaves dense trees alone.
void solve_sparse_trees_by_level(Call& call, const Problem& problem);

}  // namespace truestep::gpu::mass_solve
