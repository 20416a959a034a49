// Every constant of a verdict that was chosen and not derived. The judges, the screen on the device and the reports all
// read them here. docs/constants.md gives the false alarms and the detection that were measured with them.
#pragma once

namespace truestep::thresholds {

namespace solve {

// A gate is this many times the error that the tolerance and rounding typically leave.
inline constexpr double newton_factor = 4, cg_factor = 16;
// A solve as shipped may stop this many floors from the minimiser, since rounding also sways its stop test.
inline constexpr double shipped_floors = 4;
// Past this u·κ, honest Newton solves begin to fail the gates.
inline constexpr double worst_conditioning = 0.01;
// The truth's own error may be this fraction of the floor.
inline constexpr double truth_margin = 0.01;
// A row whose residual is within this many roundings of a kink may be taken either way.
inline constexpr double kink_roundings = 8;
// Another order of rounding can slow a solver, and so can another line search, but neither by this factor.
inline constexpr int slowest_solver = 4;
// A line search that may evaluate the cost this often is taken to find the minimum. It is MuJoCo's default.
inline constexpr int thorough_search = 50;
// The least cap of the float64 solver of a solve that says it has converged. It is MuJoCo's default.
inline constexpr int ample_cap = 100;
// A search may take a slope for 0 if it is within this many roundings of its terms, as MuJoCo Warp's does.
inline constexpr double slope_roundings = 16;
// The balance may stand for an entry of Jᵀf only if the two may differ by this share of the dof's unit of force.
inline constexpr double least_imbalance = 1.0 / 32;
// Twelve bisections of a bracket from α/2 to α, or from α to 2α, with a factor of 4 to spare.
inline constexpr double step_resolution = 0x1p-10;
// In units of u·κ. An updated factor loses more than a fresh one, and this only places a failure that is known.
inline constexpr double loosest_newton_direction = 64;

}  // namespace solve

namespace noslip {

// The forces may be this many floors from the reference's after the same sweeps.
inline constexpr double floors = 4;
// In squared radii of a cone. Where MuJoCo's iteration on the multiplier ends further out than the first, or rounding
// decides whether the block is singular, the forces are held only to the second.
inline constexpr double unfinished_cone = 2, widest_cone = 4;

}  // namespace noslip

namespace tail {

// The share of honest solves that stop early on a stiff row, and of long runs that may fail by that chance.
inline constexpr double honest_rate = 2e-5, false_alarms = 1e-3;

}  // namespace tail

namespace bias {

// Signed errors are in floors. Each is clipped, and their mean may differ from 0 by this much and its standard errors.
inline constexpr double clip = 4, tolerated_mean = 0.1, standard_errors = 4;

}  // namespace bias

namespace envelope {

// The nearby trajectories are disturbed by this relative amount. An envelope wider than `widest` judges nothing.
inline constexpr double disturbance = 16 * 0x1p-24, widest = 0.01;
inline constexpr int nearby_trajectories = 8;
// A world is out of its envelope at this many widths, and a run fails once this many worlds are out.
inline constexpr double tolerated_widths = 4;
inline constexpr int worlds_out_to_fail = 3;
// In a whole step of RK4 each solve may be 4 tolerances off, and a later evaluation may repeat that error once.
inline constexpr double solves_in_a_step = 8;

}  // namespace envelope

namespace contact {

// A patch is flush where it rises by less than this slope between its corners. MuJoCo's multi-contact takes twice it.
inline constexpr double flush_slope = 0.04;
// Two edges whose common normal is within this angle of a face's stand for that face.
inline constexpr double level_angle = 1e-3;
// The contacts of a flush patch span this share of its width. The largest quadrilateral in any patch spans over 0.39.
inline constexpr double least_span = 0.25;

}  // namespace contact

namespace baseline {

// A loss of accuracy or a growth of the iteration counts fails if it exceeds both its own limit and its noise.
inline constexpr double tolerated_bits = 1, tolerated_growth = 0.01, standard_errors = 4;
// Far below any honest typical ratio, so that an error of exactly zero does not make every other one look huge.
inline constexpr double negligible_ratio = 1e-4;
// What the timed rounds do not show of the difference in speed between two processes.
inline constexpr double unseen_noise = 0.03;

}  // namespace baseline

namespace tally {

// A run is incomplete once a variant's own outputs excuse more than this share of its samples on a case.
inline constexpr double most_excused = 0.5;

}  // namespace tally

}  // namespace truestep::thresholds
