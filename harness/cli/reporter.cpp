#include "harness/cli/reporter.hpp"

#include "harness/report/pages.hpp"
#include "harness/report/remarks.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"

namespace truestep {

ExitStatus Reporter::finish(const DeviceChoice& device, const Json& body, const Printer& print) const {
  Json json = with_header(&device, body);
  if (const Shard& shard = options_.verification.shard; shard.count > 1)
    json["shard"] = {{"number", shard.number}, {"count", shard.count}, {"command", options_.work}};
  const Tally tally(as_merged(json), known_);
  tally.annotate(json);
  return publish(tally, json, print);
}

ExitStatus Reporter::finish_merged(const Json& merged, const Printer& print) const {
  const Tally tally(merged, known_);
  return publish(tally, tally.json(), print);
}

ExitStatus Reporter::publish(const Tally& tally, const Json& json, const Printer& print) const {
  // The console comes first, so that a full disk does not take the results with it. Printing cannot end the program.
  if (print) print(tally);
  fmt::print("{}", describe_ending(tally, options_.verbose));
  if (!options_.json.empty()) write_file(options_.json, to_text(json, 1) + "\n");
  if (!options_.junit.empty()) write_file(options_.junit, as_junit(tally));
  if (!options_.html.empty()) write_file(options_.html, as_html(tally));
  if (!options_.markdown.empty()) write_file(options_.markdown, as_markdown(tally));
  // Like every exit 2, this one gives its cause on the standard error.
  if (tally.ending() == Ending::incomplete) {
    const auto gap = std::ranges::find_if(tally.unjudged(), &Unjudged::is_gap);
    fmt::print(stderr, "truestep: {}\n", describe_unjudged(*gap));
  }
  return tally.status();
}

}  // namespace truestep
