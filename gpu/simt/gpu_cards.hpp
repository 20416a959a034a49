// Finding CUDA's or HIP's cards, and telling why one cannot run our kernels.
#pragma once

#include <string>

#include "gpu/simt/simt.hpp"

namespace truestep::simt {

#ifdef TRUESTEP_CUDA
inline constexpr const char* option_for_architectures = "CUDAARCHS";

inline std::string architecture_of(const DeviceProperties& card) {
  return std::to_string(10 * card.major + card.minor);
}

inline std::string driver_and_runtime(int driver) {
  const auto release = [](int number) {
    return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
  };
  return "the driver is too old: it is for CUDA " + release(driver) + ", and the kernels were built with " +
         release(CUDART_VERSION);
}

inline int count_cards() {
  int count = 0;
  int driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  cudaDriverGetVersion(&driver);
  // The driver's stub and a missing driver count as no card.
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary || driver == 0) return 0;
  if (status == cudaErrorInsufficientDriver) throw std::runtime_error(driver_and_runtime(driver));
  check(status);
  return count;
}

inline bool means_no_code(cudaError_t status) {
  if (int driver = 0; status == cudaErrorUnsupportedPtxVersion && cudaDriverGetVersion(&driver) == cudaSuccess)
    throw std::runtime_error(driver_and_runtime(driver));
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction;
}

// Of the current card. A fractional virtual GPU has none.
inline bool has_memory_pools() {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, current_card()));
  return supported != 0;
}
#else
inline constexpr const char* option_for_architectures = "TRUESTEP_HIP_ARCHITECTURES";

inline std::string architecture_of(const DeviceProperties& card) {
  const std::string with_features = card.gcnArchName;
  return with_features.substr(0, with_features.find(':'));
}

inline int count_cards() {
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (status == hipErrorNoDevice) return 0;
  check(status);
  return count;
}

inline bool means_no_code(hipError_t status) {
  return status == hipErrorNoBinaryForGpu || status == hipErrorInvalidDeviceFunction ||
         status == hipErrorInvalidImage || status == hipErrorSharedObjectInitFailed;
}

// HIP's pools are reported to zero buffers that are in use, which would be blamed on a kernel.
inline bool has_memory_pools() { return false; }
#endif

struct Nothing {
  static constexpr int max_threads = 1;
  SIMT_DEVICE void operator()() const {}
};

// Without this each launch on the current card would fail, and be taken for a fault of its kernel.
inline void require_code_for(const DeviceProperties& card) {
  GPU_API(FuncAttributes) attributes{};
  const auto status = GPU_API(FuncGetAttributes)(&attributes, reinterpret_cast<const void*>(&entry<Nothing>));
  if (means_no_code(status)) {
    throw std::runtime_error(std::string(card.name) + " has the architecture " + architecture_of(card) +
                             ", and the kernels were built for " TRUESTEP_ARCHITECTURES " (see " +
                             option_for_architectures + " in docs/building.md)");
  }
  check(status);
}

}  // namespace truestep::simt
