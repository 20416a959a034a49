// Chooses a driver by timing real calls. The drivers differ in their bits, so the result depends on the machine's load.
#include <algorithm>
#include <array>
#include <chrono>

#include "gpu/module/part.hpp"
#include "gpu/solve/problem.hpp"

namespace truestep::gpu::solve {
namespace {

using Clock = std::chrono::steady_clock;

// Numbered from 1, in the tunable `driver` and in the output of that name.
const std::array<std::string, 4> candidates{"graph", "monolith", "split", "lifted"};

class DriverTiming {
 public:
  explicit DriverTiming(const Call& call)
      : warm_up_(call.tunable("warm-up")),
        turn_(warm_up_ + call.tunable("timed")),
        lifetime_(call.tunable("retrial-ms")) {}

  // The candidate that serves the next call.
  int next() {
    if (is_over() && Clock::now() - ended_ >= lifetime_) {
      calls_ = 0;
      spent_ = {};
    }
    return static_cast<int>(is_over() ? std::min_element(spent_.begin(), spent_.end()) - spent_.begin()
                                      : calls_ / turn_);
  }

  [[nodiscard]] bool is_over() const { return calls_ == turn_ * std::ssize(candidates); }

  void record(Clock::duration time) {
    if (calls_ % turn_ >= warm_up_) spent_[calls_ / turn_] += time;
    ++calls_;
    ended_ = Clock::now();
  }

 private:
  int warm_up_, turn_, calls_ = 0;
  std::chrono::milliseconds lifetime_;
  std::array<Clock::duration, candidates.size()> spent_{};
  Clock::time_point ended_;
};

struct Report {
  Scalars<std::int32_t> driver;
  int number;

  SIMT_DEVICE void operator()(int world, int /*item*/) const { driver[world] = number; }
};

void enqueue(Call& call) {
  std::vector<Part> parts;
  for (const std::string& name : candidates) parts.emplace_back(call, "solve/" + name).settle();
  auto& trial = call.prepared<DriverTiming>();
  if (call.is_dry_run()) return;

  int pinned = call.tunable("driver");
  if (pinned == 0 && call.planted(Fault::hidden_candidate)) pinned = call.worlds().count < 1024 ? 2 : 4;
  const int chosen = pinned != 0 ? pinned - 1 : trial.next();
  const bool timed = pinned == 0 && !trial.is_over();
  if (timed) call.synchronize();
  const Clock::time_point started = Clock::now();
  parts[chosen].enqueue(call.worlds().active.data);
  if (timed) {
    call.synchronize();
    trial.record(Clock::now() - started);
  }
  const int reported = call.planted(Fault::misreported_driver) ? 2 : chosen + 1;
  launch_per_item(call, call.worlds(), 1, Report{call.scalars<std::int32_t>("driver"), reported});
}

Variant describe() {
  Variant variant{.name = "solve/auto",
                  .summary = "times graph, monolith, split and lifted on real calls, and keeps the fastest for a while",
                  .claims = TRUESTEP_STRIDED | TRUESTEP_MASKED | TRUESTEP_SHARP,
                  .operands = operands_for({solver::cg, solver::newton}),
                  .tunables = {choice("driver", {"fastest"}),
                               {"warm-up", 1, 0, 1000},
                               {"timed", 1, 1, 1000},
                               {"retrial-ms", 5000, 0, 86400000}},
                  // A short examination ends before the last candidate's turn, so that one is pinned.
                  .twins = {{.variant = "solve/graph", .where = "driver=1"},
                            {.variant = "solve/monolith", .where = "driver=2"},
                            {.variant = "solve/split", .where = "driver=3"},
                            {.variant = "solve/lifted", .where = "driver=4", .given = "driver=lifted"}},
                  .float32 = enqueue};
  variant.operands.push_back({"driver"});
  std::vector<std::string>& names = variant.tunables.front().choices;
  names.insert(names.end(), candidates.begin(), candidates.end());
  return variant;
}

const Registration registration{describe()};

}  // namespace
}  // namespace truestep::gpu::solve
