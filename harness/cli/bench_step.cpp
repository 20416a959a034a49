// `bench step`.
#include "harness/cli/bench.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

struct StepTiming {
  double seconds = 0;  // of one step, on average
  std::size_t bytes = 0;
  std::string trouble{};
};

// The screened run reads every step's record, so it is the one that finds trouble. It does so off the clock.
StepTiming time_steps(const StepperChoice& choice, int worlds, int steps, bool screened) {
  const std::unique_ptr<Stepper> stepper = choice.start({0, worlds}, {.screen = screened});
  StepTiming timing{.bytes = stepper->bytes()};
  // The first step is off the clock, since it may compile or record a graph.
  stepper->step();
  const int steps_per_reading = screened ? 1 : steps;
  for (int step = 1; step <= steps && timing.trouble.empty(); step += steps_per_reading) {
    timing.seconds += stepper->time_steps(steps_per_reading) / steps;
    const std::span<const Watched> watched = stepper->watch();
    const auto bad =
        std::ranges::find_if(watched, [](const Watched& one) { return (one.events & ~watch::capped) != 0; });
    if (bad != watched.end())
      timing.trouble =
          fmt::format("world {} is not finite or has a full buffer in step {}", bad - watched.begin(), step);
  }
  return timing;
}

// The entry of one batch in the JSON.
Json time_batch(const StepperChoice& choice, const std::string& name, int worlds, int steps, SpeedBaseline& baseline) {
  // An engine has no screen, so its one run is both.
  const StepTiming screened = time_steps(choice, worlds, steps, !choice.engine);
  Json entry{{"case", choice.scenario.name},
             {"stage", "step"},
             {"variant", "step/" + name},
             {"worlds", worlds},
             {"steps", steps},
             {"profile", choice.device.profile},
             {"verdict", screened.trouble.empty() ? "pass" : "fail"},
             {"reason", screened.trouble}};
  if (!screened.trouble.empty()) return entry;
  const StepTiming bare = choice.engine ? screened : time_steps(choice, worlds, steps, false);
  entry["mean_us"] = bare.seconds * 1e6;
  if (choice.engine) {
    entry["engine"] = choice.device.description();
  } else {
    entry.update({{"screened_us", screened.seconds * 1e6}, {"bytes_per_world", bare.bytes / worlds}});
  }
  baseline.hold(entry, quartiles_of({bare.seconds}), [&] {
    const StepTiming again = time_steps(choice, worlds, steps, false);
    return again.trouble.empty() ? std::optional(quartiles_of({again.seconds})) : std::nullopt;
  });
  return entry;
}

}  // namespace

ExitStatus bench_step(const Options& options, const std::vector<std::string>& names) {
  const Reporter reporter(options);
  const DeviceChoice choice = options.chosen_device();
  const int steps = options.repeats.value_or(choice.emulated() ? 20 : 1000);
  SpeedBaseline baseline(options.speed_baseline, options.update, choice.name);
  std::vector<Scenario> scenarios;
  for (const std::string& name : names.empty() ? std::vector<std::string>{"humanoid"} : names)
    scenarios.emplace_back(load_scenario(name, options, options.pipelines).scenario).driven = false;
  const auto [first, count] = options.verification.shard.range(std::ssize(scenarios));
  Table table({"case", "pipeline", ">worlds", ">ms a step", ">screened", ">KB a world", "verdict"});
  Json report = Json::array();
  std::set<std::string> engines;
  for (const Scenario& scenario : std::span(scenarios).subspan(first, count)) {
    for (const std::string& text : options.pipelines) {
      const StepperChoice pipeline(text, scenario, choice);
      if (pipeline.engine) engines.insert(fmt::format("{} is {}.\n", text, pipeline.device.description()));
      for (const int worlds : batch_sizes(options, choice)) {
        const Json& entry = report.emplace_back(time_batch(pipeline, text, worlds, steps, baseline));
        const auto cell = [&](const char* key, double unit, int decimals) {
          return entry.contains(key) ? fmt::format("{:.{}f}", entry[key].get<double>() / unit, decimals) : "-";
        };
        table.add({scenario.name, text, std::to_string(worlds), cell("mean_us", 1e3, 3), cell("screened_us", 1e3, 3),
                   cell("bytes_per_world", 1024, 0), verdict_cell(entry)});
      }
    }
  }
  const bool failed = std::ranges::any_of(report, [](const Json& entry) { return entry.at("verdict") == "fail"; });
  fmt::print("The whole step, as the mean of {}, on {}\n", steps, choice.description());
  table.print();
  for (const std::string& line : engines) fmt::print("{}", line);
  const ExitStatus status = reporter.finish(choice, {{"timings", report}});
  baseline.finish(failed);
  return status;
}

}  // namespace truestep
