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

// The two edges of a pyramid between small trees, such as free bodies. Their rows of M⁻¹Jᵀ stay in registers.
class SmallPair {
 public:
  static constexpr int most_dofs = 6;

  SIMT_DEVICE static bool fits(const RowSpans& spans) { return larger(spans.low.count, spans.high.count) <= most_dofs; }

  SIMT_DEVICE SmallPair(const PackedWorld& w, int first) : spans_(w.J.spans_of(first)) {
    SIMT_UNROLL
    for (int edge = 0; edge < 2; ++edge) {
      const float* const row = w.A.data + (first + edge) * w.A.row_stride;
      load(low_[edge], row, spans_.low.count);
      load(high_[edge], row + spans_.low.count, spans_.high.count);
    }
  }

  // As PackedWorld::entry, for both edges.
  [[nodiscard]] SIMT_DEVICE Floats<2> entries(const Jacobian& J, int other) const {
    const RowSpans theirs = J.spans_of(other);
    Floats<2> sums{};
    add(spans_.low, low_, theirs, &J.values(other, 0), sums);
    if (spans_.high.count > 0) add(spans_.high, high_, theirs, &J.values(other, 0), sums);
    return sums;
  }

 private:
  SIMT_DEVICE static void load(float (&to)[most_dofs], const float* from, int count) {
    SIMT_UNROLL
    for (int k = 0; k < most_dofs; ++k) to[k] = k < count ? from[k] : 0;
  }

  SIMT_DEVICE static void add(const Span& span, const float (&solved)[2][most_dofs], const RowSpans& theirs,
                              const float* row, Floats<2>& sums) {
    const bool is_low = theirs.low.first == span.first;
    if (is_low ? theirs.low.count == 0 : (theirs.high.first != span.first || theirs.high.count == 0)) return;
    const float* const own = row + (is_low ? 0 : theirs.low.count);
    SIMT_UNROLL
    for (int k = 0; k < most_dofs; ++k) {
      const float entry = k < span.count ? own[k] : 0;
      sums.at[0] = multiply_add(entry, solved[0][k], sums.at[0]);
      sums.at[1] = multiply_add(entry, solved[1][k], sums.at[1]);
    }
  }

  RowSpans spans_;
  float low_[2][most_dofs], high_[2][most_dofs];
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
