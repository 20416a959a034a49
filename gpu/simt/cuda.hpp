// The CUDA back end of simt.hpp.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#define SIMT_DEVICE __device__ __forceinline__
#define SIMT_ANYWHERE __host__ __device__ __forceinline__
// For a template that calls what it is given, on the side where that was written.
#define SIMT_EITHER_SIDE _Pragma("nv_exec_check_disable")
#define SIMT_OUTLINE __device__ __noinline__ inline
#define SIMT_UNROLL _Pragma("unroll")
#define SIMT_UNROLL_4 _Pragma("unroll 4")
#define SIMT_UNROLL_16 _Pragma("unroll 16")
#define SIMT_NO_UNROLL _Pragma("unroll 1")
// Without it each thread copies the whole kernel to its stack, if the address of any part is passed on.
#define SIMT_IN_PLACE __grid_constant__
#define SIMT_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, (blocks_that_fit<threads, blocks>))
// HIP's runtime has CUDA's names under another prefix.
#define GPU_API(name) cuda##name

namespace truestep::simt {

inline constexpr const char* device_kind = "cuda";
using DeviceProperties = cudaDeviceProp;
inline constexpr auto shared_limit = cudaDevAttrMaxSharedMemoryPerBlockOptin;
inline constexpr std::int64_t most_grid_threads = INT64_MAX;

// The kernels ask for what Hopper's multiprocessor holds. That of a smaller card holds as few as Turing's.
template <int Threads, int Blocks>
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ / 100 == 9 || __CUDA_ARCH__ / 100 == 10
inline constexpr int blocks_that_fit = Blocks;
#else
inline constexpr int blocks_that_fit = std::min({Blocks, 16, 1024 / Threads});
#endif

SIMT_DEVICE int wave_width() { return 32; }
SIMT_DEVICE void sync_block() { __syncthreads(); }
SIMT_DEVICE void wave_sync(LaneMask mask) { __syncwarp(static_cast<unsigned>(mask)); }
SIMT_DEVICE LaneMask wave_ballot(LaneMask mask, bool vote) { return __ballot_sync(static_cast<unsigned>(mask), vote); }

template <class T>
SIMT_DEVICE T wave_shuffle(LaneMask mask, T value, int source_lane) {
  return __shfl_sync(static_cast<unsigned>(mask), value, source_lane);
}

// The same value, of which the compiler then knows nothing.
SIMT_DEVICE std::int64_t opaque(std::int64_t value) {
  asm("" : "+l"(value));
  return value;
}

// A hint to fetch this word's line into the L2 cache.
SIMT_DEVICE void prefetch(const float* word) { asm volatile("prefetch.global.L2 [%0];" ::"l"(word)); }

#if CUDART_VERSION >= 13000
struct Condition {
  cudaGraphConditionalHandle handle = 0;
  bool in_graph = false;

  SIMT_DEVICE void set(bool value) const {
    if (in_graph) cudaGraphSetConditional(handle, value ? 1 : 0);
  }
};
#else
struct Condition {
  SIMT_DEVICE void set(bool /*value*/) const {}
};
#endif

SIMT_DEVICE float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
SIMT_DEVICE double fma(double a, double b, double c) { return __fma_rn(a, b, c); }
SIMT_DEVICE float sqrt(float x) { return ::sqrtf(x); }
SIMT_DEVICE double sqrt(double x) { return ::sqrt(x); }

// This is the compiler's own sequence for 1 / x, without its branch for the ends of the range.
SIMT_DEVICE float reciprocal_in_range(float x) {
  float estimate = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return fma(estimate, fma(-x, estimate, 1.0F), estimate);
}

}  // namespace truestep::simt

#include "gpu/simt/gpu_launch.hpp"
