// The files that a command writes besides what it prints.
#include "harness/cli/commands.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {

void write_reports(const Options& options, const DeviceChoice* device, const Json& body) {
  if (!options.json.empty()) write_json(options.json, device, body);
}

}  // namespace truestep
