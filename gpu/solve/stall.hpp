// The end of a Newton solve whose tolerance lies under what rounding lets it reach.
//
// There the increments of a stiff row's residual are too small to change it, while a and M a still take theirs. So the
// gradient stays as it was, and each iteration adds the same wrong step to a. Going on only makes the answer worse.
#pragma once

#include "gpu/solve/row_costs.hpp"

namespace truestep::gpu::solve {

// Most solves have ended by then, and never pay for the test. So few wrong steps stay well inside the gate.
inline constexpr int iterations_before_a_stall = 8;

// |M||a| + |qfrc_smooth| + |J|ᵀ|f|, the size of the terms of one entry of the gradient.
SIMT_DEVICE float gradient_terms(const auto& w, int dof) {
  float size = magnitude(w.qfrc_smooth[dof]);
  SIMT_NO_UNROLL
  for (int other = 0; other < w.dofs; ++other)
    size = multiply_add(magnitude(w.M(other, dof)), magnitude(w.qacc[other]), size);
  float cancellation = 1;
  SIMT_NO_UNROLL
  for (int row = 0; row < w.rows; ++row) {
    // The forces of a cone that slides are multiples of μT − N, and have the rounding of μT + |N|.
    if (!w.has_cones() || w.state[row] != zone::cone) {
      cancellation = 1;
    } else if (!w.continues_cone(row)) {
      const float mu = w.cone_scale(row, 0);
      cancellation = 1 + 2 * w.D[row] * at_least(w.Jaref[row], 0) / (multiply_add(mu, mu, 1.0F) * w.force[row]);
    }
    size = multiply_add(magnitude(w.J(row, dof)), cancellation * magnitude(w.force[row]), size);
  }
  return size;
}

// `promise` is the gain that the next step should bring. Each entry of the gradient is tested by itself, since the
// rounding of one stiff row can be more than all that the other dofs have left to gain.
template <class Team>
SIMT_DEVICE bool has_stalled(const auto& w, const Progress& progress, float promise) {
  if (!w.is_newton() || progress.iterations < iterations_before_a_stall || promise < progress.decrease / 4)
    return false;
  float unsettled = 0;
  for_own<Team>(w.dofs, [&](int dof) {
    if (!(magnitude(w.grad[dof]) <= 2 * epsilon<float> * gradient_terms(w, dof))) unsettled = 1;
  });
  return Team::sum(unsettled) == 0;
}

}  // namespace truestep::gpu::solve
