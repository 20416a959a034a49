// `reduce`.
#include "harness/cli/inquiries.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/reduce/reduction.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {

ExitStatus reduce_command(const Options& options) {
  const auto interrupted = catch_first_interrupt();
  Inquired inquired = inquire(options, Detail::brief, interrupted);
  const Explanation& found = inquired.run.explanation;
  if (found.cause == Trouble::none) {
    if (interrupted()) end_as_interrupted();
    throw InputError("{} has nothing to reduce: {}", inquired.case_name,
                     found.gap.empty() ? "`explain` finds nothing wrong with it" : found.gap);
  }
  const Recording& recording = *inquired.run.recording;
  RolloutPlan& plan = inquired.plan;
  plan.device = options.chosen_device();
  // Only the engine has its fault.
  if (inquired.is_recorded && found.cause == Trouble::fault && !options.given.contains("pipeline"))
    plan.pipeline = "engine:" + recording.engine;

  const Reduction small = reduce(recording, found, plan, options.output);
  const auto counts = [](const SceneSize& size) {
    return Json{{"bodies", size.bodies},       {"geoms", size.geoms},       {"joints", size.joints},
                {"actuators", size.actuators}, {"vertices", size.vertices}, {"bytes", size.bytes}};
  };
  fmt::print("{} is {} in {}: {}, from {}\n  repeat: {}\n", options.output, name_of(found.cause),
             small.steps == 1 ? "one step" : fmt::format("{} steps", small.steps), describe(small.after),
             describe(small.before), small.command);
  if (!options.json.empty()) {
    write_json(options.json, &plan.device,
               {{"outcome", interrupted() ? "incomplete" : "pass"},
                {"unjudged", Json::array()},
                {"case", inquired.case_name},
                {"cause", name_of(found.cause)},
                {"stage", found.stage},
                {"names", small.names},
                {"output", options.output},
                {"steps", small.steps},
                {"trials", small.trials},
                {"before", counts(small.before)},
                {"after", counts(small.after)},
                {"repeat", small.command}});
  }
  if (interrupted()) end_as_interrupted();
  return exit_held;
}

}  // namespace truestep
