// The constraint rows by type, as `solve` and `noslip` take them.
#pragma once

#include "harness/stages/common/newton_rows.hpp"
#include "reference/constraints.hpp"

namespace truestep {

// nefc, efc_J, efc_D, efc_type, and what some types need besides.
void check_constraints(const Arrays& sample);

// Without a cone's μ where the sample has none.
template <class Real>
std::vector<reference::Constraint<Real>> constraints_of(const Arrays& sample) {
  std::vector<reference::Constraint<Real>> constraints;
  for (Index row = 0; row < integer(sample, "nefc"); row += constraints.back().size) {
    auto& c =
        constraints.emplace_back(reference::Constraint<Real>{sample.at("efc_type").values<std::int32_t>()[row], row});
    if (c.is_lossy()) c.loss = sample.at("efc_frictionloss").get(row);
    if (c.type != row_type::elliptic) continue;
    const std::int32_t contact = sample.at("efc_id").values<std::int32_t>()[row];
    c.size = sample.at("contact_dim").values<std::int32_t>()[contact];
    if (sample.contains("contact_mu")) c.scales[0] = sample.at("contact_mu").get(contact);
    for (Index k = 1; k < c.size; ++k) c.scales[k] = sample.at("contact_friction")[contact].get(k - 1);
  }
  return constraints;
}

template <class Real>
reference::ConstraintProblem<Real> constraint_problem(const Arrays& sample) {
  const Index nefc = integer(sample, "nefc");
  return {reference::ListedMatrix<Real>(to_matrix<Real>(sample.at("M"))),
          reference::ListedMatrix<Real>(jacobian_of<Real>(sample)),
          to_vector<Real>(sample.at("qfrc_smooth")),
          to_vector<Real>(sample.at("efc_D"), nefc),
          to_vector<Real>(sample.at("efc_aref"), nefc),
          constraints_of<Real>(sample)};
}

}  // namespace truestep
