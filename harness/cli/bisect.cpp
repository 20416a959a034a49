// `bisect`.
#include "harness/bisect/dumps.hpp"
#include "harness/cli/interruption.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/report/bisection.hpp"

namespace truestep {
namespace {

Bisection bisect_sides(const Options& options, BisectPlan plan) {
  const std::optional<fs::path> good = dump_named(plan.good);
  const std::optional<fs::path> bad = dump_named(plan.bad);
  if (good && bad) return bisect_dumps(open_dump(*good), open_dump(*bad), options.dump_options());
  if (options.names.empty())
    throw InputError("a case or a model is needed, unless both sides are dumps; a trace is named trace:FILE");
  if (options.verification.precision == 64) throw InputError("the whole step is built only in 32 bits");
  plan.device = options.chosen_device();
  plan.dump_options = options.dump_options();
  plan.shard = options.verification.shard;
  return bisect(load_scenario(options.names.front(), options, {plan.good, plan.bad}).scenario, plan);
}

std::vector<Unjudged> left_out_by(const Bisection& found, bool interrupted) {
  const Search& search = found.search;
  std::vector<Unjudged> parts = search.unjudged;
  if (found.unjudged) parts.push_back({"samples", "nothing was judged: the bad side is a trace of hashes alone"});
  if (interrupted) {
    parts.push_back({"interrupted", fmt::format("Ctrl-C ended the search after {} steps", search.steps)});
  } else if (search.violation) {
    parts.push_back({"steps", "a bisect ends at its first violation"});
  } else if (search.steps < found.planned_steps) {
    parts.push_back({"steps", fmt::format("only {} of {} steps could be searched", search.steps, found.planned_steps)});
  }
  for (Unjudged& part : parts) part.case_name = found.case_name;
  return parts;
}

}  // namespace

ExitStatus bisect_command(const Options& options) {
  const Reporter reporter(options);
  BisectPlan plan = options.bisect;
  plan.fault = options.verification.fault;
  plan.interrupted = catch_first_interrupt();

  Bisection found = bisect_sides(options, plan);
  const std::optional<Divergence>& main = found.main();
  if (main && (!main->inputs.empty() || !main->whole_step.empty())) {
    const fs::path path = reproducer_path(options, found.case_name, main->stage, main->step);
    try {
      found.reproducer = found.judged_as_dump
                             ? write_dump_reproducer(path, *main)
                             : write_reproducer(path, *main, found.case_name, found.device, plan.fault);
    } catch (const InputError& error) {
      found.notes.push_back(fmt::format("there is no reproducer: {}", error.what()));
    }
  }
  Json json = bisection_as_json(found);
  json["failed"] = found.search.violation || (main && options.fail_on == "bits");
  const bool interrupted = plan.interrupted();
  json["omitted"] = left_out_by(found, interrupted);
  const ExitStatus status = reporter.finish(found.device, json, [&](const Tally&) { print_bisection(found); });
  if (interrupted && status != exit_failed) end_as_interrupted();
  return status;
}

}  // namespace truestep
