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

Json results_as_json(const std::vector<Outcome>& outcomes) {
  Json results = Json::array();
  int samples = 0;
  int judged = 0;
  int beyond_float32 = 0;
  for (const Outcome& outcome : outcomes) {
    for (const Result& result : outcome.results) {
      Json entry{{"case", outcome.case_name}, {"stage", stage_of(outcome.variant)}, {"variant", outcome.variant}};
      entry.update(Json(result));
      entry.update({{"hash", outcome.hash()}, {"profile", "strict"}, {"precision", outcome.precision}});
      if (result.verdict == Verdict::fail) entry["repeat"] = outcome.command_for(result);
      results.push_back(entry);
    }
    samples += outcome.samples;
    judged += outcome.judged;
    beyond_float32 += outcome.beyond_float32;
  }
  return {{"samples",
           {{"judged", judged}, {"beyond-float32", beyond_float32}, {"skipped", samples - judged - beyond_float32}}},
          {"results", results}};
}

}  // namespace truestep
