// Deliberate bugs in the real kernels, which the suite has to catch. They exist only in the modules built with
// TRUESTEP_FAULTS; elsewhere `planted` is a constant and they cost nothing.
#pragma once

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
  tf32_hessian,
  tf32_gradient,
  stiff_by_a_millionth,
  stiff_now_and_then,
  dropped_row,
  extra_step,
  early_stop,
  bias_of_ten_millionths,
  bias_of_a_millionth,
  bias_of_an_ulp,
  towards_zero,
  frozen_hessian,
  cold_start,
  lost_armature,
  chained_ball,
  larger_margin,
  three_corners,
  lost_cluster,
  one_point_face,
  coarse_polytope,
  rounded_rim,
  unscaled_support,
  other_diagonal,
  tight_box,
  no_fallback,
  float_key,
  rootless_impratio,
  lost_drift,
  heavy_sleeper,
  lost_damping,
  old_velocity,
  unguarded_spin,
  early_sleeper,
  lost_pulley,
  ignored_side,
  no_dead_band,
  lost_tendon_bias,
  isometric_muscle,
  late_activation,
  still_air,
  summed_adhesion,
  full_compensation,
  lost_tendon_margin,
  linear_coupling,
  inexact_filter,
  explicit_fluid,
  explicit_bias,
  even_weights,
  uncorrected_spin,
  spatial_acceleration,
  still_reference,
  momentum_about_root,
  one_sided_cutoff,
  raw_weld_torque,
  numb_to_tendons,
  four_edges,
  touch_without_ray,
  unflipped_contact,
  factored_start,
  in_place_path,
  factor_holds_H,
  hidden_candidate,
  never_launched,
  one_world_order,
  uncounted_trees,
  divergent_sum,
  narrow_launch,
  low_root,
  allocates_in_loop,
  global_switch,
  stale_force,
  cost_difference,
  overwritten_pivot,
  stiff_hardly_ever,
  needless_work,
  round_cone,
  one_sided_row,
  no_fill,
  tight_run,
  lost_prism,
  hasty_pass,
  early_child,
  first_finder,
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
