// `check`.
#include "harness/report/check.hpp"

#include "harness/cli/commands.hpp"

namespace truestep {

ExitStatus check_command(const Options& options) {
  CheckPlan plan{
      .options = options.dump_options(), .sample = options.verification.sample, .shard = options.verification.shard};
  CheckReport all;
  for (const std::string& path : options.names) {
    plan.command = command_to_check(path, plan.options);
    Dump dump = open_dump(path);
    if (std::ranges::count(all.outcomes, dump.name, &Outcome::case_name) > 0) dump.name = path;
    CheckReport report = check_dump(dump, plan);
    all.outcomes.insert(all.outcomes.end(), report.outcomes.begin(), report.outcomes.end());
    all.assumed.merge(report.assumed);
  }
  fmt::print("{}", describe_check(all, options.verbose));
  const DeviceChoice device = no_device();
  write_reports(options, &device, check_as_json(all));
  if (std::ranges::count(all.outcomes, Verdict::fail, &Outcome::verdict) > 0) return exit_failed;
  for (const Outcome& outcome : all.outcomes) {
    if (outcome.coverage.judged > 0 || plan.shard.count > 1) continue;
    const std::string& why = std::ranges::max_element(outcome.results, {}, &Result::verdict)->reason;
    const bool singular = why.find("definite") != std::string::npos || why.find("singular") != std::string::npos;
    throw InputError("nothing was judged in /{} of {}: {}{}", stage_of(outcome.variant), outcome.case_name, why,
                     singular ? "\n  if its last dofs are padding, give --dofs N" : "");
  }
  return exit_held;
}

}  // namespace truestep
