#include "harness/results/merge.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "harness/core/text.hpp"
#include "harness/results/known.hpp"
#include "harness/results/runs_json.hpp"
#include "harness/results/scorecard.hpp"

namespace truestep {
namespace {

// The entries of the first say which part they are of.
constexpr std::array lists_by_part{"runs", "results", "timings", "rollouts", "bisects", "explanations", "omitted"};
constexpr std::array lists_of_text{"assumed", "missing"};

void require_a_result(const Json& json) {
  if (!json.is_object() || !json.contains("schema") || !json.contains("device"))
    throw InputError("it is no result of truestep");
  if (json.at("schema") != result_schema)
    throw InputError("it has the schema {}, and this release reads {}", to_text(json.at("schema")), result_schema);
  if (!json.contains("results") && !json.contains("timings") && !json.contains("cause"))
    throw InputError("it holds no results, timings or bisect");
  // What a report cannot read is found here, where the file is known.
  static_cast<void>(outcomes_from_json(json));
  for (const Json& entry : json.value("omitted", Json::array())) static_cast<void>(entry.get<Unjudged>());
}

class Merger {
 public:
  Merger() {
    for (const char* list : lists_by_part) merged_[list] = Json::array();
    for (const char* list : lists_of_text) merged_[list] = Json::array();
  }

  // All that are added under one `command` are pieces of the same work.
  void add(Json json, const std::string& source, std::string command) {
    require_a_result(json);
    const Json device = json.at("device");
    if (!merged_.contains("device")) merged_["device"] = device;
    devices_.insert(device.value("description", device.at("name").get<std::string>()));
    if (json.contains("shard")) command = add_shard(json.at("shard"), source);
    if (json.contains("rollout")) json["rollouts"] = Json::array({json.at("rollout")});
    if (json.contains("explanation")) json["explanations"] = Json::array({json.at("explanation")});
    if (json.contains("cause") && !json.contains("explanation")) json["bisects"] = Json::array({json});

    const std::set<int> parts = number_parts(json, command);
    for (Known entry : json.value("known", std::vector<Known>{})) {
      std::set<int> renumbered;
      for (const int part : entry.parts) renumbered.insert(number_of(command, part));
      entry.parts = renumbered.empty() ? parts : renumbered;
      if (!entry.parts.empty()) add_known(known_, entry);
    }
    add_results(json.at("results"));
    for (const std::string list : {"runs", "timings", "rollouts", "bisects", "explanations"})
      merged_[list].insert(merged_[list].end(), json.at(list).begin(), json.at(list).end());
    for (const char* list : {"omitted", "assumed", "missing"}) {
      for (const Json& entry : json.value(list, Json::array())) {
        if (std::ranges::count(merged_[list], entry) == 0) merged_[list].push_back(entry);
      }
    }
  }

  Json finish() {
    for (const auto& [command, sources] : shards_) {
      const auto& [text, count] = command;
      for (int number = 1; number <= count; ++number) {
        if (!sources.contains(number))
          merged_["missing"].push_back(fmt::format("shard {}/{} of `{}`", number, count, text));
      }
    }
    const std::vector<Outcome> outcomes = outcomes_from_json(merged_);
    merged_["runs"].clear();
    for (const Outcome& outcome : outcomes) {
      merged_["runs"].push_back(run_as_json(outcome));
      judge_early_stops(outcome);
    }
    merged_["samples"] = samples_as_json(outcomes);
    merged_["known"] = known_;
    merged_["device"]["description"] = join({devices_.begin(), devices_.end()}, " and ");
    return merged_;
  }

 private:
  int number_of(const std::string& command, int own_part) {
    return parts_.try_emplace({command, own_part}, parts_.size()).first->second;
  }

  // The JSON may have been merged before, and then has parts of its own. Returns the new numbers.
  std::set<int> number_parts(Json& json, const std::string& command) {
    std::set<int> numbers;
    for (const char* list : lists_by_part) {
      if (!json.contains(list)) json[list] = Json::array();
      if (!json.at(list).is_array()) throw InputError("its `{}` is no list", list);
      for (Json& entry : json.at(list)) {
        const int number = number_of(command, entry.value("part", 0));
        numbers.insert(number);
        entry.erase("part");
        entry.erase("known");
        if (number != 0) entry["part"] = number;
      }
    }
    return numbers;
  }

  // Of a check that an earlier piece has too, the worse result stays. One piece may have several, as for twins.
  void add_results(const Json& results) {
    Json& kept = merged_["results"];
    const std::size_t earlier = kept.size();
    for (const Json& result : results) {
      const std::size_t place = checks_.try_emplace({run_key(result), result.at("check")}, kept.size()).first->second;
      if (place >= earlier) {
        kept.push_back(result);
      } else if (is_worse(result.get<Result>(), kept[place].get<Result>())) {
        kept[place] = result;
      }
    }
  }

  // Each piece tolerates as many as the whole run may have, so only their sum shows too many.
  void judge_early_stops(const Outcome& outcome) {
    const std::int64_t stops = outcome.coverage.early_stops;
    if (stops <= outcome.tolerated_early_stops.value_or(stops)) return;
    Outcome tail = outcome;
    tail.results = {{.check = "tail",
                     .verdict = Verdict::fail,
                     .reason = fmt::format("{} solves missed their gate as an early stop can, and a run of this size "
                                           "may have {}",
                                           stops, *outcome.tolerated_early_stops)}};
    add_results(results_as_json({tail}, "unknown").at("results"));
  }

  std::string add_shard(const Json& shard, const std::string& source) {
    const int count = shard.at("count");
    const int number = shard.at("number");
    if (count > most_shards || number < 1 || number > count) throw InputError("its shard is {}/{}", number, count);
    const std::string command = shard.at("command");
    const auto [other, fresh] = shards_[{command, count}].try_emplace(number, source);
    if (!fresh) throw InputError("it is shard {}/{}, and so is {}", number, count, other->second);
    return fmt::format("{} shards of {}", count, command);
  }

  static constexpr int most_shards = 100'000;
  Json merged_{{"schema", result_schema}};
  std::vector<Known> known_;
  std::set<std::string> devices_;
  std::map<std::pair<std::string, int>, int> parts_;                          // by command and the part's former number
  std::map<std::pair<std::string, std::string>, std::size_t> checks_;         // places in `results`, by run and check
  std::map<std::pair<std::string, int>, std::map<int, std::string>> shards_;  // files, by command, count and number
};

}  // namespace

Json merge_results(const std::vector<fs::path>& paths) {
  Merger merger;
  int count = 0;
  for (const fs::path& path : paths) {
    const std::string text = read_text(path);
    try {
      merger.add(Json::parse(text), path, std::to_string(count++));
    } catch (const std::exception& error) {
      throw InputError("{}: {}", path.string(), error.what());
    }
  }
  return merger.finish();
}

Json merge_results(const std::vector<Json>& results, bool one_command) {
  Merger merger;
  int count = 0;
  for (const Json& json : results) merger.add(json, "", one_command ? "" : std::to_string(count++));
  return merger.finish();
}

Json as_merged(const Json& json) {
  Json whole = json;
  whole.erase("shard");
  Merger merger;
  merger.add(whole, "", "");
  Json merged = merger.finish();
  if (json.contains("shard")) merged["shard"] = json.at("shard");
  return merged;
}

}  // namespace truestep
