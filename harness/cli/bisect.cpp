// `bisect`.
#include "harness/cli/commands.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/report/bisection.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

// In the working folder, under a name that no file has yet.
fs::path fresh_reproducer_path(const std::string& case_name, const Divergence& found) {
  const std::string stem = fmt::format("{}-{}-step-{}", case_name, found.stage, found.step);
  fs::path path = fs::absolute(stem + ".h5");
  for (int number = 2; fs::exists(path); ++number) path = fs::absolute(fmt::format("{}-{}.h5", stem, number));
  return path;
}

}  // namespace

ExitStatus bisect_command(const Options& options) {
  BisectPlan plan = options.bisect;
  if (!options.output.empty()) require_writable(options.output);
  plan.device = options.chosen_device();
  plan.fault = options.verification.fault;
  const Scenario scenario = load_scenario(options.names.front(), options).scenario;
  plan.interrupted = catch_first_interrupt();

  Bisection found = bisect(scenario, plan);
  const std::optional<Divergence>& main = found.main();
  if (main && !main->inputs.empty()) {
    const fs::path path =
        options.output.empty() ? fresh_reproducer_path(scenario.name, *main) : fs::absolute(options.output);
    try {
      found.reproducer = write_reproducer(path, *main, scenario.name, found.device, plan.fault);
    } catch (const InputError& error) {
      found.notes.push_back(fmt::format("there is no reproducer: {}", error.what()));
    }
  }
  print_bisection(found);
  write_reports(options, &found.device, bisection_as_json(found));
  if (found.search.violation || (main && options.fail_on == "bits")) return exit_failed;
  if (plan.interrupted()) end_as_interrupted();
  if (found.unjudged) throw InputError("nothing was judged: the bad side is a trace of hashes alone");
  if (found.search.steps < found.planned_steps)
    throw InputError("only {} of {} steps could be searched", found.search.steps, found.planned_steps);
  return exit_held;
}

}  // namespace truestep
