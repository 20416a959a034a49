#include <nlohmann/json.hpp>

#include "harness/report/verdicts.hpp"

namespace truestep {

Json with_header(const DeviceChoice* device, const Json& body) {
  Json json{{"schema", 1},
            {"device",
             {{"kind", device != nullptr ? device->kind : "none"}, {"name", device != nullptr ? device->name : ""}}}};
  if (device != nullptr) json["device"]["description"] = device->description();
  json.update(body);
  return json;
}

void write_json(const fs::path& path, const DeviceChoice* device, const Json& body) {
  write_file(path, to_text(with_header(device, body), 1) + "\n");
}

std::vector<Outcome> outcomes_from_json(const Json& json) {
  std::vector<Outcome> outcomes;
  std::map<std::string, std::size_t> places;
  const auto key_of = [](const Json& entry) {
    return to_text({entry.at("case"), entry.at("variant"), entry.at("precision")});
  };
  for (const Json& run : json.value("runs", Json::array())) {
    // The shards of a rollout have the same runs, on other worlds.
    const auto [place, fresh] = places.try_emplace(key_of(run), outcomes.size());
    if (fresh) outcomes.push_back({run.at("case"), run.at("variant"), run.at("precision")});
    outcomes[place->second].samples += run.at("samples").get<std::int64_t>();
    outcomes[place->second].coverage += run.get<Coverage>();
  }
  for (const Json& result : json.value("results", Json::array())) {
    if (!places.contains(key_of(result)))
      throw InputError("a result of {} has no entry among the runs", key_of(result));
    outcomes[places.at(key_of(result))].results.push_back(result.get<Result>());
  }
  return outcomes;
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
      if (result.verdict == Verdict::fail && !outcome.command_for(result).empty())
        entry["repeat"] = outcome.command_for(result);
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
