// The step, declared once: its stages in order, its state, its arrays, and the model features that each stage covers.
// Hashing, traces, dumps, the wiring of kernels, the reference's run, the reports and Python all read these tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "truestep/contract.hpp"
#include "truestep/forces.hpp"
#include "truestep/sensors.hpp"
#include "truestep/shapes.hpp"

namespace truestep::step {

// The traits of a stage.
inline constexpr std::uint32_t on_model = 1;    // it needs the model, so only the features that it covers are judged
inline constexpr std::uint32_t in_solve = 2;    // it runs inside the solve, and not as a launch of the step
inline constexpr std::uint32_t iterative = 4;   // a rollout screens all its steps, and a bisect looks into its phases
inline constexpr std::uint32_t of_noslip = 8;   // it runs only if the model asks for no-slip iterations
inline constexpr std::uint32_t unordered = 16;  // its contacts or rows may come in any order
inline constexpr std::uint32_t many_answers = 32;  // right kernels may differ by more than rounding
inline constexpr std::uint32_t overflows = 64;     // it may be given a count that is larger than its buffers
inline constexpr std::uint32_t of_sensors = 128;   // it runs only if the model has a sensor that is covered

// Arrays are named by words. `name?` may be absent, and the judge can say nothing without an output `name!`.
// `name=array` is the stage's own name for an array of the step. `@name` stands for a group below, `@state` for the
// state that the stage reads, `@next` for what that state is carried from, and `@model` for truestep/model.hpp.
struct Stage {
  const char *name, *inputs, *outputs;
  std::uint32_t traits = 0;
};

// clang-format off
inline constexpr Stage stages[]{
    {"dynamics",     "@state ncon? contact_geom? contact_pos? contact_frame? @model",
                     "xaxis xanchor xpos xquat xipos ximat geom_xpos geom_xmat subtree_com cinert cdof M cdof_dot cvel "
                     "@tendons @transmissions qfrc_bias qfrc_passive actuator_force? qfrc_actuator qfrc_smooth", on_model},
    {"mass-factor",  "M tree_awake? @trees",
                     "qLD qLDiagInv qU tree_dense breakdown=mass_breakdown"},
    {"mass-solve",   "y=qfrc_smooth qU? tree_dense? @factor",
                     "x=qacc_smooth!"},
    {"collision",    "geom_xpos geom_xmat nconmax ccd_tolerance? ccd_perturbation? @model",
                     "ncon! contact_geom! contact_dim contact_dist! contact_pos! contact_frame! @contacts",
                     on_model | unordered | many_answers},
    {"contact-sort", "ncon contact_geom geom_bodyid",
                     "nsorted contact_order!", on_model | overflows},
    {"rows",         "@state xpos xquat subtree_com cdof cdof_dot cvel ten_length ten_J contact_order njmax "
                     "@contacts @model",
                     "nefc! rows_wanted efc_type! efc_id! efc_J efc_pos efc_D efc_aref efc_frictionloss contact_mu "
                     "tree_island", on_model | unordered},
    {"hessian",      "@newton_rows",
                     "H! rebuilt", in_solve},
    {"cholesky",     "H b @newton_rows?",
                     "L x breakdown rebuilt", in_solve},
    {"solve",        "M=dense_M qfrc_smooth efc_aref @constraints contact_mu? @state qacc_smooth? @options? @factor?",
                     "qacc! efc_force qfrc_constraint efc_state solver_niter breakdown driver grad Mgrad search alpha",
                     iterative},
    {"dual-build",   "nefc efc_J efc_aref qacc_smooth sample? @factor",
                     "efc_A efc_b", of_noslip},
    {"noslip",       "efc_A efc_b efc_force_primal noslip_iterations noslip_tolerance meaninertia "
                     "islands=noslip_islands sample? efc_id @constraints @trees tree_inertia? rules?",
                     "efc_force! efc_sweeps! whole_world", of_noslip},
    {"dual-finish",  "nefc efc_J efc_force qacc_smooth qfrc_smooth @factor",
                     "qfrc_constraint qacc qfrc_total", of_noslip},
    {"sensors",      "@state qacc xpos xquat @motion cinert cdof @tendons actuator_length actuator_velocity "
                     "actuator_force? qfrc_actuator ncon contact_geom contact_dim contact_dist contact_pos contact_frame "
                     "contact_friction nefc efc_type efc_id efc_force @model",
                     "sensordata!", on_model | of_sensors},
    {"integrate",    "@state qacc M qfrc_smooth qfrc_constraint actuator_force? qfrc_actuator? cinert cdof "
                     "tree_island @tendons @transmissions @motion? @model",
                     "qacc_step qvel_next! @next", on_model},
};

struct Group {
  const char *name, *arrays;
};

inline constexpr Group groups[]{
    {"trees",       "dof_parentid dof_simplenum?"},
    {"factor",      "@trees qLD qLDiagInv"},
    {"contacts",    "ncon contact_geom contact_dim contact_dist contact_pos contact_frame contact_includemargin "
                    "contact_friction contact_solref contact_solreffriction contact_solimp"},
    {"tendons",     "ten_length ten_J ten_velocity"},
    {"transmissions", "actuator_length actuator_J actuator_velocity act_dot"},
    {"motion",      "subtree_com cvel cdof_dot xipos ximat geom_xpos geom_xmat"},
    {"constraints", "nefc efc_J efc_D efc_type efc_frictionloss? efc_id? contact_dim? contact_friction?"},
    {"newton_rows", "M=dense_M nefc efc_J efc_D efc_state efc_id? contact_dim? contact_efc_address? contact_H?"},
    {"options",     "meaninertia start_rule solvers most_iterations solver cg_rule stop_rule islands iterations "
                    "ls_iterations tolerance ls_tolerance"},
};

// The traits of an array. Without `integer` it has the kernel's precision, and a golden holds an input as float32.
inline constexpr std::uint32_t integer = 1;
inline constexpr std::uint32_t constant = 2;       // all samples share it, and a variant gets it on the host
inline constexpr std::uint32_t setting = 4;        // a file may give this scalar once for all samples
inline constexpr std::uint32_t option = 8;         // a variant lists the values of it that it takes
inline constexpr std::uint32_t varies = 16;        // it changes along a path of calls
inline constexpr std::uint32_t intermediate = 32;  // it is only a means to the other outputs
inline constexpr std::uint32_t unhashed = 64;      // only some variants of its stage write it
inline constexpr std::uint32_t optional = 128;     // a call may leave this state out
inline constexpr std::uint32_t defaulted = 256;    // a scenario may leave this state out, and it starts as `initial`
inline constexpr std::uint32_t if_any = 512;       // it is absent, also as an output, if its first axis is empty
inline constexpr std::uint32_t of_rk4 = 1024;      // it passes from one evaluation of RK4 to the next; mjData lacks it

// What a step starts from. It is carried from an output of the step before, or else it stays as the user has set it.
// A world's hash covers what is carried, in this order.
struct State {
  const char *name, *axes, *readers;
  const char* carried_from = nullptr;
  std::uint32_t traits = 0;
  int initial = 0;
};

inline constexpr State state[]{
    {"qpos",           "nq",       "dynamics rows sensors integrate", "qpos_next"},
    {"qvel",           "nv",       "dynamics rows sensors integrate", "qvel_next"},
    {"ctrl",           "nu",       "dynamics integrate",              nullptr,            optional},
    {"qfrc_applied",   "nv",       "dynamics rows integrate",         nullptr,            optional | defaulted},
    {"xfrc_applied",   "nbody 6",  "dynamics rows sensors integrate", nullptr,            optional | defaulted},
    {"mocap_pos",      "nmocap 3", "dynamics",                        nullptr,            optional},
    {"mocap_quat",     "nmocap 4", "dynamics",                        nullptr,            optional},
    {"qacc_warmstart", "nv",       "solve",                           "qacc",             optional | defaulted},
    {"tree_asleep",    "ntree",    "rows integrate",                  "tree_asleep_next", integer | defaulted, fully_awake},
    {"act",            "na",       "dynamics integrate",              "act_next",         if_any},
    // How many evaluations of this step are done, where the step started, and the rates that each of them found.
    {"rk_done",        "nrk",      "integrate",                       "rk_done_next",     if_any | of_rk4 | defaulted | integer},
    {"rk_qpos",        "rk_nq",    "integrate",                       "rk_qpos_next",     if_any | of_rk4 | defaulted},
    {"rk_act",         "rk_na",    "integrate",                       "rk_act_next",      if_any | of_rk4 | defaulted},
    {"rk_qvel",        "rk_nv 3",  "integrate",                       "rk_qvel_next",     if_any | of_rk4 | defaulted},
    {"rk_qacc",        "rk_nv 3",  "integrate",                       "rk_qacc_next",     if_any | of_rk4 | defaulted},
    {"rk_act_dot",     "rk_na 3",  "integrate",                       "rk_act_dot_next",  if_any | of_rk4 | defaulted},
};

// All other arrays, with their axes after that of the worlds.
struct Arrays {
  const char *names, *axes;
  std::uint32_t traits = 0;
};

inline constexpr Arrays arrays[]{
    {"xpos xipos subtree_com",                                        "nbody 3"},
    {"xquat",                                                         "nbody 4"},
    {"cvel",                                                          "nbody 6"},
    {"ximat",                                                         "nbody 9"},
    {"cinert",                                                        "nbody 10"},
    {"xanchor xaxis",                                                 "njnt 3"},
    {"geom_xpos",                                                     "ngeom 3"},
    {"geom_xmat",                                                     "ngeom 9"},
    {"geom_bodyid",                                                   "ngeom",       integer | constant},
    {"cdof cdof_dot",                                                 "nv 6"},
    {"actuator_force",                                                "nu"},
    {"ten_length ten_velocity",                                       "ntendon",     if_any},
    {"ten_J",                                                         "nJten",       if_any},
    {"actuator_length actuator_velocity",                             "ntrn",        if_any},
    {"actuator_J",                                                    "nJtrn",       if_any},
    {"sensordata",                                                    "nsensordata"},
    {"act_dot",                                                       "na",          if_any},
    {"qfrc_bias qfrc_passive qfrc_actuator qfrc_smooth",              "nv"},
    {"qfrc_constraint qfrc_total qacc qacc_smooth qacc_step",         "nv"},
    {"qLDiagInv x x_low grad Mgrad search",                           "nv"},
    {"b",                                                             "nv",          varies},
    {"dof_parentid dof_simplenum",                                    "nv",          integer | constant},
    {"dense_M H",                                                     "nv nv"},
    {"L",                                                             "nv nv",       intermediate},
    {"M qLD",                                                         "nC"},
    {"qU",                                                            "blocks",      unhashed},
    {"tree_inertia",                                                  "trees"},
    {"tree_awake mass_breakdown",                                     "trees",       integer},
    {"tree_dense",                                                    "trees",       integer | unhashed},
    {"tree_island",                                                   "ntree",       integer},
    {"contact_dist contact_includemargin contact_mu",                 "contacts"},
    {"contact_dim contact_order contact_efc_address",                 "contacts",    integer},
    {"contact_geom",                                                  "contacts 2",  integer},
    {"contact_solref contact_solreffriction",                         "contacts 2"},
    {"contact_pos",                                                   "contacts 3"},
    {"contact_friction contact_solimp",                               "contacts 5"},
    {"contact_frame",                                                 "contacts 9"},
    {"contact_H",                                                     "contacts 36", varies},
    {"efc_pos efc_D efc_aref efc_frictionloss",                       "rows"},
    {"efc_b efc_force efc_force_primal",                              "rows"},
    {"efc_type efc_id efc_sweeps",                                    "rows",        integer},
    {"efc_state",                                                     "rows",        integer | varies},
    {"efc_J",                                                         "rows nv"},
    {"efc_A",                                                         "rows rows"},
    {"alpha certificate",                                             ""},
    {"ncon nsorted nefc rows_wanted solver_niter",                    "",            integer},
    {"breakdown rebuilt whole_world sample",                          "",            integer},
    {"driver",                                                        "",            integer | unhashed},
    {"tolerance ls_tolerance noslip_tolerance meaninertia",           "",            setting},
    {"iterations ls_iterations noslip_iterations start_rule",         "",            integer | setting},
    {"solver cg_rule stop_rule islands noslip_islands",               "",            integer | setting | option},
    {"ccd_tolerance ccd_perturbation",                                "",            constant},
    {"nconmax njmax solvers most_iterations rules",                   "",            integer | constant},
};

// Along an axis with a `count`, only so many entries are in use, and the rest up to its `capacity` is padding.
struct Axis {
  const char* name;
  std::int64_t limit;
  const char *count = nullptr, *capacity = nullptr;
};

inline constexpr Axis axes[]{
    {"contacts", limit::contacts, "ncon", "nconmax"},
    {"rows",     limit::rows,     "nefc", "njmax"},
    {"samples",  limit::worlds},
    {"calls",    256},
    {"nq",       2 * limit::dofs},
    {"nv",       limit::dofs},
    {"njnt",     limit::dofs},
    {"ntree",    limit::dofs},
    {"trees",    limit::dofs},
    {"nC",       limit::dofs * (limit::dofs + 1) / 2},
    {"blocks",   limit::dofs * dense_tree_limit},
    {"nbody",    limit::bodies},
    {"nmocap",   limit::bodies},
    {"ngeom",    limit::geoms},
    {"neq",      limit::rows},
    {"nsite",    65536},
    {"npair",    65536},
    {"nexclude", 65536},
    {"nu",       limit::actuators},

    {"ntendon",    limit::tendons},
    {"nwrap",      limit::path_elements},
    {"nJten",      limit::moment_arms},
    {"ntrn",       limit::actuators},
    {"nJtrn",      limit::moment_arms},
    {"na",         limit::actuators},
    {"npolyjnt",   limit::dofs},
    {"npolydof",   limit::dofs},
    {"ngravbody",  limit::bodies},
    {"ngravjnt",   limit::dofs},
    {"nfluid",     1},
    {"nfluidgeom", limit::geoms},
    {"nrk",        1},
    {"rk_nq",      2 * limit::dofs},
    {"rk_nv",      limit::dofs},
    {"rk_na",      limit::actuators},

    {"ndataid",     limit::geoms},
    {"nmesh",       limit::meshes},
    {"nhullvert",   limit::hull_vertices},
    {"nhullface",   2 * std::int64_t{limit::hull_vertices}},
    {"nhfield",     limit::meshes},
    {"nhfielddata", limit::heights},
    {"ncollider",   1},

    {"nsensor",     limit::sensor_values},
    {"nsensordata", limit::sensor_values},
    {"nzone",       65536},
    {"ncompass",    1},
};

// A stage is judged on a model only if it covers each feature of the model that changes it; "step" stands for a rollout
// alone. harness/step/features.cpp says which fields of mjModel make up each feature. Whatever is not listed here is
// taken to change every stage that needs the model.
struct Feature {
  const char *name, *changes;
  bool covered = false;
};

inline constexpr bool covered = true;

inline constexpr Feature features[]{
    {"free, ball, slide and hinge joints",        "dynamics rows integrate",           covered},
    {"mocap bodies",                              "dynamics",                          covered},
    {"affine actuators on joints",                "dynamics integrate",                covered},
    {"planes, spheres, capsules and boxes",       "collision",                         covered},
    {"connect, weld and joint equalities",        "rows integrate",                    covered},
    {"the Euler and implicitfast integrators",    "integrate",                         covered},
    {"sleeping",                                  "rows integrate",                    covered},
    {"tendons",                                   "dynamics rows integrate",           covered},
    {"actuator activations",                      "dynamics integrate",                covered},
    {"muscles",                                   "dynamics integrate",                covered},
    {"transmissions other than a joint",          "dynamics integrate",                covered},
    {"disabled actuator groups",                  "dynamics integrate",                covered},
    {"actuator damping or armature",              "dynamics rows integrate",           covered},
    {"polynomial stiffness or damping",           "dynamics integrate",                covered},
    {"fluid forces",                              "dynamics integrate",                covered},
    {"gravity compensation",                      "dynamics",                          covered},
    {"the PGS solver",                            "step",                              covered},
    {"the RK4 integrator",                        "integrate",                         covered},
    {"the full implicit integrator",              "integrate",                         covered},
    {"colliding meshes",                          "collision",                         covered},
    {"colliding cylinders",                       "collision",                         covered},
    {"colliding ellipsoids",                      "collision",                         covered},
    {"colliding height fields",                   "collision",                         covered},
    {"sensors",                                   "sensors",                           covered},
    {"sensors with sleeping",                     "sensors"},
    {"more than 65,536 sensor values or sites",   "sensors"},
    {"sleeping without islands",                  "integrate"},
    {"sleeping under RK4",                        "integrate"},
    {"sleeping with tendons or activations",      "dynamics rows sensors integrate"},
    {"wrapping chains, spools or capstans",       "dynamics rows sensors integrate"},
    {"armature of a wrapping tendon",             "dynamics rows sensors integrate"},
    {"integrating servos on rotations under RK4", "integrate"},
    {"colliding SDFs",                            "collision"},
    {"the flag override",                         "collision rows sensors integrate"},
    {"adhesion of geoms",                         "dynamics collision rows sensors integrate"},
    {"flexes",                                    "dynamics collision contact-sort rows sensors integrate"},
    {"plasticity",                                "dynamics sensors integrate"},
    {"DC motors, PID, SO3 or user actuators",     "dynamics sensors integrate"},
    {"actuator delays",                           "dynamics sensors integrate"},
    {"plug-ins",                                  "dynamics sensors integrate"},
    {"other equalities",                          "rows sensors integrate"},
    {"surface velocities",                        "collision rows sensors integrate"},
    {"the flag diagexact",                        "rows sensors integrate"},
    {"the flag primalnoslip",                     "step"},
    {"the flag speculative",                      "collision rows sensors integrate"},
    {"the discrete integrator",                   "rows sensors integrate"},
};
// clang-format on

constexpr bool has_word(std::string_view words, std::string_view word) {
  for (std::size_t start = 0; start < words.size();) {
    const std::size_t end = std::min(words.find(' ', start), words.size());
    if (words.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

// The axes and the traits of an array. Its `names` are null if it is in no table.
constexpr Arrays find_array(std::string_view name) {
  for (const Arrays& row : arrays) {
    if (has_word(row.names, name)) return row;
  }
  for (const State& row : state) {
    if (name == row.name) return {row.name, row.axes, row.traits};
    if (row.carried_from != nullptr && name == row.carried_from) return {row.carried_from, row.axes, row.traits};
  }
  return {nullptr, ""};
}

// Null for an axis that is a number.
constexpr const Axis* find_axis(std::string_view name) {
  for (const Axis& axis : axes) {
    if (name == axis.name) return &axis;
  }
  return nullptr;
}

// The array that says how much of this axis is in use, or null.
constexpr const char* count_of(std::string_view axis) {
  const Axis* found = find_axis(axis);
  return found != nullptr ? found->count : nullptr;
}

inline constexpr int carried_arrays = [] {
  int count = 0;
  for (const State& row : state) count += row.carried_from != nullptr ? 1 : 0;
  return count;
}();

}  // namespace truestep::step
