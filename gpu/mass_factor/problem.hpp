// The arrays of the `mass-factor` stage: M = LᵀDL, or UᵀU on a tree that is stored as a dense block.
#pragma once

#include "gpu/cholesky/pivot.hpp"
#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu::mass_factor {

struct Problem {
  Worlds worlds;
  Forest forest;
  Vectors<const float> M;
  Vectors<const std::int32_t> tree_awake;
  Vectors<float> qLD, qLDiagInv, qU;
  Vectors<std::int32_t> tree_dense, breakdown;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        forest(call.prepared<ForestTables>().device),
        M(call.vectors<const float>("M")),
        tree_awake(call.vectors<const std::int32_t>("tree_awake", Call::optional)),
        qLD(call.vectors<float>("qLD", call.has("qU"))),
        qLDiagInv(call.vectors<float>("qLDiagInv")),
        qU(call.vectors<float>("qU", Call::optional)),
        tree_dense(call.vectors<std::int32_t>("tree_dense", !call.has("qU"))),
        breakdown(call.vectors<std::int32_t>("breakdown")) {
    if (call.planted(Fault::contiguous_factor)) qLD.world_stride = qLD.size;
  }

  [[nodiscard]] SIMT_DEVICE bool is_asleep(int world, int tree) const {
    return tree_awake.data != nullptr && tree_awake[world][tree] == 0 && !planted(Fault::woken_trees);
  }

  [[nodiscard]] SIMT_DEVICE bool is_bad_pivot(int world, int dof, float pivot) const {
    return cholesky::is_bad_pivot(pivot, cholesky::pivot_floor(M[world][forest.diagonal(dof)]));
  }

  SIMT_DEVICE void report(int world, int tree, bool dense, bool broke) const {
    if (tree_dense.data != nullptr) tree_dense[world][tree] = dense ? 1 : 0;
    breakdown[world][tree] = broke ? 1 : 0;
  }
};

}  // namespace truestep::gpu::mass_factor
