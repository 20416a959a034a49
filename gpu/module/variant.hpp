// How a variant declares itself. docs/extending.md walks through an example.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/module/call.hpp"
#include "truestep/abi.h"

namespace truestep::gpu {

// These three mirror their namesakes in truestep/abi.h, which explains the fields.
struct Operand {
  const char* name;
  std::int32_t format = TRUESTEP_FULL;
  std::uint32_t flags = 0;
  const char* starts_as = nullptr;
};

struct Tunable {
  const char* name;
  std::int32_t standard, least, most, step = 1;
};

struct Twin {
  const char* variant;
  const char* output = nullptr;
  const char* where = nullptr;
};

// What a kernel has when it speaks only to the SIMT layer, works through views and uses no atomics.
inline constexpr std::uint32_t deterministic = TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT |
                                               TRUESTEP_DEVICE_INVARIANT | TRUESTEP_CAPTURABLE | TRUESTEP_STRIDED |
                                               TRUESTEP_MASKED;

struct Variant {
  const char* name;
  const char* summary;
  std::uint32_t claims = 0;
  std::vector<Operand> operands;
  std::vector<Tunable> tunables{};
  std::vector<Twin> twins{};
  // Enqueue one call. A precision that is left out is not offered.
  void (*float32)(Call&) = nullptr;
  void (*float64)(Call&) = nullptr;
};

// Adds a variant to the module when the module is loaded.
struct Registration {
  explicit Registration(Variant variant);
};

}  // namespace truestep::gpu
