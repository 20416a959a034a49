#include "harness/bench/timing.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

// Several times the L2 cache of any current GPU.
constexpr std::size_t flush_bytes = std::size_t{256} << 20;

// Judges each distinct result of each sample once.
class Checker {
 public:
  Checker(const Workload& workload, Type precision) : workload_(workload), precision_(precision) {}

  void check(const Arrays& outputs, Timing& timing) {
    if (outputs == last_) return;
    last_ = outputs;
    const int samples = sample_count(workload_.samples);
    std::vector<int> unseen;
    for (int world = 0; world < sample_count(outputs); ++world) {
      if (seen_.emplace(world % samples, hash_arrays(sample_of(outputs, world))).second) unseen.push_back(world);
    }
    std::vector<std::vector<Finding>> findings(unseen.size());
    parallel_for(static_cast<int>(unseen.size()), [&](int i) {
      findings[i] = workload_.stage.judge({{sample_of(workload_.samples, unseen[i] % samples)},
                                           {sample_of(outputs, unseen[i])},
                                           sample_of(workload_.truth, unseen[i] % samples),
                                           precision_});
    });
    for (std::size_t i = 0; i < unseen.size(); ++i) {
      for (const Finding& finding : findings[i]) {
        timing.ratio = std::max(timing.ratio, finding.ratio);
        if (finding.verdict <= timing.verdict) continue;
        timing.verdict = finding.verdict;
        timing.reason = fmt::format("world {}, check {}: {}", unseen[i], finding.check, finding.reason);
      }
    }
  }

 private:
  const Workload& workload_;
  Type precision_;
  Arrays last_;
  std::set<std::pair<int, std::string>> seen_;
};

}  // namespace

Workload::Workload(const Stage& stage, Arrays call, Arrays truth, int worlds, std::int64_t device_bytes)
    : stage(stage), given(std::move(call)), samples(given), truth(std::move(truth)) {
  if (samples.contains("nefc")) {
    // A single world should not be one without rows.
    std::vector<int> order(sample_count(samples));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int sample) { return samples.at("nefc").get(sample); });
    samples = gather(samples, order);
    this->truth = gather(this->truth, order);
  }
  // The outputs are about as large as the inputs, and the host holds the batch, two mirrors and the results.
  const auto input_bytes = static_cast<std::int64_t>(byte_count(sample_of(samples, 0))) * worlds;
  const std::int64_t most_bytes = std::min(device_bytes / 2, host_memory_bytes() / 8);
  if (input_bytes > most_bytes) {
    throw InputError("{} worlds have {} MB of inputs, and the memory at hand allows {} MB; lower --worlds", worlds,
                     input_bytes >> 20, most_bytes >> 20);
  }
  std::vector<int> repeated(worlds);
  for (int world = 0; world < worlds; ++world) repeated[world] = world % sample_count(samples);
  batch = gather(samples, repeated);
}

Timing time_variant(const Device& device, const Variant& variant, const Workload& workload,
                    const SessionOptions& options, int repeats) {
  const truestep_runtime& runtime = device.runtime();
  const bool on_gpu = std::string(device.module().abi().device_kind) != "emulator";
  const auto flush = on_gpu ? device.allocate(flush_bytes) : nullptr;
  Session session(device, workload.stage, variant, workload.batch, options);
  Checker checker(workload, options.precision);
  Timing timing;

  // The first call is a warm-up. Intermediate outputs are large, so they and the guards are checked after the last.
  session.load(workload.batch);
  std::vector<double> times;
  std::optional<int> driver;
  for (int call = 0; call <= repeats; ++call) {
    session.reset();
    if (on_gpu) throw_if_failed(runtime.fill(device.stream(), flush.get(), call, flush_bytes));
    throw_if_failed(runtime.start_clock(device.stream()));
    session.enqueue();
    throw_if_failed(runtime.stop_clock(device.stream(), &times.emplace_back()));

    Arrays results;
    for (const Field& field : workload.stage.outputs()) {
      const truestep_operand* operand = variant.operand(field.name);
      if (operand == nullptr || (operand->flags & TRUESTEP_OPTIONAL) != 0) continue;
      if (!field.intermediate) results[field.name] = session.peek(field.name);
      if (call < repeats && (!field.intermediate || operand->starts_as != nullptr)) session.reload(field.name);
    }
    checker.check(results, timing);
    if (results.contains("driver")) driver = static_cast<int>(results["driver"].get(0));
  }
  checker.check(session.collect(), timing);
  if (!session.trespass().empty()) timing = {.verdict = Verdict::fail, .reason = session.trespass()};

  for (const truestep_tunable* tunable : variant.tunables()) {
    if (driver && tunable->name == std::string("driver")) timing.driver = split(tunable->choices, ' ').at(*driver);
  }

  std::sort(times.begin() + 1, times.end());
  std::tie(timing.fastest, timing.median, timing.slowest) = std::tuple(times[1], times[1 + repeats / 2], times.back());
  return timing;
}

}  // namespace truestep
