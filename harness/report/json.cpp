#include <nlohmann/json.hpp>

#include "harness/report/verdicts.hpp"

namespace truestep {

void write_json(const fs::path& path, const DeviceChoice* device, const Json& body) {
  Json json{{"schema", 1},
            {"device",
             {{"kind", device != nullptr ? device->kind : "none"}, {"name", device != nullptr ? device->name : ""}}}};
  json.update(body);
  write_file(path, to_text(json, 1) + "\n");
}

Json results_as_json(const std::vector<Outcome>& outcomes, const std::string& profile) {
  Json results = Json::array();
  std::int64_t samples = 0;
  Coverage total;
  Json runs = Json::array();
  for (const Outcome& outcome : outcomes) {
    for (const Result& result : outcome.results) {
      Json entry{{"case", outcome.case_name}, {"stage", stage_of(outcome.variant)}, {"variant", outcome.variant}};
      entry.update(Json(result));
      entry.update({{"hash", outcome.hash()}, {"profile", profile}, {"precision", outcome.precision}});
      if (result.verdict == Verdict::fail) entry["repeat"] = outcome.command_for(result);
      results.push_back(entry);
    }
    samples += outcome.samples;
    total += outcome.coverage;
    Json& run = runs.emplace_back(Json{{"case", outcome.case_name},
                                       {"variant", outcome.variant},
                                       {"precision", outcome.precision},
                                       {"samples", outcome.samples}});
    run.update(Json(outcome.coverage));
    run["seconds"] = outcome.seconds;
    if (outcome.measurement && !outcome.measurement->iterations.empty())
      run["iterations"] = outcome.measurement->iterations;
  }
  Json shares = total;
  shares["skipped"] = samples - total.seen();
  return {{"samples", shares}, {"runs", runs}, {"results", results}};
}

}  // namespace truestep
