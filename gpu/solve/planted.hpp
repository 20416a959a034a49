// The faults of the solvers that take more than a line.
#pragma once

#include "gpu/solve/problem.hpp"

namespace truestep::gpu::solve {

SIMT_DEVICE float stiffness_error(const World& w) {
  if (planted(Fault::stiff_now_and_then) || planted(Fault::stiff_hardly_ever)) {
    // The problem's own bits decide, so that the step can be repeated.
    std::uint32_t word = 0;
    for (int row = 0; row < w.rows; ++row) {
      std::uint32_t bits = 0;
      __builtin_memcpy(&bits, &w.aref[row], sizeof bits);
      word = (word ^ bits) * 0x9E3779B1U;
    }
    return (word >> 8) % (planted(Fault::stiff_now_and_then) ? 200 : 10000) == 0 ? 1.01F : 1;
  }
  if (planted(Fault::stiff_by_a_percent)) return 1.01F;
  if (planted(Fault::stiff_by_a_millionth)) return 1.000001F;
  return planted(Fault::stiff_by_a_trace) ? 1.0001F : 1;
}

// With every row taken as quadratic, which gives the cost's size.
SIMT_DEVICE float whole_cost(const World& w) {
  float sum = 0;
  for (int dof = 0; dof < w.dofs; ++dof) sum += (w.qacc[dof] - w.qacc_smooth[dof]) * (w.Ma[dof] - w.qfrc_smooth[dof]);
  for (int row = 0; row < w.rows; ++row) sum += w.force[row] * w.force[row] / w.D[row];
  return sum / 2;
}

// One entry of Jᵀf, given the right one.
SIMT_DEVICE float spoil_force(const auto& w, int dof, float sum) {
  if (planted(Fault::scaled_force)) return sum * 1.0001F;
  if (!planted(Fault::tf32_gradient)) return sum;
  sum = 0;
  for (int row = 0; row < w.rows; ++row) sum = multiply_add(as_tf32(w.J(row, dof)), as_tf32(w.force[row]), sum);
  return sum;
}

// Of a solve that has just ended.
template <class Team>
SIMT_DEVICE void spoil_answer(const World& w, const Progress& progress) {
  if (!faults_built_in || progress.live || w.rows == 0) return;
  float bias = planted(Fault::bias_of_an_ulp) ? 0x1p-23F : 0;
  if (planted(Fault::bias_of_a_millionth)) bias = 1e-6F;
  if (planted(Fault::bias_of_ten_millionths)) bias = 1e-5F;
  float steps = planted(Fault::extra_step) ? progress.alpha : 0;
  if (planted(Fault::early_stop)) steps = -progress.alpha;
  for (int dof = Team::lane(); dof < w.dofs; dof += Team::width()) {
    if (bias != 0) w.qacc[dof] *= 1 + bias;
    if (steps != 0) w.qacc[dof] += steps * w.search[dof];
  }
}

}  // namespace truestep::gpu::solve
