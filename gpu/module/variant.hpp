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
  std::uint32_t values = 0;
};

inline Operand kept(const char* name, std::uint32_t flags = 0) { return {name, TRUESTEP_FULL, TRUESTEP_KEPT | flags}; }
inline Operand on_request(const char* name) { return {name, TRUESTEP_FULL, TRUESTEP_OPTIONAL}; }

// Declares the values of an option that a variant takes.
inline Operand option(const char* name, std::initializer_list<int> values) {
  Operand operand{name};
  for (const int value : values) operand.values |= 1U << value;
  return operand;
}

struct Tunable {
  const char* name;
  std::int32_t standard, least, most, step = 1;
  std::vector<std::string> choices{};
  const char* stage = nullptr;  // whose variants follow the choices
};

// A tunable whose values have names. The first is the standard.
inline Tunable choice(const char* name, std::vector<std::string> choices, const char* stage = nullptr) {
  return {.name = name, .standard = 0, .least = 0, .most = 0, .choices = std::move(choices), .stage = stage};
}

struct Twin {
  const char* variant;
  const char* output = nullptr;
  const char* where = nullptr;
  const char* given = nullptr;
  bool in_fast_math = false;  // the claim holds even where the compiler may contract and reassociate
};

// What a kernel has when it speaks only to the SIMT layer, works through views and follows the reference's algorithm:
// with atomics, and without.
inline constexpr std::uint32_t unrepeatable = TRUESTEP_CAPTURABLE | TRUESTEP_STRIDED | TRUESTEP_MASKED | TRUESTEP_SHARP;
inline constexpr std::uint32_t deterministic =
    unrepeatable | TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT | TRUESTEP_DEVICE_INVARIANT;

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
  const truestep_variant* foreign = nullptr;  // a plug-in's, in place of those
};

// Adds a variant to the module when the module is loaded.
struct Registration {
  explicit Registration(Variant variant);
};

// A kernel of a rollout that belongs to no stage.
inline Registration instrument(const char* name, const char* summary, void (*enqueue)(Call&)) {
  return Registration({.name = name, .summary = summary, .claims = deterministic, .operands = {}, .float32 = enqueue});
}

}  // namespace truestep::gpu
