// `bench step`.
#include <cmath>
#include <deque>

#include "harness/bench/step_timing.hpp"
#include "harness/cli/bench.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

class StepBench {
 public:
  StepBench(const Options& options, const DeviceChoice& device)
      : options_(options),
        device_(device),
        steps_(options.repeats.value_or(device.emulated() ? 20 : 1000)),
        baseline_(options.speed_baseline, options.update, device.name) {}

  void run(const Scenario& scenario) {
    std::deque<StepperChoice> choices;
    for (const std::string& text : options_.pipelines) {
      const StepperChoice& choice = choices.emplace_back(text, scenario, device_, options_.verification.fault);
      if (choice.engine)
        engines_.insert(fmt::format(
            "{} is {}. Its steps are only checked to be finite and to fit their buffers; `rollout` judges them.\n",
            text, choice.device.description()));
    }
    for (const int worlds : batch_sizes(options_, device_)) {
      for (const Json& entry : time_batch(choices, worlds)) report_.push_back(entry);
    }
  }

  [[nodiscard]] ExitStatus finish() const {
    fmt::print("The whole step, as the mean of {}, on {}\n", steps_, device_.description());
    print_steps();
    for (const std::string& line : engines_) fmt::print("{}", line);
    print_means();
    print_parts();
    const ExitStatus status = reporter_.finish(device_, {{"timings", report_}, {"omitted", gaps_}});
    baseline_.finish(status != exit_held ||
                     std::ranges::any_of(report_, [](const Json& entry) { return entry.at("verdict") == "fail"; }));
    return status;
  }

 private:
  static void fail(Json& entry, const std::string& trouble) {
    if (!trouble.empty()) entry.update({{"verdict", "fail"}, {"reason", trouble}});
  }

  void judge(Json& entry, const StepperChoice& choice, WorldRange worlds) {
    const JudgedSteps judged = judge_steps(choice, worlds, steps_);
    fail(entry, judged.failure);
    for (const Unjudged& gap : judged.gaps) {
      gaps_.push_back(gap);
      // A model that is unstable in itself has no steps to time, and that is not the pipeline's fault.
      if (gap.what == "steps") entry.update({{"verdict", "skipped"}, {"reason", gap.reason}});
    }
  }

  [[nodiscard]] Json screen(const StepperChoice& choice, const std::string& text, int worlds) {
    Json entry{{"case", choice.scenario.name},
               {"stage", "step"},
               {"variant", "step/" + text},
               {"worlds", worlds},
               {"steps", steps_},
               {"profile", choice.device.profile},
               {"verdict", "pass"},
               {"reason", ""}};
    if (choice.engine) entry["engine"] = choice.device.description();
    if (!choice.kernels) return entry;
    judge(entry, choice, {0, worlds});
    if (entry.at("verdict") != "pass") return entry;
    const ScreenedTiming timing = time_screened(choice, worlds, steps_);
    fail(entry, timing.trouble);
    if (timing.trouble.empty()) entry["screened_us"] = timing.seconds * 1e6;
    for (const auto& [name, seconds] : timing.seconds_of_parts) entry["stages_us"][name] = seconds * 1e6;
    return entry;
  }

  void record(Json& entry, const StepperChoice& choice, const StepTiming& timing, int worlds) {
    fail(entry, timing.trouble);
    // Only now is such a pipeline judged, to tell its own blow-up from the model's.
    if (!timing.trouble.empty() && !choice.kernels) judge(entry, choice, {timing.troubled_world, 1});
    if (!timing.trouble.empty()) return;
    entry["mean_us"] = timing.seconds * 1e6;
    if (timing.bytes > 0) entry["bytes_per_world"] = timing.bytes / worlds;
    if (timing.rows) entry["mean_rows"] = *timing.rows;
    if (timing.iterations) entry["mean_iterations"] = *timing.iterations;
    baseline_.hold(entry, quartiles_of({timing.seconds}), [&] {
      const StepTiming again = time_in_turns({&choice}, worlds, steps_).front();
      return again.trouble.empty() ? std::optional(quartiles_of({again.seconds})) : std::nullopt;
    });
  }

  // An entry for each pipeline.
  Json time_batch(const std::deque<StepperChoice>& choices, int worlds) {
    Json entries = Json::array();
    std::vector<const StepperChoice*> sound;
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (entries.emplace_back(screen(choices[i], options_.pipelines[i], worlds)).at("verdict") == "pass")
        sound.push_back(&choices[i]);
    }
    const std::vector<StepTiming> timings = time_in_turns(sound, worlds, steps_);
    for (std::size_t i = 0, next = 0; i < choices.size(); ++i) {
      if (entries[i].at("verdict") == "pass") record(entries[i], choices[i], timings[next++], worlds);
      if (i > 0 && entries[0].contains("mean_us") && entries[i].contains("mean_us"))
        entries[i]["times_the_first"] = entries[i]["mean_us"].get<double>() / entries[0]["mean_us"].get<double>();
    }
    return entries;
  }

  static std::string pipeline_of(const Json& entry) { return entry.at("variant").get<std::string>().substr(5); }

  void print_steps() const {
    Table table({"case", "pipeline", ">worlds", ">ms a step", ">times the first", ">rows", ">iterations",
                 ">ms screened", ">KB a world", "verdict"});
    for (const Json& entry : report_) {
      const auto cell = [&](const char* key, double unit, int decimals) {
        return entry.contains(key) ? fmt::format("{:.{}f}", entry[key].get<double>() / unit, decimals) : "-";
      };
      table.add({entry.at("case"), pipeline_of(entry), entry.at("worlds").dump(), cell("mean_us", 1e3, 3),
                 cell("times_the_first", 1, 2), cell("mean_rows", 1, 1), cell("mean_iterations", 1, 2),
                 cell("screened_us", 1e3, 3), cell("bytes_per_world", 1024, 0), verdict_cell(entry)});
    }
    table.print();
  }

  void print_means() const {
    std::map<std::pair<std::string, int>, std::vector<double>> ratios;
    for (const Json& entry : report_) {
      if (entry.contains("times_the_first"))
        ratios[{pipeline_of(entry), entry.at("worlds")}].push_back(entry["times_the_first"]);
    }
    for (const auto& [key, all] : ratios) {
      double logarithms = 0;
      for (const double ratio : all) logarithms += std::log(ratio);
      if (all.size() == 1) continue;
      fmt::print("In batches of {}, {} takes {:.2f} times as long as {}, as the geometric mean of {} cases.\n",
                 key.second, key.first, std::exp(logarithms / static_cast<double>(all.size())),
                 options_.pipelines.front(), all.size());
    }
  }

  void print_parts() const {
    std::vector<std::string> names;
    for (const std::string& name : stage_names()) {
      const auto has_it = [&](const Json& entry) { return entry.value("stages_us", Json::object()).contains(name); };
      if (std::ranges::any_of(report_, has_it)) names.push_back(name);
    }
    if (names.empty()) return;
    std::vector<std::string> headings{"case", "pipeline", ">worlds"};
    for (const std::string& name : names) headings.push_back(">" + name);
    Table table(headings);
    for (const Json& entry : report_) {
      if (!entry.contains("stages_us")) continue;
      std::vector<std::string> cells{entry.at("case"), pipeline_of(entry), entry.at("worlds").dump()};
      for (const std::string& name : names) cells.push_back(number_cell(entry["stages_us"], name.c_str(), 0));
      table.add(cells);
    }
    fmt::print("\nMicroseconds for each stage by itself; in the step, some run side by side\n");
    table.print();
  }

  const Options& options_;
  const Reporter reporter_{options_};
  const DeviceChoice device_;
  const int steps_;
  SpeedBaseline baseline_;
  std::set<std::string> engines_;
  Json report_ = Json::array();
  std::vector<Unjudged> gaps_;
};

}  // namespace

ExitStatus bench_step(const Options& options, const std::vector<std::string>& names) {
  if (options.given.contains("variant") || options.given.contains("sizes") || options.verification.precision == 64)
    throw InputError("bench step takes no --variant, no --sizes and no --precision 64; --pipeline chooses its kernels");
  StepBench bench(options, options.chosen_device());
  std::vector<Scenario> scenarios;
  for (const std::string& name : names.empty() ? std::vector<std::string>{"humanoid"} : names)
    scenarios.emplace_back(load_scenario(name, options, options.pipelines).scenario).driven = false;
  const auto [first, count] = options.verification.shard.range(std::ssize(scenarios));
  for (const Scenario& scenario : std::span(scenarios).subspan(first, count)) bench.run(scenario);
  return bench.finish();
}

}  // namespace truestep
