// The constraint rows that `hessian` sums and that the stateful `cholesky` variants follow.
#pragma once

#include "harness/stages/common/matrices.hpp"
#include "reference/updates.hpp"

namespace truestep {

// M, J, D, the states and the cones' blocks.
void check_rows(const Arrays& sample);
// Returns nefc.
int check_jacobian(const Arrays& sample);

// Each call's flips, and whether it had to rebuild or says that it did. Without rows, every call rebuilds.
std::vector<reference::Update> updates_of(const Trial& trial);

template <class Real>
reference::Matrix<Real> jacobian_of(const Arrays& sample) {
  return to_matrix<Real>(sample.at("efc_J"), integer(sample, "nefc"), sample.at("efc_J").extent(1));
}

template <class Real>
reference::HessianInput<Real> hessian_input(const Arrays& sample) {
  const auto nefc = static_cast<Index>(sample.at("nefc").get(0));
  const auto state = sample.at("efc_state").values<std::int32_t>();
  reference::HessianInput<Real> in{.M = to_matrix<Real>(sample.at("M")),
                                   .J = jacobian_of<Real>(sample),
                                   .D = to_matrix<Real>(sample.at("efc_D"), nefc, 1),
                                   .state = {state.begin(), state.begin() + nefc}};
  for (Index row = 0; row < nefc; ++row) {
    if (state[row] != zone::cone) continue;
    const std::int32_t contact = sample.at("efc_id").values<std::int32_t>()[row];
    const Index dim = sample.at("contact_dim").values<std::int32_t>()[contact];
    in.cones.push_back({row, to_matrix<Real>(sample.at("contact_H")[contact], dim, dim)});
    row += dim - 1;
  }
  return in;
}

}  // namespace truestep
