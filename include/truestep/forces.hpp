// The parts of the model for tendons, transmissions, activations and the passive forces beyond a joint's linear spring
// and damper. A model has each family of arrays only if it uses it.
#pragma once

#include <cstdint>

namespace truestep {

// The values of these four are MuJoCo's.
namespace wrap_kind {
inline constexpr std::int32_t joint = 1, pulley = 2, site = 3, sphere = 4, cylinder = 5;
}  // namespace wrap_kind

namespace transmission {
inline constexpr std::int32_t joint = 0, joint_in_parent = 1, slider_crank = 2, tendon = 3, site = 4, body = 5;
}  // namespace transmission

namespace activation {
inline constexpr std::int32_t none = 0, integrator = 1, filter = 2, exact_filter = 3, muscle = 4;
}  // namespace activation

inline constexpr std::int32_t affine = 1, muscle_curve = 2;  // of actuator_gaintype and actuator_biastype

// Of actuator_disabled. Either way the actuator has no force, and its activation stands still.
inline constexpr std::int32_t disabled_by_group = 1, disabled_by_flag = 2;
// Of jnt_actgravcomp. The flag that disables the actuators makes it 2, which is neither.
inline constexpr std::int32_t compensated_passively = 0, compensated_by_actuator = 1;

// Newton's method finds where a tendon touches the inside of a geom, to within this angle.
inline constexpr double inside_wrap_tolerance = 1e-6;
inline constexpr int inside_wrap_iterations = 20;
// Without rule::inside_wrap_angle it starts at a sine that is so much below 1.
inline constexpr double inside_wrap_offset = 1e-7;
// The actuators of a tendon count as saturated within this share of its limit, since their sum is rounded.
inline constexpr double tendon_saturation_slack = 1e-5;

// Row i of ten_J or of actuator_J has _rownnz[i] entries from _rowadr[i] on, in ascending columns. ntrn is nu or 0: it
// is 0 if every actuator is affine, acts on a joint and has no activation, and no sensor reads its length.
#define TRUESTEP_FORCE_ARRAYS(INTEGERS, REALS) \
  INTEGERS(tendon_adr, ntendon, 1)             \
  INTEGERS(tendon_num, ntendon, 1)             \
  INTEGERS(tendon_limited, ntendon, 1)         \
  INTEGERS(tendon_actfrclimited, ntendon, 1)   \
  INTEGERS(ten_J_rowadr, ntendon, 1)           \
  INTEGERS(ten_J_rownnz, ntendon, 1)           \
  REALS(tendon_solref_lim, ntendon, 2)         \
  REALS(tendon_solimp_lim, ntendon, 5)         \
  REALS(tendon_solref_fri, ntendon, 2)         \
  REALS(tendon_solimp_fri, ntendon, 5)         \
  REALS(tendon_range, ntendon, 2)              \
  REALS(tendon_actfrcrange, ntendon, 2)        \
  REALS(tendon_margin, ntendon, 1)             \
  REALS(tendon_stiffness, ntendon, 1)          \
  REALS(tendon_stiffnesspoly, ntendon, 2)      \
  REALS(tendon_damping, ntendon, 1)            \
  REALS(tendon_dampingpoly, ntendon, 2)        \
  REALS(tendon_armature, ntendon, 1)           \
  REALS(tendon_frictionloss, ntendon, 1)       \
  REALS(tendon_lengthspring, ntendon, 2)       \
  REALS(tendon_length0, ntendon, 1)            \
  REALS(tendon_invweight0, ntendon, 1)         \
  INTEGERS(ten_J_colind, nJten, 1)             \
  INTEGERS(wrap_type, nwrap, 1)                \
  INTEGERS(wrap_objid, nwrap, 1)               \
  REALS(wrap_prm, nwrap, 1)                    \
  INTEGERS(actuator_trntype, ntrn, 1)          \
  INTEGERS(actuator_dyntype, ntrn, 1)          \
  INTEGERS(actuator_actadr, ntrn, 1)           \
  INTEGERS(actuator_actlimited, ntrn, 1)       \
  INTEGERS(actuator_actearly, ntrn, 1)         \
  INTEGERS(actuator_disabled, ntrn, 1)         \
  INTEGERS(actuator_J_rowadr, ntrn, 1)         \
  INTEGERS(actuator_J_rownnz, ntrn, 1)         \
  REALS(actuator_dynprm, ntrn, 10)             \
  REALS(actuator_actrange, ntrn, 2)            \
  REALS(actuator_cranklength, ntrn, 1)         \
  REALS(actuator_acc0, ntrn, 1)                \
  REALS(actuator_lengthrange, ntrn, 2)         \
  INTEGERS(actuator_J_colind, nJtrn, 1)        \
  INTEGERS(act_actuatorid, na, 1)              \
  REALS(jnt_stiffnesspoly, npolyjnt, 2)        \
  REALS(dof_dampingpoly, npolydof, 2)          \
  REALS(body_gravcomp, ngravbody, 1)           \
  INTEGERS(jnt_actgravcomp, ngravjnt, 1)       \
  REALS(opt_density, nfluid, 1)                \
  REALS(opt_viscosity, nfluid, 1)              \
  REALS(opt_wind, nfluid, 3)                   \
  REALS(geom_fluid, nfluidgeom, 12)

struct ForceCounts {
  int ntendon = 0, nJten = 0, nwrap = 0, ntrn = 0, nJtrn = 0, na = 0;
  // Each is 0, or the number of all joints, dofs, bodies or geoms. nfluid is 0 or 1.
  int npolyjnt = 0, npolydof = 0, ngravbody = 0, ngravjnt = 0, nfluid = 0, nfluidgeom = 0;
};

namespace limit {
inline constexpr int actuators = 65536, tendons = 16384;
// Of all tendons together, and of all entries of ten_J or of actuator_J.
inline constexpr int path_elements = 1 << 18, moment_arms = 1 << 20;
}  // namespace limit

}  // namespace truestep
