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
#include "truestep/contract.hpp"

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

// A solver is timed with each of its two methods.
std::vector<std::pair<std::string, StageData>> methods_of(const StageData& data) {
  if (!data.in.contains("solver")) return {{"", data}};
  return {{"Newton", {with(data.in, "solver", solver::newton), data.truth}},
          {"CG", {with(data.in, "solver", solver::cg), data.truth}}};
}

struct Task {
  const std::string &name, &method;
  const StageData& data;
  int worlds;
};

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
        choice_(options.chosen_device()),
        device_(choice_, choice_.load_module(!plan_.fault.empty())),
        batches_(options.worlds.empty() ? std::vector{1, choice_.emulated() ? 32 : 8192} : options.worlds),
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
    const auto run_on = [&](const Subject& subject) {
      if (!subject.golden.stages.contains(stage.name())) return;
      for (const auto& [label, data] : methods_of(subject.golden.stages.at(stage.name()))) {
        for (const int worlds : batches_) {
          if (plan_.shard.has(tasks_++)) run(stage, {subject.name, label, data, worlds}, variants, vendor_count);
        }
      }
    };
    if (!named.empty()) {
      std::ranges::for_each(named, run_on);
    } else if (stage.name() == "hessian" || stage.name() == "cholesky") {
      for (const int n : options_.sizes) run_on(generated_subject(stage, n));
    } else {
      std::ranges::for_each(
          load_subjects({"humanoid", stage.name().starts_with("mass") ? "tree_81dof" : "cluttered_table"}, options_),
          run_on);
    }
  }

  [[nodiscard]] ExitStatus finish() const {
    write_reports(options_, &choice_, {{"timings", report_}});
    if (failed_) return exit_failed;
    if (!timed_anything_ && plan_.shard.count == 1)
      throw InputError("nothing was timed: no chosen variant takes these cases in this precision");
    return exit_held;
  }

 private:
  Timing time(const Stage& stage, const Task& task, const Variant& variant, std::optional<Workload>& workload) {
    const Arrays call = stage.single_call(task.data.in, variant.abilities());
    if (!task.method.empty() && call.at("solver") != task.data.in.at("solver"))
      return {.verdict = Verdict::skipped, .reason = "it has no " + task.method};
    if (!workload || workload->given != call)
      workload.emplace(stage, call, task.data.truth, task.worlds, device_.info().free_bytes);
    try {
      return time_variant(device_, variant, *workload, session_options_, repeats_);
    } catch (const Declined& reason) {
      return {.verdict = Verdict::skipped, .reason = reason.what()};
    } catch (const KernelError& error) {
      return {.verdict = Verdict::fail, .reason = error.what()};
    }
  }

  // The first `vendor_count` variants are the yardsticks.
  void run(const Stage& stage, const Task& task, const std::vector<Variant>& variants, std::size_t vendor_count) {
    std::optional<Workload> workload;
    Progress progress(task.name, static_cast<int>(variants.size()));
    Table table({"variant", ">median us", ">fastest", ">slowest", ">vs cuSOLVER", ">error/bound", "verdict"});
    std::vector<Timing> timings;
    std::optional<double> yardstick;
    for (const Variant& variant : variants) {
      const Timing& timing = timings.emplace_back(time(stage, task, variant, workload));
      if (timings.size() <= vendor_count && timing.median > 0)
        yardstick = std::min(yardstick.value_or(timing.median), timing.median);
      progress.advance(variant.name());
    }
    for (std::size_t i = 0; i < variants.size(); ++i) add_row(table, task, variants[i], timings[i], yardstick);
    progress.clear();
    fmt::print("{}{}, {}, {} worlds, {} timed calls, on {}\n", stage.name(),
               task.method.empty() ? "" : " by " + task.method, task.name, task.worlds, repeats_,
               choice_.description());
    table.print();
    fmt::print("\n");
  }

  void add_row(Table& table, const Task& task, const Variant& variant, const Timing& timing,
               std::optional<double> yardstick) {
    Json entry{
        {"case", task.name},      {"stage", stage_of(variant.name())},         {"variant", variant.name()},
        {"worlds", task.worlds},  {"precision", plan_.precision.value_or(32)}, {"verdict", name_of(timing.verdict)},
        {"reason", timing.reason}};
    entry["profile"] = choice_.profile;
    if (!task.method.empty()) entry["solver"] = task.method;
    if (!timing.driver.empty()) entry["driver"] = timing.driver;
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
    table.add({variant.name() + (timing.driver.empty() ? "" : " (" + timing.driver + ")"), cell("median_us", 1),
               cell("fastest_us", 1), cell("slowest_us", 1), cell("speedup", 2), cell("ratio", 3),
               name_of(timing.verdict) + (timing.reason.empty() ? "" : ": " + join(split(timing.reason, '\n'), "; "))});
    report_.push_back(entry);
    failed_ = failed_ || timing.verdict == Verdict::fail;
    timed_anything_ = timed_anything_ || counts;
  }

  const Options& options_;
  const Verification& plan_;
  const DeviceChoice choice_;
  const Device device_;
  const std::vector<int> batches_;
  const int repeats_;
  const SessionOptions session_options_;
  Json report_ = Json::array();
  std::int64_t tasks_ = 0;
  bool failed_ = false, timed_anything_ = false;
};

}  // namespace

ExitStatus bench_command(const Options& options) {
  std::vector<const Stage*> stages = all_stages();
  std::vector<std::string> names = options.names;
  if (!names.empty() && names.front() == "step") return bench_step(options, {names.begin() + 1, names.end()});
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
