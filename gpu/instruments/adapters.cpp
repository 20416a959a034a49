// What a pipeline needs between its stages: copies, and changes of format.
#include "gpu/mass_factor/elimination.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::instruments {
namespace {

template <class T>
struct Copy {
  Vectors<const T> from;
  Vectors<T> to;

  SIMT_DEVICE void operator()(int world, int i) const { to[world][i] = from[world][i]; }
};

template <class T>
void copy(Call& call) {
  const Copy<T> body{call.vectors<const T>("from"), call.vectors<T>("to")};
  launch_per_item(call, call.worlds(), body.to.size, body);
}

// Entries outside the layout are left alone, and must be 0.
struct DenseMass {
  Forest forest;
  Vectors<const float> sparse;
  Matrices<float> dense;

  SIMT_DEVICE void operator()(int world, int i) const {
    for (int slot = forest.row_start[i]; slot <= forest.diagonal(i); ++slot)
      dense[world](i, forest.column[slot]) = dense[world](forest.column[slot], i) = sparse[world][slot];
  }
};

void dense_mass(Call& call) {
  const DenseMass body{call.prepared<ForestTables>().device, call.vectors<const float>("M"),
                       call.matrices<float>("dense")};
  launch_per_item(call, call.worlds(), body.forest.dofs, body);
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
    instrument("instrument/copy-reals", "to = from", copy<float>),
    instrument("instrument/copy-integers", "to = from", copy<std::int32_t>),
    instrument("instrument/dense-mass", "both triangles of M, from its sparse layout", dense_mass),
    instrument("instrument/sparse-factor", "qLD and qLDiagInv of all trees, dense ones too", sparse_factor),
};

}  // namespace
}  // namespace truestep::gpu::instruments
