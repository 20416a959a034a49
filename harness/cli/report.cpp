// `report`.
#include "harness/cli/reporter.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"

namespace truestep {

ExitStatus report_command(const Options& options) {
  const Reporter reporter(options);
  const Json merged = merge_results(std::vector<fs::path>(options.names.begin(), options.names.end()));
  try {
    const ExitStatus status = reporter.finish_merged(merged, [&](const Tally& tally) {
      if (!tally.outcomes().empty()) fmt::print("{}", describe_outcomes(tally.outcomes(), options.verbose));
    });
    if (!options.html.empty()) fmt::print("The report is {}\n", options.html);
    return status;
  } catch (const Json::exception& error) {
    throw InputError("one of the results is not as truestep writes them: {}", error.what());
  }
}

}  // namespace truestep
