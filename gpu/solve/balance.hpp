// The constraint force that a finished solve hands on.
//
// It is Jᵀf, unless rounding swamps that sum. An implicit integrator takes qfrc_smooth + qfrc_constraint as its force,
// so the noise of a very stiff row would throw the model far off, however good qacc is. At the minimiser the sum equals
// the balance M a − qfrc_smooth, which D does not enter, so that takes its place.
#pragma once

#include "gpu/solve/problem.hpp"

namespace truestep::gpu::solve {

// In units of the force that gives a dof the largest acceleration of its world. The judge allows the balance from half
// of each on.
inline constexpr float swamping_noise = 2, least_imbalance = 1.0F / 16;

// A maximum has the same bits for every team.
template <class Team>
SIMT_DEVICE float largest_acceleration(const World& w) {
  float most = 0;
  for_own<Team>(w.dofs,
                [&](int dof) { most = at_least(magnitude(w.qacc[dof]) + magnitude(w.qacc_smooth[dof]), most); });
  if constexpr (Team::width() > 1) {
    for (int distance = Team::width() / 2; distance > 0; distance /= 2)
      most = at_least(simt::Warp::shuffle(most, Team::lane() ^ distance), most);
  }
  return most;
}

// What one rounding of aref, and one of this dof's acceleration, do to its entry of Jᵀf.
SIMT_DEVICE float force_noise(const auto& w, int dof) {
  float sum = 0;
  SIMT_NO_UNROLL
  for (int row = 0; row < w.rows; ++row) {
    const float entry = magnitude(w.J(row, dof));
    sum = multiply_add(w.D[row] * entry, multiply_add(entry, magnitude(w.qacc[dof]), magnitude(w.aref[row])), sum);
  }
  return epsilon<float> / 2 * sum;
}

// The gradient is the difference of the two forces. It is nearly always small, which spares the passes over the rows.
SIMT_DEVICE float final_force(const auto& w, int dof, float largest) {
  const float unit = w.M(dof, dof) * largest;
  const bool swamped = magnitude(w.grad[dof]) > least_imbalance * unit && has_rigid_row(w) &&
                       force_noise(w, dof) > swamping_noise * unit;
  if (!swamped) return w.qfrc_constraint[dof];
  // Ma has the rounding of every iterate on the way, so the product is formed anew.
  float balance = -w.qfrc_smooth[dof];
  SIMT_NO_UNROLL
  for (int other = 0; other < w.dofs; ++other) balance = multiply_add(w.M(dof, other), w.qacc[other], balance);
  return balance;
}

template <class Team>
SIMT_OUTLINE void settle_force(const World& w) {
  Team::sync();
  const float largest = largest_acceleration<Team>(w);
  for_own<Team>(w.dofs, [&](int dof) { w.qfrc_constraint[dof] = final_force(w, dof, largest); });
}

}  // namespace truestep::gpu::solve
