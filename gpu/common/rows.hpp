// Constraint rows, and the weights W with which they enter H = M + JᵀWJ.
#pragma once

#include "gpu/common/arithmetic.hpp"
#include "gpu/module/call.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu {

struct WorldRows {
  int count;
  Matrix<const float> J;
  Vector<const float> D;
  Vector<const std::int32_t> state, id, contact_dim, contact_efc_address;
  Matrix<const float> contact_H;

  // Rows from `count` on are padding and may hold anything.
  [[nodiscard]] SIMT_DEVICE bool contributes(int row) const {
    return row < count && (state[row] == zone::quadratic || state[row] == zone::cone);
  }

  // (WJ)[row, dof] of a row that contributes. W is D on a quadratic row and contact_H on a cone's block.
  [[nodiscard]] SIMT_DEVICE float weighted(int row, int dof) const {
    if (state[row] == zone::quadratic)
      return planted(Fault::tf32_hessian) ? as_tf32(D[row] * J(row, dof)) : D[row] * J(row, dof);
    const int contact = id[row];
    const int first = contact_efc_address[contact];
    const int dim = contact_dim[contact];
    float sum = 0;
    for (int k = 0; k < dim; ++k) {
      sum = multiply_add(contact_H(contact, (row - first) * dim + k), J(first + k, dof), sum);
    }
    return sum;
  }
};

struct Rows {
  Scalars<const std::int32_t> nefc;
  Matrices<const float> J;
  Vectors<const float> D;
  Vectors<const std::int32_t> state, id, contact_dim, contact_efc_address;
  Matrices<const float> contact_H;

  explicit Rows(const Call& call, bool may_be_absent = false)
      : nefc(call.scalars<const std::int32_t>("nefc", may_be_absent)),
        J(call.matrices<const float>("efc_J", may_be_absent)),
        D(call.vectors<const float>("efc_D", may_be_absent)),
        state(call.vectors<const std::int32_t>("efc_state", may_be_absent)),
        id(call.vectors<const std::int32_t>("efc_id", Call::optional)),
        contact_dim(call.vectors<const std::int32_t>("contact_dim", Call::optional)),
        contact_efc_address(call.vectors<const std::int32_t>("contact_efc_address", Call::optional)),
        contact_H(call.matrices<const float>("contact_H", Call::optional)) {}

  [[nodiscard]] SIMT_ANYWHERE bool present() const { return nefc.data != nullptr; }
  [[nodiscard]] SIMT_ANYWHERE int capacity() const { return state.size; }

  SIMT_DEVICE WorldRows operator[](int world) const {
    return {present() ? nefc[world] : 0, J[world],        D[world], state[world], id[world], contact_dim[world],
            contact_efc_address[world],  contact_H[world]};
  }
};

}  // namespace truestep::gpu
