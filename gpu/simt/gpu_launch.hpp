// What the CUDA and HIP back ends have in common: indices, shared memory and the launch.
#pragma once

#include <stdexcept>
#include <string>

namespace truestep::simt {

SIMT_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
SIMT_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
SIMT_DEVICE int block_width() { return static_cast<int>(blockDim.x); }

SIMT_DEVICE void* shared_bytes_start() {
  extern __shared__ float4 dynamic_shared[];
  return dynamic_shared;
}

// A word that the threads of a block share, apart from the kernel's own shared memory.
SIMT_DEVICE int& block_word() {
  __shared__ int word;
  return word;
}

template <class T>
inline constexpr bool has_wave_sum = false;

SIMT_DEVICE int count_bits(std::uint32_t word) { return static_cast<int>(__popc(word)); }

SIMT_DEVICE void atomic_add(float& sum, float term) { atomicAdd(&sum, term); }

inline void check(GPU_API(Error_t) status) {
  if (status == GPU_API(Success)) return;
  // Clears an error that is not sticky, so that it is not blamed on the next launch.
  static_cast<void>(GPU_API(GetLastError)());
  throw std::runtime_error(std::string(GPU_API(GetErrorName)(status)) + ": " + GPU_API(GetErrorString)(status));
}

inline int current_card() {
  int card = 0;
  check(GPU_API(GetDevice)(&card));
  return card;
}

// Of the current card. block_word takes one aligned slot.
inline int most_shared_bytes() {
  int bytes = 0;
  check(GPU_API(DeviceGetAttribute)(&bytes, shared_limit, current_card()));
  return bytes - static_cast<int>(sizeof(float4));
}

// A kernel may ask for so few registers that this many of its blocks fit on a multiprocessor.
template <class Kernel>
inline constexpr int resident_blocks_of = 0;

template <class Kernel>
requires(Kernel::resident_blocks > 0) inline constexpr int resident_blocks_of<Kernel> = Kernel::resident_blocks;

template <class Kernel>
__global__ void SIMT_LAUNCH_BOUNDS(Kernel::max_threads, resident_blocks_of<Kernel>)
    entry(const SIMT_IN_PLACE Kernel kernel) {
  kernel();
}

template <class Kernel>
void launch(void* stream, const Grid& grid, const Kernel& kernel) {
  constexpr std::size_t shared_bytes_without_asking = 47 * 1024;
  if (grid.shared_bytes > shared_bytes_without_asking) {
    // Always the most, because all threads share the setting.
    check(GPU_API(FuncSetAttribute)(reinterpret_cast<const void*>(&entry<Kernel>),
                                    GPU_API(FuncAttributeMaxDynamicSharedMemorySize), most_shared_bytes()));
  }
  entry<Kernel><<<grid.blocks, grid.threads, grid.shared_bytes, static_cast<GPU_API(Stream_t)>(stream)>>>(kernel);
  check(GPU_API(GetLastError)());
}

}  // namespace truestep::simt
