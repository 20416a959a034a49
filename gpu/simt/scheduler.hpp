// Runs one launch on the emulator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace truestep::simt::emulator {

struct Launch {
  int blocks;
  int threads;
  std::size_t shared_bytes;
  std::function<void()> kernel;
};

// Throws std::runtime_error where a GPU's behaviour is undefined: lanes that wait for each other in vain or at
// different calls, a shuffle from outside the group, a write outside the block's shared memory.
void run(const Launch& launch, int wave_width, std::uint64_t schedule);

}  // namespace truestep::simt::emulator
