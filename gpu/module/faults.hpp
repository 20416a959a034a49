// Deliberate bugs in the real kernels, which the suite has to catch. They exist only in the modules built with
// TRUESTEP_FAULTS; elsewhere `planted` is a constant and they cost nothing.
#pragma once

#include <array>

#include "gpu/simt/simt.hpp"

namespace truestep::gpu {

enum class Fault {
  none,
  patched_factor,
  unpadded_tiles,
  sixteen_elements,
  unguarded_patching,
  narrow_tiles,
  masked_by_zero,
  tf32_product,
  unguarded_pivot,
  timid_pivot,
  stale_factor,
  missing_barrier,
  order_by_position,
  order_by_wave,
  reordered_sum,
  lost_bits,
  ignored_mask,
  ignored_reset,
  waits_in_enqueue,
  crash,
  hang,
  woken_trees,
  flags_of_capture,
  contiguous_factor,
  copied_slots,
  lost_descendant,
  stiff_by_a_percent,
  stiff_by_a_trace,
  short_step,
  no_gate,
  stale_counter,
  stale_step,
  scaled_force,
  biased_gradient,
  other_cg_rule,
  misreported_driver,
  dropped_tail,
  inverse_improvement,
  unfenced_forces,
  slipping_normal,
  lock_step_solve,
};

struct FaultEntry {
  Fault fault;
  const char* name;
  const char* variants;
  const char* summary;
};

inline constexpr std::array fault_catalogue{
    FaultEntry{Fault::patched_factor, "P1", "hessian/patch-adaptive solve/graph-patch-fused",
               "the patch is added to a buffer that a factorisation has overwritten with L"},
    FaultEntry{Fault::unpadded_tiles, "P4", "cholesky/tile16",
               "partial tiles are loaded and stored without a bounds check"},
    FaultEntry{Fault::sixteen_elements, "P5", "cholesky/tile16-fused",
               "only the first 16 elements of b and x are moved"},
    FaultEntry{Fault::unguarded_patching, "P6", "hessian/patch-adaptive cholesky/rank-one",
               "updates go on however much has cancelled"},
    FaultEntry{Fault::narrow_tiles, "P8", "cholesky/tile16 cholesky/tile16-fused",
               "tiles hold float32 in a float64 build"},
    FaultEntry{Fault::masked_by_zero, "P26", "hessian/gemm-*", "surplus rows of J are masked by zeroing D alone"},
    FaultEntry{Fault::tf32_product, "tf32-product", "*", "the factors of each multiply-add keep 10 bits of mantissa"},
    FaultEntry{Fault::unguarded_pivot, "unguarded-pivot", "cholesky/* mass-factor/*",
               "a bad pivot does not set breakdown"},
    FaultEntry{Fault::timid_pivot, "timid-pivot", "cholesky/*", "a pivot under 1% of its diagonal sets breakdown"},
    FaultEntry{Fault::stale_factor, "stale-factor", "cholesky/skip-unchanged",
               "a single flipped row does not refresh the factor"},
    FaultEntry{Fault::missing_barrier, "missing-barrier", "cholesky/crout-shared",
               "no barrier between writing a pivot and reading it"},
    FaultEntry{Fault::order_by_position, "order-by-position", "hessian/serial",
               "odd worlds of a batch add their rows backwards"},
    FaultEntry{Fault::order_by_wave, "order-by-wave", "hessian/serial", "64-lane waves add their rows backwards"},
    FaultEntry{Fault::reordered_sum, "reordered-sum", "hessian/gemm-128", "each 16-term dot is summed backwards"},
    FaultEntry{Fault::lost_bits, "lost-bits", "cholesky/serial",
               "each entry of L below the diagonal loses its last 2 bits, which the bounds allow"},
    FaultEntry{Fault::ignored_mask, "ignored-mask", "*", "inactive worlds are computed too"},
    FaultEntry{Fault::ignored_reset, "ignored-reset", "hessian/patch-adaptive cholesky/rank-one",
               "only the first reset forgets the earlier calls"},
    FaultEntry{Fault::waits_in_enqueue, "waits-in-enqueue", "cholesky/serial",
               "enqueue reads a result back, which a graph cannot record"},
    FaultEntry{Fault::crash, "crash", "cholesky/serial", "the kernel writes through a wild pointer"},
    FaultEntry{Fault::hang, "hang", "cholesky/serial", "the kernel never ends"},
    FaultEntry{Fault::woken_trees, "P24-sleep", "mass-factor/fused-gather mass-factor/dense-blocks mass-factor/mixed",
               "a sleeping tree's factor is overwritten"},
    FaultEntry{Fault::flags_of_capture, "P24-capture", "mass-factor/fused-gather",
               "a graph keeps the awake flags of the last call outside it"},
    FaultEntry{Fault::contiguous_factor, "P24-stride", "mass-factor/fused-gather mass-factor/mixed",
               "the worlds of the factor are taken to be contiguous"},
    FaultEntry{Fault::copied_slots, "P24-slots", "mass-solve/dense-blocks", "the sparse slots of dense trees are read"},
    FaultEntry{Fault::lost_descendant, "lost-descendant", "mass-factor/fused-gather mass-factor/mixed",
               "a narrow level adds only the first 32 descendants"},
    FaultEntry{Fault::stiff_by_a_percent, "stiff-1e-2", "solve/*", "the forces take D 1% too large"},
    FaultEntry{Fault::stiff_by_a_trace, "stiff-1e-4", "solve/*", "the forces take D 0.01% too large"},
    FaultEntry{Fault::short_step, "short-step", "solve/*", "each step is 10% short"},
    FaultEntry{Fault::no_gate, "P11", "solve/split solve/lifted", "a world that has converged searches again"},
    FaultEntry{Fault::stale_counter, "P22-counter", "solve/graph-device-counter",
               "a replay of the graph does not set the counter"},
    FaultEntry{Fault::stale_step, "stale-step", "solve/*",
               "a world that has lost its last row takes a step left over from an earlier call"},
    FaultEntry{Fault::scaled_force, "scaled-force", "solve/*",
               "the constraint force is 0.01% larger than the row forces make it"},
    FaultEntry{Fault::biased_gradient, "biased-gradient", "solve/*",
               "the gradient takes the smooth force 0.01% too large"},
    FaultEntry{Fault::other_cg_rule, "other-cg-rule", "solve/*",
               "CG follows Polak-Ribiere whichever rule is asked for"},
    FaultEntry{Fault::misreported_driver, "misreported-driver", "solve/auto",
               "the dispatcher reports another driver than the one that served"},
    FaultEntry{Fault::dropped_tail, "P16", "noslip/warp noslip/block noslip/component",
               "a strided sum drops the rows past the last whole stride"},
    FaultEntry{Fault::inverse_improvement, "P28", "noslip/*",
               "the improvement of a friction-loss row divides by A where it should multiply"},
    FaultEntry{Fault::unfenced_forces, "unfenced-forces", "noslip/block",
               "every lane reads and writes the forces, with no barrier in between"},
    FaultEntry{Fault::slipping_normal, "slipping-normal", "noslip/*",
               "a pair of pyramid edges gains 0.01% of normal force"},
    FaultEntry{Fault::lock_step_solve, "P15", "dual-finish/warp dual-finish/block",
               "every lane solves the same vector in place"},
};

#if defined(TRUESTEP_FAULTS)
inline constexpr bool faults_built_in = true;
SIMT_DEVICE bool planted(Fault fault) { return simt::block_word() == static_cast<int>(fault); }
#else
inline constexpr bool faults_built_in = false;
SIMT_DEVICE constexpr bool planted(Fault /*fault*/) { return false; }
#endif

// Tells a block which fault its instance has, so that no kernel needs an argument for it.
template <class Kernel>
struct WithFault {
  static constexpr int max_threads = Kernel::max_threads;
  Kernel kernel;
  Fault fault;

  SIMT_DEVICE void operator()() const {
    if (simt::thread_index() == 0) simt::block_word() = static_cast<int>(fault);
    simt::sync_block();
    kernel();
  }
};

}  // namespace truestep::gpu
