// Where each planted fault shows, and by which checks.
#pragma once

#include <string>
#include <vector>

namespace truestep::testing {

struct Catch {
  std::string fault, variant, cases, checks;
  bool needs_emulator = false;
};

inline const std::vector<Catch> catches{
    {"P1", "hessian/patch-adaptive", "humanoid", "bound-H"},
    {"P4", "cholesky/tile16", "borders_n17", "guards"},
    {"P4", "cholesky/tile16", "humanoid", "batch"},
    {"P5", "cholesky/tile16-fused", "borders_n17", "bound-x"},
    {"P6", "hessian/patch-adaptive", "hail_capacity", "bound-H"},
    {"P6", "hessian/patch-adaptive", "active_sets_n17", "bound-H"},
    {"P6", "cholesky/rank-one", "active_sets_n17", "bound-L"},
    {"P8", "cholesky/tile16", "borders_n5", "bound-L"},
    {"P26", "hessian/gemm-96", "quadruped", "bound-H"},
    {"unguarded-pivot", "cholesky/fast", "indefinite_n13", "breakdown"},
    {"timid-pivot", "cholesky/serial", "conditioned_n16", "breakdown"},
    {"stale-factor", "cholesky/skip-unchanged", "active_sets_n17", "bound-L"},
    // On a GPU a race may or may not be lost.
    {"missing-barrier", "cholesky/crout-shared", "borders_n33", "repeat", true},
    {"order-by-position", "hessian/serial", "humanoid", "batch"},
    // The other device is the emulator at 32 lanes, which an NVIDIA card resembles.
    {"order-by-wave", "hessian/serial", "humanoid", "devices", true},
    {"reordered-sum", "hessian/gemm-128", "humanoid", "exact"},
    {"reordered-sum", "hessian/gemm-128", "humanoid", "baseline-bits"},
    {"lost-bits", "cholesky/serial", "conditioned_n64", "baseline-error"},
    {"ignored-mask", "cholesky/fast", "borders_n9", "guards"},
    {"ignored-reset", "hessian/patch-adaptive", "humanoid", "repeat"},
    {"waits-in-enqueue", "cholesky/serial", "borders_n4", "sequence"},
    {"crash", "cholesky/serial", "borders_n4", "run"},
    {"P24-sleep", "mass-factor/mixed", "sleep_wake", "sleep"},
    {"P24-capture", "mass-factor/fused-gather", "sleep_wake", "repeat"},
    {"P24-stride", "mass-factor/fused-gather", "tree_81dof", "guards"},
    {"P24-slots", "mass-solve/dense-blocks", "forests_n131", "bound-x"},
    {"lost-descendant", "mass-factor/fused-gather", "chains_n41", "bound-M"},
    {"unguarded-pivot", "mass-factor/mixed", "forests_n131", "breakdown"},
    {"stiff-1e-2", "solve/graph", "row_types_n18", "gate-shipped bound-force"},
    {"stiff-1e-2", "solve/cg-coop", "humanoid", "gate-shipped-cg"},
    {"stiff-1e-4", "solve/monolith", "hand", "gate-polished identity-force"},
    {"stiff-1e-4", "solve/cg-warp-monolith", "humanoid", "gate-polished-cg"},
    {"short-step", "solve/graph", "quadruped", "gate-one-step line-search baseline-iterations"},
    {"P1", "solve/graph-patch-fused", "humanoid", "gate-shipped"},
    {"P11", "solve/split", "humanoid", "cap exact"},
    {"P11", "solve/lifted", "humanoid", "cap exact"},
    {"P22-counter", "solve/graph-device-counter", "humanoid", "repeat"},
    {"stale-step", "solve/monolith", "liftoff_zero_rows", "sequence"},
    {"scaled-force", "solve/monolith", "humanoid", "identity-qfrc"},
    {"biased-gradient", "solve/cg-coop", "humanoid", "gradient"},
    {"other-cg-rule", "solve/cg-coop", "humanoid", "direction"},
    {"misreported-driver", "solve/auto", "humanoid", "exact"},
    {"P16", "noslip/warp", "row_types_n35", "bound-sweep bound-force"},
    {"P28", "noslip/serial", "condims", "stop"},
    {"slipping-normal", "noslip/serial", "humanoid", "bound-sweep"},
    // On a GPU these two are races, and lanes that disagree on stopping could wait for ever.
    {"unfenced-forces", "noslip/block", "humanoid", "run", true},
    {"P15", "dual-finish/warp", "humanoid", "bound-qacc", true},
    {"P15", "dual-finish/block", "humanoid", "bound-qacc", true},
    {"lost-armature", "dynamics/warp", "humanoid", "bound-inertia"},
    {"chained-ball", "dynamics/parallel", "workshop", "bound-bias"},
    {"larger-margin", "collision/parallel", "workshop", "bound-contact"},
    {"three-corners", "collision/serial", "settling", "contacts"},
    {"P20", "contact-sort/warp-bitonic", "box_pyramid", "order"},
    {"P20", "contact-sort/shared-insertion", "hail_capacity", "order"},
    {"P27", "contact-sort/global-insertion", "box_pyramid", "order"},
    {"rootless-impratio", "rows/warp", "hand", "bound-D"},
    {"lost-drift", "rows/parallel", "linkage", "bound-aref"},
    {"heavy-sleeper", "rows/serial", "sleep_wake", "rows"},
    {"lost-damping", "integrate/parallel", "quadruped", "bound-qacc"},
    {"old-velocity", "integrate/serial", "humanoid", "bound-state"},
    {"unguarded-spin", "integrate/parallel", "sleep_wake", "bound-state"},
    {"early-sleeper", "integrate/serial", "sleep_wake", "sleep"},
    {"lost-pulley", "dynamics/serial", "sinews", "bound-tendon"},
    {"ignored-side", "dynamics/warp", "sinews", "bound-tendon"},
    {"no-dead-band", "dynamics/parallel", "sinews", "bound-force"},
    {"lost-tendon-bias", "dynamics/warp", "sinews", "bound-bias"},
    {"isometric-muscle", "dynamics/pointer-jumping", "sinews", "bound-force"},
    {"late-activation", "dynamics/serial", "sinews", "bound-force"},
    {"still-air", "dynamics/warp", "glider", "bound-force"},
    {"full-compensation", "dynamics/parallel", "glider", "bound-force"},
    {"summed-adhesion", "dynamics/warp", "climber", "bound-transmission"},
    {"lost-tendon-margin", "rows/warp", "sinews", "bound-D bound-aref"},
    {"linear-coupling", "rows/parallel", "sinews", "bound-J"},
    {"inexact-filter", "integrate/serial", "sinews", "bound-state"},
    {"explicit-fluid", "integrate/warp", "climber", "bound-qacc"},
    {"explicit-bias", "integrate/parallel", "climber", "bound-qacc"},
    {"even-weights", "integrate/warp", "glider", "bound-qacc"},
    {"uncorrected-spin", "integrate/parallel", "glider", "bound-state"},
    {"P2", "solve/graph-patch-fused", "humanoid", "gate-shipped"},
    {"P3", "solve/graph-patch-fused", "pinch_impratio_1000 frictionloss_reversal mass_ratio_1e6", "gate-shipped"},
    {"P7", "cholesky/crout-shared", "borders_n5", "bound-L"},
    {"P12", "solve/lifted", "humanoid", "cap exact"},
    {"P13", "hessian/serial", "active_sets_n5", "run"},
    {"P17", "rows/serial", "humanoid", "batch"},
    {"P18", "noslip/component", "humanoid", "run", true},
    {"P19", "noslip/warp", "humanoid", "run", true},
    {"P20", "noslip/component:components=1", "settling", "held-forces"},
    {"P21", "cholesky/crout-shared", "borders_n65", "breakdown"},
    {"P25", "hessian/patch-adaptive", "tree_81dof", "bound-H"},
    {"P29", "solve/graph", "humanoid", "run", true},
    {"P30", "hessian/gemm-128", "humanoid", "repeat"},
    {"stale-force", "solve/fast", "liftoff_zero_rows", "identity-qfrc"},
    {"cost-difference", "solve/monolith", "humanoid", "gate-polished"},
    {"overwritten-pivot", "cholesky/crout-shared", "borders_n33", "bound-L", true},
};

struct SolverFault {
  std::string fault, check, scene = "humanoid", options{};
};

// What each shows by in a rollout, where no golden and no baseline helps.
inline const std::vector<SolverFault> solver_faults{
    {"tf32-hessian", "gate-one-step"},
    {"tf32-gradient", "gate-polished"},
    {"stiff-1e-2", "gate-shipped"},
    {"stiff-1e-4", "gate-polished"},
    {"stiff-1e-6", "bias"},
    {"dropped-row", "gate-shipped", "humanoid", "--pipeline plain"},
    {"extra-step", "gate-shipped"},
    {"P1", "gate-shipped", "humanoid", "--pipeline fast,solve=graph-patch-fused"},
    {"early-stop", "gate-shipped"},
    {"bias-1e-5", "gate-polished"},
    {"bias-1e-6", "bias"},
    {"bias-1ulp", "bias"},
    {"towards-zero", "bias"},
    {"stiff-rarely", "gate-shipped", "humanoid", "--shadow 1"},
    {"frozen-hessian", "tail", "humanoid", "--pipeline plain"},
    {"short-step", "gate-one-step"},
    {"cold-start", "gate-one-step"},
};

}  // namespace truestep::testing
