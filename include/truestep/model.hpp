// The compiled model, as the stages of the whole step take it. Names and values are MuJoCo's; docs/step.md has the
// rest.
#pragma once

#include <cstdint>

#include "truestep/contract.hpp"
#include "truestep/dialect.hpp"
#include "truestep/forces.hpp"
#include "truestep/sensors.hpp"
#include "truestep/shapes.hpp"

namespace truestep {

namespace joint_type {
inline constexpr std::int32_t free = 0, ball = 1, slide = 2, hinge = 3;
inline constexpr int positions[] = {7, 4, 1, 1}, dofs[] = {6, 3, 1, 1};
}  // namespace joint_type

namespace equality_type {
inline constexpr std::int32_t connect = 0, weld = 1, joint = 2, tendon = 3;
}  // namespace equality_type

namespace integrator {
inline constexpr std::int32_t euler = 0, rk4 = 1, implicit = 2, implicitfast = 3;
}  // namespace integrator

// RK4 runs all stages so many times in a step.
inline constexpr int rk4_evaluations = 4;

inline constexpr std::int32_t site_operands = 6;   // of eq_objtype
inline constexpr std::int32_t elliptic_cones = 1;  // of opt_cone
// Of eq_active0: the rows are 0 in every state. They are left out, but a kernel may keep them.
inline constexpr std::int32_t idle_equality = 2;
// A contact's tangent is found by cross products if less than this is left of its hint in the plane of contact.
inline constexpr double least_projection = 1e-2;
inline constexpr double least_friction = 1e-5, least_impedance = 1e-4, most_impedance = 0.9999;

// INTEGERS(name, count, width) and REALS(name, count, width), for the arrays that mjModel has under the same name.
#define TRUESTEP_MODEL_ARRAYS(INTEGERS, REALS) \
  REALS(qpos0, nq, 1)                          \
  REALS(qpos_spring, nq, 1)                    \
  INTEGERS(body_parentid, nbody, 1)            \
  INTEGERS(body_rootid, nbody, 1)              \
  INTEGERS(body_weldid, nbody, 1)              \
  INTEGERS(body_mocapid, nbody, 1)             \
  INTEGERS(body_treeid, nbody, 1)              \
  INTEGERS(body_jntadr, nbody, 1)              \
  INTEGERS(body_jntnum, nbody, 1)              \
  INTEGERS(body_dofadr, nbody, 1)              \
  INTEGERS(body_dofnum, nbody, 1)              \
  REALS(body_pos, nbody, 3)                    \
  REALS(body_quat, nbody, 4)                   \
  REALS(body_ipos, nbody, 3)                   \
  REALS(body_iquat, nbody, 4)                  \
  REALS(body_mass, nbody, 1)                   \
  REALS(body_subtreemass, nbody, 1)            \
  REALS(body_inertia, nbody, 3)                \
  REALS(body_invweight0, nbody, 2)             \
  INTEGERS(jnt_type, njnt, 1)                  \
  INTEGERS(jnt_qposadr, njnt, 1)               \
  INTEGERS(jnt_dofadr, njnt, 1)                \
  INTEGERS(jnt_limited, njnt, 1)               \
  INTEGERS(jnt_actfrclimited, njnt, 1)         \
  REALS(jnt_pos, njnt, 3)                      \
  REALS(jnt_axis, njnt, 3)                     \
  REALS(jnt_stiffness, njnt, 1)                \
  REALS(jnt_range, njnt, 2)                    \
  REALS(jnt_actfrcrange, njnt, 2)              \
  REALS(jnt_margin, njnt, 1)                   \
  REALS(jnt_solref, njnt, 2)                   \
  REALS(jnt_solimp, njnt, 5)                   \
  INTEGERS(dof_bodyid, nv, 1)                  \
  INTEGERS(dof_jntid, nv, 1)                   \
  INTEGERS(dof_parentid, nv, 1)                \
  INTEGERS(dof_simplenum, nv, 1)               \
  INTEGERS(dof_treeid, nv, 1)                  \
  REALS(dof_armature, nv, 1)                   \
  REALS(dof_damping, nv, 1)                    \
  REALS(dof_frictionloss, nv, 1)               \
  REALS(dof_invweight0, nv, 1)                 \
  REALS(dof_M0, nv, 1)                         \
  REALS(dof_length, nv, 1)                     \
  REALS(dof_solref, nv, 2)                     \
  REALS(dof_solimp, nv, 5)                     \
  INTEGERS(tree_bodyadr, ntree, 1)             \
  INTEGERS(tree_bodynum, ntree, 1)             \
  INTEGERS(tree_dofadr, ntree, 1)              \
  INTEGERS(tree_dofnum, ntree, 1)              \
  INTEGERS(geom_type, ngeom, 1)                \
  INTEGERS(geom_bodyid, ngeom, 1)              \
  INTEGERS(geom_contype, ngeom, 1)             \
  INTEGERS(geom_conaffinity, ngeom, 1)         \
  INTEGERS(geom_condim, ngeom, 1)              \
  INTEGERS(geom_priority, ngeom, 1)            \
  REALS(geom_size, ngeom, 3)                   \
  REALS(geom_pos, ngeom, 3)                    \
  REALS(geom_quat, ngeom, 4)                   \
  REALS(geom_friction, ngeom, 3)               \
  REALS(geom_solmix, ngeom, 1)                 \
  REALS(geom_solref, ngeom, 2)                 \
  REALS(geom_solimp, ngeom, 5)                 \
  REALS(geom_margin, ngeom, 1)                 \
  REALS(geom_gap, ngeom, 1)                    \
  INTEGERS(site_bodyid, nsite, 1)              \
  REALS(site_pos, nsite, 3)                    \
  REALS(site_quat, nsite, 4)                   \
  INTEGERS(pair_geom1, npair, 1)               \
  INTEGERS(pair_geom2, npair, 1)               \
  INTEGERS(pair_dim, npair, 1)                 \
  REALS(pair_friction, npair, 5)               \
  REALS(pair_solref, npair, 2)                 \
  REALS(pair_solreffriction, npair, 2)         \
  REALS(pair_solimp, npair, 5)                 \
  REALS(pair_margin, npair, 1)                 \
  REALS(pair_gap, npair, 1)                    \
  INTEGERS(exclude_signature, nexclude, 1)     \
  INTEGERS(eq_type, neq, 1)                    \
  INTEGERS(eq_objtype, neq, 1)                 \
  INTEGERS(eq_obj1id, neq, 1)                  \
  INTEGERS(eq_obj2id, neq, 1)                  \
  INTEGERS(eq_active0, neq, 1)                 \
  REALS(eq_data, neq, 11)                      \
  REALS(eq_solref, neq, 2)                     \
  REALS(eq_solimp, neq, 5)                     \
  INTEGERS(actuator_trnid, nu, 2)              \
  INTEGERS(actuator_gaintype, nu, 1)           \
  INTEGERS(actuator_biastype, nu, 1)           \
  INTEGERS(actuator_ctrllimited, nu, 1)        \
  INTEGERS(actuator_forcelimited, nu, 1)       \
  REALS(actuator_gear, nu, 6)                  \
  REALS(actuator_gainprm, nu, 10)              \
  REALS(actuator_biasprm, nu, 10)              \
  REALS(actuator_ctrlrange, nu, 2)             \
  REALS(actuator_forcerange, nu, 2)

// The arrays above, the shapes, the forces, the sensors, and those that are made from mjModel's options and flags.
#define TRUESTEP_MODEL_FIELDS(INTEGERS, REALS) \
  TRUESTEP_MODEL_ARRAYS(INTEGERS, REALS)       \
  TRUESTEP_SHAPE_ARRAYS(INTEGERS, REALS)       \
  TRUESTEP_FORCE_ARRAYS(INTEGERS, REALS)       \
  TRUESTEP_SENSOR_ARRAYS(INTEGERS, REALS)      \
  INTEGERS(tree_may_sleep, ntree, 1)           \
  INTEGERS(opt_cone, once, 1)                  \
  INTEGERS(opt_integrator, once, 1)            \
  INTEGERS(opt_filterparent, once, 1)          \
  INTEGERS(opt_refsafe, once, 1)               \
  INTEGERS(opt_eulerdamp, once, 1)             \
  REALS(opt_timestep, once, 1)                 \
  REALS(opt_gravity, once, 3)                  \
  REALS(opt_impratio, once, 1)                 \
  REALS(opt_sleep_tolerance, once, 1)

// It owns nothing. An array whose count is 0 is null.
template <class Real>
struct Model : ShapeCounts, ForceCounts, SensorCounts {
  int nq = 0, nv = 0, nu = 0, nbody = 0, njnt = 0, ntree = 0, ngeom = 0, nsite = 0, npair = 0, nexclude = 0, neq = 0;
  int once = 1;
  std::int32_t rules = 0;  // of truestep/dialect.hpp

#define TRUESTEP_INTEGERS(name, count, width) const std::int32_t* name = nullptr;
#define TRUESTEP_REALS(name, count, width) const Real* name = nullptr;
  TRUESTEP_MODEL_FIELDS(TRUESTEP_INTEGERS, TRUESTEP_REALS)
#undef TRUESTEP_INTEGERS
#undef TRUESTEP_REALS

  // Calls visit(name, pointer, the count's name, count, width) for each array.
  template <class Visit>
  void for_each(const Visit& visit) {
#define TRUESTEP_VISIT(name, count, width) visit(#name, name, #count, count, width);
    TRUESTEP_MODEL_FIELDS(TRUESTEP_VISIT, TRUESTEP_VISIT)
#undef TRUESTEP_VISIT
  }
};

}  // namespace truestep
