// `check`.
#include "harness/check/check.hpp"

#include "harness/cli/reporter.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {

ExitStatus check_command(const Options& options) {
  const Reporter reporter(options);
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
  return reporter.finish(no_device(), check_as_json(all), [&](const Tally& tally) {
    fmt::print("{}", describe_outcomes(tally.outcomes(), options.verbose));
  });
}

}  // namespace truestep
