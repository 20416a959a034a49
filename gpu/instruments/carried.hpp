// The state that one step hands to the next, as truestep/step.hpp declares it.
#pragma once

#include "gpu/module/call.hpp"
#include "truestep/step.hpp"

namespace truestep::gpu::instruments {

// A contiguous array of any 32-bit type. One that the model has none of has the size 0.
struct Words {
  std::uint32_t* data = nullptr;
  int size = 0;
  bool real = false;

  [[nodiscard]] SIMT_DEVICE std::uint32_t* of(int world) const { return data + std::int64_t{world} * size; }
};

struct CarriedState {
  static constexpr int count = step::carried_arrays;
  Words now[count], next[count];

  explicit CarriedState(const Call& call) {
    const auto words = [&](const char* name) {
      const truestep_array* array = call.find(name);
      if (array == nullptr) return Words{};
      return Words{static_cast<std::uint32_t*>(array->data), static_cast<int>(array->stride[0]),
                   array->type == TRUESTEP_FLOAT32};
    };
    int number = 0;
    for (const step::State& row : step::state) {
      if (row.carried_from == nullptr) continue;
      now[number] = words(row.name);
      next[number++] = words(row.carried_from);
    }
  }
};

}  // namespace truestep::gpu::instruments
