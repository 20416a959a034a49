// How a model is run and sampled.
#pragma once

#include <cstdint>

namespace truestep {

struct CaptureSettings {
  static constexpr int most_samples = 4096;

  int steps = 1000;
  int samples = 8;
  std::int64_t seed = 0;
};

}  // namespace truestep
