#include "harness/bench/timing.hpp"

#include <algorithm>
#include <list>
#include <numeric>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/results/trial.hpp"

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
      findings[i] = judge_trial(workload_.stage, {{sample_of(workload_.samples, unseen[i] % samples)},
                                                  {sample_of(outputs, unseen[i])},
                                                  sample_of(workload_.truth, unseen[i] % samples),
                                                  precision_});
    });
    for (std::size_t i = 0; i < unseen.size(); ++i) {
      for (const Finding& finding : findings[i]) {
        timing.ratio = std::max(timing.ratio, finding.ratio);
        // No time counts for outputs that could not be judged, as those that are not finite.
        const Verdict verdict = finding.verdict == Verdict::skipped ? Verdict::fail : finding.verdict;
        if (verdict <= timing.verdict) continue;
        timing.verdict = verdict;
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

// A variant that is ready to be timed.
class Runner {
 public:
  Runner(const Device& device, const Variant& variant, std::shared_ptr<const Workload> workload,
         const SessionOptions& options, Timing& timing)
      : device_(device),
        variant_(variant),
        workload_(std::move(workload)),
        session_(device, workload_->stage, variant, workload_->batch, options),
        checker_(*workload_, options.precision),
        timing_(timing) {
    session_.load(workload_->batch);
  }

  // `flush` is null on the emulator. Intermediate outputs are large, so they and the guards are checked after the last.
  void call(std::byte* flush, int number, bool last) {
    if (!timing_.counts()) return;
    try {
      const truestep_runtime& runtime = device_.runtime();
      session_.reset();
      if (flush != nullptr) throw_if_failed(runtime.fill(device_.stream(), flush, number, flush_bytes));
      double seconds = 0;
      throw_if_failed(runtime.start_clock(device_.stream()));
      session_.enqueue();
      throw_if_failed(runtime.stop_clock(device_.stream(), &seconds));
      // The first call is a warm-up.
      if (number > 0) timing_.seconds.push_back(seconds);
      check_results(last);
      if (last) finish();
    } catch (const KernelError& error) {
      timing_ = {.verdict = Verdict::fail, .reason = error.what()};
    }
  }

 private:
  void check_results(bool last) {
    Arrays results;
    for (const Field& field : workload_->stage.outputs()) {
      const truestep_operand* operand = variant_.operand(field.name);
      if (operand == nullptr || (operand->flags & TRUESTEP_OPTIONAL) != 0) continue;
      if (field.if_any && std::ranges::count(session_.outputs(), field.name) == 0) continue;
      if (!field.intermediate) results[field.name] = session_.peek(field.name);
      if (!last && (!field.intermediate || operand->starts_as != nullptr)) session_.reload(field.name);
    }
    checker_.check(results, timing_);
    for (const truestep_tunable* tunable : variant_.tunables()) {
      if (results.contains("driver") && tunable->name == std::string("driver"))
        timing_.driver = split(tunable->choices, ' ').at(static_cast<int>(results["driver"].get(0)));
    }
  }

  void finish() {
    checker_.check(session_.collect(), timing_);
    if (!session_.trespass().empty()) timing_ = {.verdict = Verdict::fail, .reason = session_.trespass()};
  }

  const Device& device_;
  const Variant& variant_;
  std::shared_ptr<const Workload> workload_;
  Session session_;
  Checker checker_;
  Timing& timing_;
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

Quartiles quartiles_of(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t quarter = values.size() / 4;
  return {values.at(quarter), values.at(values.size() / 2), values.at(values.size() - 1 - quarter)};
}

Quartiles speedup_of(const Timing& timing, const Timing& other) {
  std::vector<double> ratios(timing.seconds.size());
  std::ranges::transform(other.seconds, timing.seconds, ratios.begin(), std::divides());
  return quartiles_of(ratios);
}

std::shared_ptr<const Workload> Course::workload_for(const Variant& variant) {
  const Arrays call = stage_.single_call(data_.in, variant.abilities());
  if (!method_.empty() && call.at("solver") != data_.in.at("solver")) throw Declined("it has no " + method_);
  if (!workload_ || workload_->given != call) {
    workload_.reset();
    workload_ = std::make_shared<Workload>(stage_, call, data_.truth, worlds_, device_.info().free_bytes);
  }
  return workload_;
}

std::vector<Timing> Course::time(const std::vector<Variant>& variants) {
  const bool on_gpu = std::string(device_.module().abi().device_kind) != "emulator";
  const auto flush = on_gpu ? device_.allocate(flush_bytes) : nullptr;
  std::vector<Timing> timings(variants.size());
  std::list<Runner> runners;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    try {
      runners.emplace_back(device_, variants[i], workload_for(variants[i]), options_, timings[i]);
    } catch (const Declined& reason) {
      timings[i] = {.verdict = Verdict::skipped, .reason = reason.what()};
    } catch (const KernelError& error) {
      timings[i] = {.verdict = Verdict::fail, .reason = error.what()};
    }
  }
  for (int call = 0; call <= repeats_; ++call) {
    for (Runner& runner : runners) runner.call(flush.get(), call, call == repeats_);
  }
  return timings;
}

}  // namespace truestep
