// What a pipeline needs between its stages: copies, and changes of format.
#include "gpu/instruments/carried.hpp"
#include "gpu/mass_factor/elimination.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::instruments {
namespace {

struct TakeState {
  CarriedState state;

  SIMT_DEVICE void operator()(int world, int i) const {
    for (int k = 0; k < CarriedState::count; ++k) {
      if (i < state.now[k].size) state.now[k].of(world)[i] = state.next[k].of(world)[i];
    }
  }
};

void take_state(Call& call) {
  const TakeState body{CarriedState(call)};
  int longest = 0;
  for (const Words& array : body.state.now) longest = std::max(longest, array.size);
  launch_per_item(call, call.worlds(), longest, body);
}

struct alignas(8) DenseEntry {
  std::int16_t row, column;
  std::int32_t slot;  // −1 for a 0
};

// The square of each tree that is not diagonal, row by row. Scattered stores of the other entries alone would take four
// times as long.
struct DenseEntries {
  int count;
  const DenseEntry* device;

  explicit DenseEntries(Call& call) {
    const Forest& forest = call.prepared<ForestTables>().host;
    std::vector<DenseEntry> entries;
    for (int i = 0; i < forest.dofs; ++i) {
      for (int j = forest.tree_start[forest.tree_of[i]]; j < forest.tree_start[forest.tree_of[i] + 1]; ++j) {
        const int above = std::min(i, j);
        const int below = std::max(i, j);
        const int slot = below < forest.subtree_end[above] ? forest.row_start[below] + forest.depth(above) : -1;
        if (slot < 0 && forest.is_diagonal(forest.tree_of[i])) continue;
        entries.push_back({static_cast<std::int16_t>(i), static_cast<std::int16_t>(j), slot});
      }
    }
    count = static_cast<int>(entries.size());
    device = call.table(entries);
  }
};

// The entries that are not listed are left alone, and must be 0. A thread moves one entry of several worlds, so that
// their loads are in flight together.
struct DenseMass {
  static constexpr int worlds_of_thread = 8;
  Worlds worlds;
  DenseEntries entries;
  Vectors<const float> sparse;
  Matrices<float> dense;

  SIMT_DEVICE void operator()(int group, int item) const {
    const DenseEntry entry = entries.device[item];
    const int first = group * worlds_of_thread;
    float values[worlds_of_thread];
    SIMT_UNROLL
    for (int k = 0; k < worlds_of_thread; ++k)
      values[k] = entry.slot >= 0 && first + k < worlds.count ? sparse[first + k][entry.slot] : 0;
    SIMT_UNROLL
    for (int k = 0; k < worlds_of_thread; ++k) {
      if (worlds.has(first + k)) dense[first + k](entry.row, entry.column) = values[k];
    }
  }
};

void dense_mass(Call& call) {
  const DenseMass body{call.worlds(), call.prepared<DenseEntries>(), call.vectors<const float>("M"),
                       call.matrices<float>("dense_M")};
  launch_per_item(call, {divide_up(body.worlds.count, DenseMass::worlds_of_thread), {}}, body.entries.count, body);
}

// For rule::trace_scale.
struct InertiaTraces {
  Forest forest;
  Vectors<const float> M;
  Vectors<float> of_trees;
  Scalars<float> mean;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    float total = 0;
    for (int tree = 0; tree < forest.trees; ++tree) {
      float trace = 0;
      for (int dof = forest.tree_start[tree]; dof < forest.tree_start[tree + 1]; ++dof)
        trace += M[world][forest.diagonal(dof)];
      of_trees[world][tree] = trace;
      total += trace;
    }
    mean[world] = total / static_cast<float>(forest.dofs);
  }
};

void inertia_traces(Call& call) {
  const InertiaTraces body{call.prepared<ForestTables>().device, call.vectors<const float>("M"),
                           call.vectors<float>("tree_inertia"), call.scalars<float>("meaninertia")};
  launch_per_item(call, call.worlds(), 1, body, 32);
}

// LᵀDL of every tree, from a factor in which some are dense blocks. Those are multiplied out and factored again.
struct SparseFactor {
  Forest forest;
  Vectors<const float> given, given_inverse, qU;
  Vectors<const std::int32_t> tree_dense;
  Vectors<float> qLD, qLDiagInv;

  SIMT_DEVICE void operator()(int world, int tree) const {
    const int first = forest.tree_start[tree];
    const int size = forest.size(tree);
    const bool dense = tree_dense[world][tree] != 0;
    const bool block = dense && !forest.is_diagonal(tree);
    for (int i = first; i < first + size; ++i) {
      for (int slot = forest.row_start[i]; slot <= forest.diagonal(i); ++slot) {
        float& entry = qLD[world][slot];
        if (block) {
          const Vector<const float> U = qU[world].from(forest.block_start[tree]);
          const int j = forest.column[slot] - first;
          entry = dot(Vector<const float>{&U[i - first], size * U.stride}, Vector<const float>{&U[j], size * U.stride},
                      j + 1);
        } else {
          entry = dense ? 1 / given_inverse[world][i] : given[world][slot];
        }
      }
      if (!block) qLDiagInv[world][i] = given_inverse[world][i];
    }
    for (int i = first + size - 1; block && i >= first; --i)
      qLDiagInv[world][i] = mass_factor::eliminate(forest, qLD[world], i);
  }
};

void sparse_factor(Call& call) {
  const SparseFactor body{call.prepared<ForestTables>().device,
                          call.vectors<const float>("given_qLD", Call::optional),
                          call.vectors<const float>("given_qLDiagInv"),
                          call.vectors<const float>("qU"),
                          call.vectors<const std::int32_t>("tree_dense"),
                          call.vectors<float>("qLD"),
                          call.vectors<float>("qLDiagInv")};
  launch_per_item(call, call.worlds(), body.forest.trees, body, 32);
}

const Registration registrations[]{
    instrument("instrument/take-state", "the state and the warm start, from the results of the last step", take_state),
    instrument("instrument/dense-mass", "both triangles of M, from its sparse layout", dense_mass),
    instrument("instrument/inertia-traces", "the trace of M of each tree, and the mean of its diagonal",
               inertia_traces),
    instrument("instrument/sparse-factor", "qLD and qLDiagInv of all trees, dense ones too", sparse_factor),
};

}  // namespace
}  // namespace truestep::gpu::instruments
