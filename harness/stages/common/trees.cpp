#include "harness/stages/common/trees.hpp"

#include "harness/stages/stage_data.hpp"
#include "reference/cholesky.hpp"

namespace truestep {
namespace {

using reference::Exact;

std::span<const std::int32_t> simple_dofs(const Arrays& sample) {
  return sample.contains("dof_simplenum") ? sample.at("dof_simplenum").values<std::int32_t>()
                                          : std::span<std::int32_t>{};
}

void write_block(const reference::Tree& tree, const reference::Matrix<Exact>& M, Array& qU) {
  const reference::Factor<Exact> factored = reference::factor(M).value();
  for (Index j = 0; j < tree.size; ++j) {
    const Exact length = reference::root(factored.D[j]);
    for (Index i = j; i < tree.size; ++i)
      qU.set(tree.block + j * tree.size + i, static_cast<double>(factored.L(i, j) * length));
  }
}

}  // namespace

std::map<std::string, std::int64_t> extents_of_forest(const Arrays& sample) {
  const auto parent = sample.at("dof_parentid").values<std::int32_t>();
  const auto simple = simple_dofs(sample);
  for (int dof = 0; dof < std::ssize(parent); ++dof) {
    int ancestor = dof - 1;
    while (ancestor >= 0 && ancestor != parent[dof]) ancestor = parent[ancestor];
    if (ancestor != parent[dof]) {
      throw InputError("dof_parentid[{}] is {}, and should be -1, the dof before, or one of that dof's ancestors", dof,
                       parent[dof]);
    }
    if (!simple.empty() && ancestor >= 0 && (simple[dof] > 0) != (simple[ancestor] > 0)) {
      throw InputError("dof_simplenum makes one of the dofs {} and {} simple, but not the other of the same tree",
                       ancestor, dof);
    }
  }
  const reference::Forest forest = forest_of(sample);
  return {
      {"trees", forest.trees.size()}, {"nC", forest.entries()}, {"blocks", std::max<Index>(forest.block_entries, 1)}};
}

reference::Forest forest_of(const Arrays& sample) {
  return {sample.at("dof_parentid").values<std::int32_t>(), simple_dofs(sample)};
}

void check_factor(const Arrays& sample) {
  const Array& inverse = sample.at("qLDiagInv");
  require_finite("qLD", sample.at("qLD"), sample.at("qLD").size());
  require_finite("qLDiagInv", inverse, inverse.size());
  for (std::size_t dof = 0; dof < inverse.size(); ++dof) {
    if (inverse.get(dof) <= 0) throw InputError("qLDiagInv[{}] is {}, and must be positive", dof, inverse.get(dof));
  }
}

Arrays rounded_factors(const reference::Forest& forest, const reference::Vector<Exact>& M) {
  reference::Vector<Exact> F = M;
  reference::Vector<Exact> inverse(forest.dofs());
  Array qU(Type::float32, {std::max<Index>(forest.block_entries, 1)});
  for (const reference::Tree& tree : forest.trees) {
    const bool definite = reference::factor_tree(forest, tree, F);
    for (Index i = tree.first; i < tree.first + tree.size; ++i) {
      if (!definite)
        F.segment(forest.row_start[i], forest.depth(i) + 1) =
            reference::Vector<Exact>::Unit(forest.depth(i) + 1, forest.depth(i));
      inverse[i] = 1 / F[forest.slot(i, i)];
    }
    if (tree.block >= 0) write_block(tree, reference::to_dense(forest, tree, definite ? M : F), qU);
  }
  return {{"qLD", to_array(F, Type::float32)}, {"qLDiagInv", to_array(inverse, Type::float32)}, {"qU", qU}};
}

reference::Matrix<double> dense_mass(const reference::Forest& forest, const reference::Vector<double>& M) {
  reference::Matrix<double> dense = reference::Matrix<double>::Zero(forest.dofs(), forest.dofs());
  for (const reference::Tree& tree : forest.trees)
    dense.block(tree.first, tree.first, tree.size, tree.size) = reference::to_dense(forest, tree, M);
  return dense;
}

Arrays inertia_traces(const reference::Forest& forest, const reference::Vector<double>& M) {
  reference::Vector<double> traces = reference::Vector<double>::Zero(std::ssize(forest.trees));
  for (Index number = 0; number < traces.size(); ++number) {
    const reference::Tree& tree = forest.trees[number];
    for (Index dof = tree.first; dof < tree.first + tree.size; ++dof) traces[number] += M[forest.slot(dof, dof)];
  }
  return {{"tree_inertia", to_array(traces, Type::float64)},
          {"meaninertia", filled(Type::float64, {}, traces.sum() / static_cast<double>(forest.dofs()))}};
}

WideMatrix block_factor(const reference::Tree& tree, const Array& qU) {
  WideMatrix L = WideMatrix::Zero(tree.size, tree.size);
  for (Index j = 0; j < tree.size; ++j) {
    for (Index i = j; i < tree.size; ++i) L(i, j) = qU.get(tree.block + j * tree.size + i);
  }
  return L;
}

}  // namespace truestep
