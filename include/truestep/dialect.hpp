// Where releases and engines differ in what is true. A rule is one such choice, and a dialect is a set of them. The
// constant `rules` of a stage has a bit for each rule that holds; with none, the stage is that of MuJoCo 3.12.
#pragma once

#include <cstdint>

namespace truestep {

namespace rule {
inline constexpr std::int32_t clamped_control_slope = 1 << 0;
inline constexpr std::int32_t gyroscopic_children = 1 << 1;
inline constexpr std::int32_t no_rigid_contact = 1 << 2;
inline constexpr std::int32_t capsule_overlap = 1 << 3;
inline constexpr std::int32_t trace_scale = 1 << 4;
inline constexpr std::int32_t clamped_joint_slope = 1 << 5;
inline constexpr std::int32_t equal_solmix = 1 << 6;
inline constexpr std::int32_t capsule_moved_out = 1 << 7;
inline constexpr std::int32_t relative_noslip = 1 << 8;
inline constexpr std::int32_t series_solmix = 1 << 9;
inline constexpr std::int32_t geometric_friction = 1 << 10;
inline constexpr std::int32_t lesser_friction = 1 << 11;
inline constexpr std::int32_t scale_free_fluid = 1 << 12;
inline constexpr std::int32_t site_orientation = 1 << 13;
inline constexpr std::int32_t inside_wrap_angle = 1 << 14;
inline constexpr std::int32_t homotopic_side = 1 << 15;
inline constexpr std::int32_t munthe_kaas = 1 << 16;
inline constexpr std::int32_t pulling_cable = 1 << 17;
inline constexpr std::int32_t single_chain_slope = 1 << 18;
inline constexpr std::int32_t weld_torque = 1 << 19;
inline constexpr std::int32_t tendon_reaction = 1 << 20;
inline constexpr std::int32_t static_gravity = 1 << 21;
inline constexpr std::int32_t empty_net_slot = 1 << 22;

// These come from a model's options, and not from its dialect.
inline constexpr std::int32_t of_options = series_solmix | geometric_friction | lesser_friction;
// These are left out of a model that has no tendons, transmissions, fluid or RK4, since they change nothing in it.
inline constexpr std::int32_t of_features = scale_free_fluid | site_orientation | inside_wrap_angle | homotopic_side |
                                            munthe_kaas | pulling_cable | single_chain_slope;
// These are left out of a model that has no sensors.
inline constexpr std::int32_t of_sensors = weld_torque | tendon_reaction | static_gravity | empty_net_slot;
inline constexpr std::int32_t all = (1 << 23) - 1;
}  // namespace rule

struct Rule {
  std::int32_t bit;
  const char *name, *stage;
  int since;  // the release of MuJoCo, as 100 times its major number plus its minor one
  const char *summary, *source;
};

// clang-format off
inline constexpr Rule all_rules[]{
    {rule::clamped_control_slope, "clamped-control-slope", "integrate", 313,
     "implicitfast differentiates an actuator at its clamped control", "observed in MuJoCo 3.13"},
    {rule::gyroscopic_children, "gyroscopic-children", "integrate", 314,
     "implicitfast takes the bias force of a free body implicitly even if it has fixed children",
     "observed in MuJoCo 3.14"},
    {rule::no_rigid_contact, "no-rigid-contact", "rows", 315,
     "a contact between two bodies that move as one has no rows", "observed in MuJoCo 3.15"},
    {rule::capsule_overlap, "capsule-overlap", "collision", 317,
     "two capsules within 1e-4 rad of parallel touch at the two ends of their overlap",
     "MuJoCo's changelog of 3.16, and observed in 3.17"},
    {rule::trace_scale, "trace-scale", "solve", 317,
     "the solve and no-slip scale their tolerances by the trace of the present M, and not by meaninertia",
     "MuJoCo's changelog of 3.17"},
    {rule::clamped_joint_slope, "clamped-joint-slope", "integrate", 400,
     "implicitfast leaves out the actuators of a joint or a tendon whose total force is clamped", "MuJoCo's changelog of 4.0"},
    {rule::equal_solmix, "equal-solmix", "collision", 401,
     "two geoms count alike in solref and solimp, whatever their solmix", "MuJoCo's changelog of 4.1"},
    {rule::capsule_moved_out, "capsule-moved-out", "collision", 401,
     "a capsule whose axis is inside a box is collided from where it just touches", "MuJoCo's changelog of 4.1"},
    {rule::relative_noslip, "relative-noslip", "noslip", 402,
     "the multiplier of an elliptic cone is found to a relative tolerance", "MuJoCo's changelog of 4.2"},
    {rule::series_solmix, "series-solmix", "collision", 401,
     "two geoms are springs in series", "MuJoCo's option solmix=\"series\""},
    {rule::geometric_friction, "geometric-friction", "collision", 401,
     "a contact has the geometric mean of its geoms' friction", "MuJoCo's option fricmix=\"geometric\""},
    {rule::lesser_friction, "lesser-friction", "collision", 401,
     "a contact has the lesser of its geoms' friction", "MuJoCo's option fricmix=\"min\""},
    {rule::scale_free_fluid, "scale-free-fluid", "dynamics", 314,
     "the ellipsoid fluid model has no absolute guards, which weaken it on small geoms", "observed in MuJoCo 3.14"},
    {rule::site_orientation, "site-orientation", "dynamics", 315,
     "the rotation between two sites is that between their frames", "observed in MuJoCo 3.15"},
    {rule::inside_wrap_angle, "inside-wrap-angle", "dynamics", 316,
     "a tendon's point inside a geom is found by its angle, and not by the sine of that",
     "MuJoCo's changelog of 3.16"},
    {rule::homotopic_side, "homotopic-side", "dynamics", 400,
     "a tendon goes around a geom as the path through its side site does", "MuJoCo's changelog of 4.0"},
    {rule::munthe_kaas, "munthe-kaas", "integrate", 400,
     "RK4 corrects the angular velocities of ball and free joints", "MuJoCo's changelog of 4.0"},
    {rule::pulling_cable, "pulling-cable", "dynamics", 401,
     "a spatial tendon whose dead band starts at 0 can only pull", "MuJoCo's changelog of 4.1"},
    {rule::single_chain_slope, "single-chain-slope", "integrate", 402,
     "an implicit step leaves out a tendon or an actuator that spans two branches", "MuJoCo's changelog of 4.2"},
    {rule::weld_torque, "weld-torque", "sensors", 314,
     "a weld's torque is that of its rows, scaled and turned into the world", "MuJoCo's changelog of 3.14"},
    {rule::tendon_reaction, "tendon-reaction", "sensors", 314,
     "force and torque sensors feel the pull of spatial tendons", "MuJoCo's changelog of 3.14"},
    {rule::static_gravity, "static-gravity", "sensors", 400,
     "an accelerometer on a body that cannot move feels gravity", "MuJoCo's changelog of 4.0"},
    {rule::empty_net_slot, "empty-net-slot", "sensors", 316,
     "a contact sensor of the net force has no normal and no tangent while it finds nothing", "observed in MuJoCo 3.16"},
};
// clang-format on

constexpr std::int32_t rules_of_mujoco(int release) {
  std::int32_t bits = 0;
  for (const Rule& one : all_rules) bits |= one.since <= release ? one.bit : 0;
  return bits & ~rule::of_options;
}

struct Dialect {
  const char *name, *releases;
  std::int32_t rules;
};

inline constexpr Dialect dialects[]{
    {"mujoco-3.12", "MuJoCo 3.12", rules_of_mujoco(312)},
    {"mujoco-3.13", "MuJoCo 3.13", rules_of_mujoco(313)},
    {"mujoco-3.14", "MuJoCo 3.14", rules_of_mujoco(314)},
    {"mujoco-3.15", "MuJoCo 3.15", rules_of_mujoco(315)},
    {"mujoco-3.16", "MuJoCo 3.16", rules_of_mujoco(316)},
    {"mujoco-3.17", "MuJoCo 3.17", rules_of_mujoco(317)},
    {"mujoco-4.0", "MuJoCo 4.0", rules_of_mujoco(400)},
    {"mujoco-4.1", "MuJoCo 4.1", rules_of_mujoco(401)},
    {"mujoco-4.2", "MuJoCo 4.2 and later, and MuJoCo Warp 4.2", rules_of_mujoco(402)},
    {"genesis-1.4", "Genesis 1.4", rule::equal_solmix | rule::trace_scale},
};

// Two capsules count as parallel up to this squared sine, under rule::capsule_overlap.
inline constexpr double parallel_sine_squared = 1e-8;
// Under rule::relative_noslip the squared force may exceed its cone by this share: in float64, and in float32.
inline constexpr double noslip_tolerance_64 = 1e-10, noslip_tolerance_32 = 1e-6;

}  // namespace truestep
