// `bench step`.
#include "harness/cli/bench.hpp"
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
StepTiming time_steps(const Scenario& scenario, const Pipeline& pipeline, int worlds, int steps, bool screened) {
  Engine engine(scenario, pipeline, {0, worlds}, {.screen = screened});
  const Device& device = engine.device();
  StepTiming timing{.bytes = engine.bytes()};
  engine.step();
  const int steps_per_reading = screened ? 1 : steps;
  for (int step = 1; step <= steps && timing.trouble.empty(); step += steps_per_reading) {
    double seconds = 0;
    throw_if_failed(device.runtime().start_clock(device.stream()));
    for (int k = 0; k < steps_per_reading; ++k) engine.step();
    throw_if_failed(device.runtime().stop_clock(device.stream(), &seconds));
    timing.seconds += seconds / steps;
    const std::span<const Watched> watched = engine.watch();
    const auto bad =
        std::ranges::find_if(watched, [](const Watched& one) { return (one.events & ~watch::capped) != 0; });
    if (bad != watched.end())
      timing.trouble =
          fmt::format("world {} is not finite or has a full buffer in step {}", bad - watched.begin(), step);
  }
  return timing;
}

}  // namespace

ExitStatus bench_step(const Options& options, const std::vector<std::string>& names) {
  const DeviceChoice choice = options.chosen_device();
  const int steps = options.repeats.value_or(choice.emulated() ? 20 : 1000);
  SpeedBaseline baseline(options.speed_baseline, options.update, choice.name);
  std::vector<Scenario> scenarios;
  for (const std::string& name : names.empty() ? std::vector<std::string>{"humanoid"} : names)
    scenarios.emplace_back(load_scenario(name, options).scenario).driven = false;
  const auto [first, count] = options.verification.shard.range(std::ssize(scenarios));
  Table table({"case", "pipeline", ">worlds", ">ms a step", ">screened", ">KB a world", "verdict"});
  Json report = Json::array();
  bool failed = false;
  for (const Scenario& scenario : std::span(scenarios).subspan(first, count)) {
    for (const std::string& text : options.pipelines) {
      const Pipeline pipeline(text, scenario, choice);
      const Scenario adapted = pipeline.adapt(scenario);
      for (const int worlds : options.worlds.empty() ? std::vector{1, choice.emulated() ? 32 : 8192} : options.worlds) {
        const StepTiming screened = time_steps(adapted, pipeline, worlds, steps, true);
        Json& entry = report.emplace_back(Json{{"case", scenario.name},
                                               {"stage", "step"},
                                               {"variant", "step/" + text},
                                               {"worlds", worlds},
                                               {"steps", steps},
                                               {"profile", pipeline.device.profile},
                                               {"verdict", screened.trouble.empty() ? "pass" : "fail"},
                                               {"reason", screened.trouble}});
        if (!screened.trouble.empty()) {
          table.add({scenario.name, text, std::to_string(worlds), "-", "-", "-", "fail: " + screened.trouble});
          failed = true;
          continue;
        }
        const StepTiming bare = time_steps(adapted, pipeline, worlds, steps, false);
        entry.update({{"mean_us", bare.seconds * 1e6},
                      {"screened_us", screened.seconds * 1e6},
                      {"bytes_per_world", bare.bytes / worlds}});
        const auto as_band = [](const StepTiming& timing) {
          return timing.trouble.empty() ? std::optional(quartiles_of({timing.seconds})) : std::nullopt;
        };
        baseline.hold(entry, quartiles_of({bare.seconds}),
                      [&] { return as_band(time_steps(adapted, pipeline, worlds, steps, false)); });
        failed = failed || entry["verdict"] == "fail";
        table.add({scenario.name, text, std::to_string(worlds), fmt::format("{:.3f}", bare.seconds * 1e3),
                   fmt::format("{:.3f}", screened.seconds * 1e3), std::to_string(bare.bytes / worlds / 1024),
                   verdict_cell(entry)});
      }
    }
  }
  fmt::print("The whole step, as the mean of {}, on {}\n", steps, choice.description());
  table.print();
  write_reports(options, &choice, {{"timings", report}});
  baseline.finish(failed);
  return failed ? exit_failed : exit_held;
}

}  // namespace truestep
