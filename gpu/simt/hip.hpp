// The HIP back end of simt.hpp. It uses the compiler's built-ins, which do not depend on the version of HIP's headers.
#pragma once

// HIP's headers before ROCm 7 need this, and Clang 22 no longer defines it.
#if !defined(__AMDGCN_WAVEFRONT_SIZE) && defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#elif !defined(__AMDGCN_WAVEFRONT_SIZE)
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#include <hip/hip_runtime.h>

#define SIMT_DEVICE __device__ inline __attribute__((always_inline))
#define SIMT_ANYWHERE __host__ __device__ inline __attribute__((always_inline))
#define SIMT_EITHER_SIDE
#define SIMT_OUTLINE __device__ inline __attribute__((noinline))
#define SIMT_UNROLL _Pragma("unroll")
#define SIMT_UNROLL_4 _Pragma("unroll 4")
#define SIMT_UNROLL_16 _Pragma("unroll 16")
#define SIMT_NO_UNROLL _Pragma("unroll 1")
// The limits are tuned for NVIDIA's registers, and would send an AMD card's tiles to scratch.
#define SIMT_IN_PLACE
#define SIMT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)
#define GPU_API(name) hip##name

namespace truestep::simt {

inline constexpr const char* device_kind = "hip";
using DeviceProperties = hipDeviceProp_t;
inline constexpr auto shared_limit = hipDeviceAttributeMaxSharedMemoryPerBlock;
inline constexpr std::int64_t most_grid_threads = UINT32_MAX;

SIMT_DEVICE int wave_width() { return static_cast<int>(__builtin_amdgcn_wavefrontsize()); }

SIMT_DEVICE void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A wave runs in lock-step, so only the compiler and the memory system need telling.
SIMT_DEVICE void wave_sync(LaneMask /*mask*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

SIMT_DEVICE LaneMask wave_ballot(LaneMask /*mask*/, bool vote) { return __ballot(vote); }

template <class T>
SIMT_DEVICE T wave_shuffle(LaneMask /*mask*/, T value, int source_lane) {
  return __shfl(value, source_lane);
}

SIMT_DEVICE void prefetch(const float* /*word*/) {}
SIMT_DEVICE std::int64_t opaque(std::int64_t value) { return value; }

struct Condition {
  SIMT_DEVICE void set(bool /*value*/) const {}
};

SIMT_DEVICE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
SIMT_DEVICE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
// HIP's own sqrtf may be the hardware's approximation.
SIMT_DEVICE float sqrt(float x) { return __builtin_sqrtf(x); }
SIMT_DEVICE double sqrt(double x) { return __builtin_sqrt(x); }
SIMT_DEVICE float reciprocal_in_range(float x) { return 1 / x; }

}  // namespace truestep::simt

#include "gpu/simt/gpu_launch.hpp"
