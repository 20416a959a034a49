// The arrays of the `noslip` stage.
#pragma once

#include "gpu/common/jacobian.hpp"
#include "gpu/common/rules.hpp"
#include "gpu/common/teams.hpp"
#include "truestep/contract.hpp"

namespace truestep::gpu::noslip {

struct World {
  int rows, most_sweeps;
  float least_improvement;
  bool relative;  // rule::relative_noslip
  Matrix<const float> A, friction;
  Vector<const float> b, D, frictionloss, primal;
  Vector<const std::int32_t> type, id, contact_dim;
  Vector<float> force;
  Vector<std::int32_t> sweeps;

  [[nodiscard]] SIMT_DEVICE float entry(int row, int other) const { return A(row, other); }
};

// A is not stored, but its factors are: a row of `A` has the entries of M⁻¹Jᵀ.
struct PackedWorld : World {
  Jacobian J;

  [[nodiscard]] SIMT_DEVICE float entry(int row, int other) const {
    const RowSpans theirs = J.spans_of(other);
    float sum = 0;
    J.spans_of(row).for_both([&](const Span& span, int place) {
      if (const int their_place = theirs.place(span.first); their_place >= 0)
        sum = add_products(&J.values(other, their_place), &A(row, place), span.count, sum);
    });
    return sum;
  }
};

struct Problem {
  Worlds worlds;
  std::int32_t rules;
  int dofs;
  Scalars<const std::int32_t> nefc, iterations;
  Scalars<const float> tolerance, meaninertia;
  Matrices<const float> A, J, friction;
  Vectors<const float> b, D, frictionloss, primal;
  Vectors<const std::int32_t> type, id, contact_dim;
  Vectors<float> force;
  Vectors<std::int32_t> sweeps;

  explicit Problem(const Call& call)
      : worlds(call.worlds()),
        rules(rules_of(call)),
        dofs(Jacobians(call).dofs),
        nefc(call.scalars<const std::int32_t>("nefc")),
        iterations(call.scalars<const std::int32_t>("noslip_iterations")),
        tolerance(call.scalars<const float>("noslip_tolerance")),
        meaninertia(call.scalars<const float>("meaninertia")),
        A(call.matrices<const float>("efc_A")),
        J(call.matrices<const float>("efc_J")),
        friction(call.matrices<const float>("contact_friction", Call::optional)),
        b(call.vectors<const float>("efc_b")),
        D(call.vectors<const float>("efc_D")),
        frictionloss(call.vectors<const float>("efc_frictionloss", Call::optional)),
        primal(call.vectors<const float>("efc_force_primal")),
        type(call.vectors<const std::int32_t>("efc_type")),
        id(call.vectors<const std::int32_t>("efc_id", Call::optional)),
        contact_dim(call.vectors<const std::int32_t>("contact_dim", Call::optional)),
        force(call.vectors<float>("efc_force")),
        sweeps(call.vectors<std::int32_t>("efc_sweeps")) {}

  SIMT_DEVICE World operator[](int w) const {
    return {nefc[w],
            iterations[w],
            tolerance[w] * (meaninertia[w] * static_cast<float>(dofs)),
            (rules & rule::relative_noslip) != 0,
            A[w],
            friction[w],
            b[w],
            D[w],
            frictionloss[w],
            primal[w],
            type[w],
            id[w],
            contact_dim[w],
            force[w],
            sweeps[w]};
  }
};

}  // namespace truestep::gpu::noslip
