// Times one variant on one batch, and checks every result that it times.
#pragma once

#include "harness/device/session.hpp"

namespace truestep {

// A batch that repeats a case's samples until it has enough worlds. Each world has memory of its own.
struct Workload {
  const Stage& stage;
  Arrays given;
  Arrays samples, truth, batch;  // those with the most rows first

  // Throws InputError if the batch would not fit in the memory of the device or of the host.
  Workload(const Stage& stage, Arrays call, Arrays truth, int worlds, std::int64_t device_bytes);
};

struct Timing {
  Verdict verdict = Verdict::pass;
  std::string reason{};
  double median = 0, fastest = 0, slowest = 0;  // seconds
  std::optional<double> ratio{};                // the worst error over its bound
  std::string driver{};                         // that served the last call of a dispatcher
};

// Each timed call starts from a reset, from poisoned outputs and, on a GPU, from a flushed cache.
Timing time_variant(const Device& device, const Variant& variant, const Workload& workload,
                    const SessionOptions& options, int repeats);

}  // namespace truestep
