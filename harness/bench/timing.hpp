// Times variants on a batch, and checks every result that it times.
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

struct Quartiles {
  double low = 0, median = 0, high = 0;
};

Quartiles quartiles_of(std::vector<double> values);

struct Timing {
  Verdict verdict = Verdict::pass;
  std::string reason{};
  std::vector<double> seconds{};  // of each call, in order
  std::optional<double> ratio{};  // the worst error over its bound
  std::string driver{};           // that served the last call of a dispatcher

  // The time of a wrong answer means nothing.
  [[nodiscard]] bool counts() const { return verdict != Verdict::fail && verdict != Verdict::skipped; }
};

// One case of a stage at one batch size. The batch is kept for as long as the variants take the same inputs.
class Course {
 public:
  // `method` names the solver that `data` asks for, if the stage has one.
  Course(const Device& device, const Stage& stage, const StageData& data, std::string method, int worlds,
         SessionOptions options, int repeats)
      : device_(device),
        stage_(stage),
        data_(data),
        method_(std::move(method)),
        worlds_(worlds),
        options_(std::move(options)),
        repeats_(repeats) {}

  // The variants take turns, call by call, so that a drift of the clock or the card meets all alike. Each call starts
  // from a reset, from poisoned outputs and, on a GPU, from a flushed cache.
  std::vector<Timing> time(const std::vector<Variant>& variants);

 private:
  std::shared_ptr<const Workload> workload_for(const Variant& variant);

  const Device& device_;
  const Stage& stage_;
  const StageData& data_;
  std::string method_;
  int worlds_;
  SessionOptions options_;
  int repeats_;
  std::shared_ptr<const Workload> workload_;
};

// How many times faster `timing` is than `other`, call by call.
Quartiles speedup_of(const Timing& timing, const Timing& other);

}  // namespace truestep
