#include "harness/results/runs_json.hpp"

#include <nlohmann/json.hpp>

namespace truestep {
namespace {

Json names_of_run(const Outcome& outcome) {
  Json json{{"case", outcome.case_name},
            {"stage", stage_of(outcome.variant)},
            {"variant", outcome.variant},
            {"precision", outcome.precision}};
  if (outcome.part != 0) json["part"] = outcome.part;
  return json;
}

void add_run(Outcome& outcome, const Json& run) {
  outcome.samples += run.at("samples").get<std::int64_t>();
  outcome.coverage += run.get<Coverage>();
  outcome.seconds += run.value("seconds", 0.0);
  if (run.contains("iterations")) outcome.measurement = {.iterations = run.at("iterations")};
  if (run.contains("demand"))
    outcome.demand = std::max(outcome.demand, run.at("demand") == "run" ? Demand::in_run : Demand::in_case);
  if (run.contains("expected")) outcome.expected = run.at("expected");
  if (run.contains("tolerated_early_stops")) outcome.tolerated_early_stops = run.at("tolerated_early_stops");
  for (const Json& entry : run.value("omitted", Json::array())) {
    const auto part = entry.get<Unjudged>();
    if (std::ranges::count(outcome.unjudged, part.what, &Unjudged::what) == 0) outcome.unjudged.push_back(part);
  }
}

}  // namespace

std::string run_key(const Json& entry) {
  return to_text({entry.at("case"), entry.at("variant"), entry.at("precision"), entry.value("part", 0)});
}

Json run_as_json(const Outcome& outcome) {
  Json run = names_of_run(outcome);
  run["samples"] = outcome.samples;
  run.update(Json(outcome.coverage));
  run["seconds"] = outcome.seconds;
  if (outcome.measurement && !outcome.measurement->iterations.empty())
    run["iterations"] = outcome.measurement->iterations;
  if (outcome.demand != Demand::nowhere) run["demand"] = outcome.demand == Demand::in_run ? "run" : "case";
  if (!outcome.expected.empty()) run["expected"] = outcome.expected;
  if (outcome.tolerated_early_stops) run["tolerated_early_stops"] = *outcome.tolerated_early_stops;
  for (const Unjudged& part : outcome.unjudged)
    run["omitted"].push_back({{"what", part.what}, {"reason", part.reason}, {"asked", part.asked}});
  return run;
}

Json samples_as_json(const std::vector<Outcome>& outcomes) {
  std::int64_t samples = 0;
  Coverage total;
  for (const Outcome& outcome : outcomes) {
    samples += outcome.samples;
    total += outcome.coverage;
  }
  return {{"judged", total.judged},
          {"beyond-float32", total.beyond_float32},
          {"unconverged", total.unconverged},
          {"skipped", samples - total.seen()}};
}

Json results_as_json(const std::vector<Outcome>& outcomes, const std::string& profile) {
  Json results = Json::array();
  Json runs = Json::array();
  for (const Outcome& outcome : outcomes) {
    runs.push_back(run_as_json(outcome));
    for (const Result& result : outcome.results) {
      Json entry = names_of_run(outcome);
      entry.update(Json(result));
      entry.update({{"hash", outcome.hash()}, {"profile", profile}});
      if (result.verdict == Verdict::fail && !outcome.command_for(result).empty())
        entry["repeat"] = outcome.command_for(result);
      results.push_back(entry);
    }
  }
  return {{"samples", samples_as_json(outcomes)}, {"runs", runs}, {"results", results}};
}

std::vector<Outcome> outcomes_from_json(const Json& json) {
  std::vector<Outcome> outcomes;
  std::map<std::string, std::size_t> places;
  for (const Json& run : json.value("runs", Json::array())) {
    const auto [place, fresh] = places.try_emplace(run_key(run), outcomes.size());
    if (fresh) {
      outcomes.push_back({.case_name = run.at("case"),
                          .variant = run.at("variant"),
                          .precision = run.at("precision"),
                          .part = run.value("part", 0)});
    }
    add_run(outcomes[place->second], run);
  }
  for (const Json& result : json.value("results", Json::array())) {
    const auto place = places.find(run_key(result));
    if (place == places.end()) throw InputError("a result of {} has no entry among the runs", run_key(result));
    outcomes[place->second].results.push_back(result.get<Result>());
  }
  return outcomes;
}

}  // namespace truestep
