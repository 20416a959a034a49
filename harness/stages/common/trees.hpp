// The trees of a model and the factor of its M, which several stages take.
#pragma once

#include "harness/stages/common/matrices.hpp"
#include "reference/mass_factor.hpp"
#include "reference/mass_solve.hpp"

namespace truestep {

inline const std::vector<std::string> factor_names = names_of(fields_named("@factor"));

// The lengths of the axes trees, nC and blocks. Throws InputError unless the dofs are numbered depth first.
std::map<std::string, std::int64_t> extents_of_forest(const Arrays& sample);

reference::Forest forest_of(const Arrays& sample);
void check_factor(const Arrays& sample);

// qLD, qLDiagInv and qU, correctly rounded. A tree that is not positive definite gets the factor of the identity.
Arrays rounded_factors(const reference::Forest& forest, const reference::Vector<reference::Exact>& M);

// Both triangles of M, from its sparse layout.
reference::Matrix<double> dense_mass(const reference::Forest& forest, const reference::Vector<double>& M);

// For the rule trace-scale: tree_inertia has the trace of each tree's M, and meaninertia the mean of the whole
// diagonal.
Arrays inertia_traces(const reference::Forest& forest, const reference::Vector<double>& M);

// Uᵀ of a tree that has a block.
WideMatrix block_factor(const reference::Tree& tree, const Array& qU);

template <class Real>
reference::MassFactor<Real> mass_factor_of(const Arrays& sample) {
  return {forest_of(sample), to_vector<Real>(sample.at("qLD")), to_vector<Real>(sample.at("qLDiagInv"))};
}

}  // namespace truestep
