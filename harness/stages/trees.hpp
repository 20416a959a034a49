// The trees of a model and the factor of its M, which several stages take.
#pragma once

#include "harness/stages/matrices.hpp"
#include "reference/mass_factor.hpp"
#include "reference/mass_solve.hpp"

namespace truestep {

// dof_parentid and dof_simplenum.
std::vector<Field> tree_fields();
// Those, qLD and qLDiagInv.
std::vector<Field> factor_fields();
inline const std::vector<std::string> factor_names{"dof_parentid", "dof_simplenum", "qLD", "qLDiagInv"};

// The lengths of the axes trees, nC and blocks. Throws InputError unless the dofs are numbered depth first.
std::map<std::string, std::int64_t> extents_of_forest(const Arrays& sample);

reference::Forest forest_of(const Arrays& sample);
void check_factor(const Arrays& sample);

// qLD, qLDiagInv and qU, correctly rounded. A tree that is not positive definite gets the factor of the identity.
Arrays rounded_factors(const reference::Forest& forest, const reference::Vector<reference::Exact>& M);

// Uᵀ of a tree that has a block.
WideMatrix block_factor(const reference::Tree& tree, const Array& qU);

template <class Real>
reference::MassFactor<Real> mass_factor_of(const Arrays& sample) {
  return {forest_of(sample), to_vector<Real>(sample.at("qLD")), to_vector<Real>(sample.at("qLDiagInv"))};
}

inline std::vector<Field> operator+(std::vector<Field> fields, const std::vector<Field>& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

std::vector<Field> all_optional(std::vector<Field> fields);

}  // namespace truestep
