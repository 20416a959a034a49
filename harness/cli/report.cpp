// `report`, and the files that any command writes besides what it prints.
#include <nlohmann/json.hpp>

#include "harness/cli/commands.hpp"
#include "harness/report/merge.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

void write_pages(const Options& options, const Json& merged) {
  if (!options.junit.empty())
    write_file(options.junit, as_junit(outcomes_from_json(merged), merged.at("device").at("description")));
  if (!options.html.empty()) write_file(options.html, as_html(merged));
  if (!options.markdown.empty()) write_file(options.markdown, as_markdown(merged));
}

}  // namespace

void write_reports(const Options& options, const DeviceChoice* device, const Json& body) {
  Json json = with_header(device, body);
  if (const Shard& shard = options.verification.shard; shard.count > 1)
    json["shard"] = {{"number", shard.number}, {"count", shard.count}, {"command", options.work}};
  if (!options.json.empty()) write_file(options.json, to_text(json, 1) + "\n");
  if (!(options.junit + options.html + options.markdown).empty()) write_pages(options, as_merged(json));
}

ExitStatus report_command(const Options& options) {
  Json merged = merge_results({options.names.begin(), options.names.end()});
  Options wanted = options;
  if ((options.json + options.junit + options.html + options.markdown).empty()) wanted.html = "report.html";
  const std::vector<Outcome> outcomes = outcomes_from_json(merged);
  try {
    write_pages(wanted, merged);
  } catch (const Json::exception& error) {
    throw InputError("one of the results is not as truestep writes them: {}", error.what());
  }
  merged["samples"] = results_as_json(outcomes, "").at("samples");
  if (!options.json.empty()) write_file(options.json, to_text(merged, 1) + "\n");
  if (!outcomes.empty())
    fmt::print("{}", describe_outcomes(outcomes, merged.at("device").at("description"), options.verbose));
  fmt::print("{}.{}\n", headline(merged), wanted.html.empty() ? "" : " The report is " + wanted.html);
  for (const Json& shard : merged.at("missing"))
    fmt::print(stderr, "truestep: {} is missing\n", shard.get<std::string>());
  if (has_failure(merged)) return exit_failed;
  if (!merged.at("missing").empty()) return exit_bad_input;
  if (merged.at("samples").at("judged") == 0 && merged.at("timings").empty() && merged.at("bisects").empty())
    throw InputError("nothing was judged in these results");
  return exit_held;
}

}  // namespace truestep
