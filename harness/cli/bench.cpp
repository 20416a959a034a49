// `bench`.
#include <nlohmann/json.hpp>

#include "harness/bench/timing.hpp"
#include "harness/cases/families.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/cli/commands.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

// Prime, so that the samples do not repeat in step with any block of worlds.
constexpr int distinct_systems = 31;

Subject generated_subject(const Stage& stage, int n) {
  const bool with_rows = stage.name() != "cholesky";
  const std::vector<std::string> samples(distinct_systems, with_rows ? fmt::format("rows={}", 2 * n) : "condition=1e3");
  Subject subject{.name = fmt::format("n={}", n),
                  .golden = generate(make_recipe(with_rows ? "rows" : "matrices", n, 1, samples))};
  compute_golden(subject.golden, subject.name);
  return subject;
}

// The vendor's library, if its module is built and loads.
std::vector<Variant> yardsticks(const DeviceChoice& choice, const Stage& stage) {
  if (choice.kind != "cuda") return {};
  try {
    std::vector<Variant> variants = Module(Module::path_of("cusolver")).variants();
    std::erase_if(variants, [&](const Variant& one) { return stage_of(one.base_name()) != stage.name(); });
    return variants;
  } catch (const DeviceError& error) {
    fmt::print(stderr, "warning: cuSOLVER is not timed: {}\n", error.what());
    return {};
  }
}

class Bench {
 public:
  explicit Bench(const Options& options)
      : options_(options),
        plan_(options.verification),
        choice_(choose_device(options.device)),
        device_(choice_, choice_.load_module(!plan_.fault.empty())),
        worlds_(options.worlds.value_or(choice_.emulated() ? 32 : 8192)),
        repeats_(options.repeats.value_or(choice_.emulated() ? 3 : 21)),
        session_options_{.precision = real_type(plan_.precision.value_or(32)),
                         .fault = plan_.fault.empty() ? nullptr : &device_.module().fault(plan_.fault),
                         .optional_outputs = false} {}

  void run(const Stage& stage, const std::vector<Subject>& named) {
    std::vector<Variant> variants = device_.module().select(plan_.variants, stage.name());
    if (variants.empty()) return;
    const std::vector<Variant> vendor = yardsticks(choice_, stage);
    variants.insert(variants.begin(), vendor.begin(), vendor.end());
    std::erase_if(variants, [&](const Variant& one) { return !one.offers(session_options_.precision); });
    const std::size_t vendor_count = session_options_.precision == Type::float32 ? vendor.size() : 0;
    if (named.empty()) {
      for (const int n : options_.sizes) run(stage, generated_subject(stage, n), variants, vendor_count);
    }
    for (const Subject& subject : named) {
      if (subject.golden.stages.contains(stage.name())) run(stage, subject, variants, vendor_count);
    }
  }

  [[nodiscard]] ExitStatus finish() const {
    if (!options_.json.empty()) write_json(options_.json, &choice_, {{"timings", report_}});
    if (failed_) return exit_failed;
    if (!timed_anything_) throw InputError("nothing was timed: no chosen variant takes these cases in this precision");
    return exit_held;
  }

 private:
  Timing time(const Variant& variant, const Workload& workload) {
    try {
      return time_variant(device_, variant, workload, session_options_, repeats_);
    } catch (const Declined& reason) {
      return {.verdict = Verdict::skipped, .reason = reason.what()};
    } catch (const KernelError& error) {
      return {.verdict = Verdict::fail, .reason = error.what()};
    }
  }

  // The first `vendor_count` variants are the yardsticks.
  void run(const Stage& stage, const Subject& subject, const std::vector<Variant>& variants, std::size_t vendor_count) {
    const Workload workload(stage, subject.golden.stages.at(stage.name()), worlds_, device_.info().free_bytes);
    Progress progress(subject.name, static_cast<int>(variants.size()));
    Table table({"variant", ">median us", ">fastest", ">slowest", ">vs cuSOLVER", ">error/bound", "verdict"});
    std::vector<Timing> timings;
    std::optional<double> yardstick;
    for (const Variant& variant : variants) {
      const Timing& timing = timings.emplace_back(time(variant, workload));
      if (timings.size() <= vendor_count && timing.median > 0)
        yardstick = std::min(yardstick.value_or(timing.median), timing.median);
      progress.advance(variant.name());
    }
    for (std::size_t i = 0; i < variants.size(); ++i) add_row(table, subject, variants[i], timings[i], yardstick);
    progress.clear();
    fmt::print("{}, {}, {} worlds, {} timed calls, on {}\n", stage.name(), subject.name, worlds_, repeats_,
               choice_.description());
    table.print();
    fmt::print("\n");
  }

  void add_row(Table& table, const Subject& subject, const Variant& variant, const Timing& timing,
               std::optional<double> yardstick) {
    Json entry{
        {"case", subject.name},   {"stage", stage_of(variant.name())},         {"variant", variant.name()},
        {"worlds", worlds_},      {"precision", plan_.precision.value_or(32)}, {"verdict", name_of(timing.verdict)},
        {"reason", timing.reason}};
    // The time of a wrong answer means nothing.
    const bool counts = timing.verdict != Verdict::fail && timing.verdict != Verdict::skipped;
    if (counts)
      entry.update({{"median_us", timing.median * 1e6},
                    {"fastest_us", timing.fastest * 1e6},
                    {"slowest_us", timing.slowest * 1e6}});
    if (counts && yardstick) entry["speedup"] = *yardstick / timing.median;
    if (timing.ratio) entry["ratio"] = std::min(*timing.ratio, std::numeric_limits<double>::max());
    const auto cell = [&](const char* key, int decimals) {
      return entry.contains(key) ? fmt::format("{:.{}f}", entry[key].get<double>(), decimals) : "-";
    };
    table.add({variant.name(), cell("median_us", 1), cell("fastest_us", 1), cell("slowest_us", 1), cell("speedup", 2),
               cell("ratio", 3),
               name_of(timing.verdict) + (timing.reason.empty() ? "" : ": " + join(split(timing.reason, '\n'), "; "))});
    report_.push_back(entry);
    failed_ = failed_ || timing.verdict == Verdict::fail;
    timed_anything_ = timed_anything_ || counts;
  }

  const Options& options_;
  const Verification& plan_;
  const DeviceChoice choice_;
  const Device device_;
  const int worlds_, repeats_;
  const SessionOptions session_options_;
  Json report_ = Json::array();
  bool failed_ = false, timed_anything_ = false;
};

}  // namespace

ExitStatus bench_command(const Options& options) {
  std::vector<const Stage*> stages = all_stages();
  std::vector<std::string> names = options.names;
  if (const Stage* stage = names.empty() ? nullptr : find_stage(names.front())) {
    stages = {stage};
    names.erase(names.begin());
  }
  const std::vector<Subject> named = names.empty() ? std::vector<Subject>{} : load_subjects(names, options);
  Bench bench(options);
  for (const Stage* stage : stages) bench.run(*stage, named);
  return bench.finish();
}

}  // namespace truestep
