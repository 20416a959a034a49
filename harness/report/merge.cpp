#include "harness/report/merge.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "harness/core/text.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

class Merger {
 public:
  Merger() {
    for (const char* list : {"runs", "results", "timings", "rollouts", "bisects", "assumed", "missing"})
      merged_[list] = Json::array();
  }

  void add(const Json& part, const std::string& source) {
    if (!part.is_object() || !part.contains("schema") || !part.contains("device"))
      throw InputError("it is no result of truestep");
    if (part.at("schema") != 1)
      throw InputError("it has the schema {}, and this release reads 1", to_text(part.at("schema")));
    const Json& device = part.at("device");
    if (!merged_.contains("device")) merged_["device"] = device;
    devices_.insert(device.value("description", device.at("name").get<std::string>()));
    bool anything = false;
    for (const char* list : {"runs", "results", "timings", "rollouts", "bisects", "assumed", "missing"}) {
      anything = anything || part.contains(list);
      for (const Json& entry : part.value(list, Json::array())) merged_[list].push_back(entry);
    }
    if (part.contains("rollout")) merged_["rollouts"].push_back(part.at("rollout"));
    if (part.contains("cause")) merged_["bisects"].push_back(part);
    if (!anything && !part.contains("cause")) throw InputError("it holds no results, timings or bisect");
    if (part.contains("shard")) add_shard(part.at("shard"), source);
    // What a report cannot read is found here, where the file is known.
    static_cast<void>(outcomes_from_json(part));
  }

  Json finish() {
    for (const auto& [command, family] : shards_) {
      for (int number = 1; number <= family.count; ++number) {
        if (!family.sources.contains(number))
          merged_["missing"].push_back(fmt::format("shard {}/{} of `{}`", number, family.count, command.first));
      }
    }
    merged_["device"]["description"] = join({devices_.begin(), devices_.end()}, " and ");
    return merged_;
  }

 private:
  struct Family {
    int count = 0;
    std::map<int, std::string> sources;
  };

  void add_shard(const Json& shard, const std::string& source) {
    const int count = shard.at("count");
    const int number = shard.at("number");
    if (count > most_shards || number < 1 || number > count) throw InputError("its shard is {}/{}", number, count);
    Family& family = shards_[{shard.at("command"), count}];
    family.count = count;
    const auto [known, fresh] = family.sources.try_emplace(number, source);
    if (!fresh) throw InputError("it is shard {}/{}, and so is {}", number, count, known->second);
  }

  static constexpr int most_shards = 100'000;
  Json merged_{{"schema", 1}};
  std::set<std::string> devices_;
  std::map<std::pair<std::string, int>, Family> shards_;
};

}  // namespace

Json merge_results(const std::vector<fs::path>& paths) {
  Merger merger;
  for (const fs::path& path : paths) {
    const std::string text = read_text(path);
    try {
      merger.add(Json::parse(text), path);
    } catch (const std::exception& error) {
      throw InputError("{}: {}", path.string(), error.what());
    }
  }
  return merger.finish();
}

Json as_merged(const Json& json) {
  Json whole = json;
  whole.erase("shard");
  Merger merger;
  merger.add(whole, "");
  return merger.finish();
}

bool has_failure(const Json& merged) {
  const auto fails = [](const Json& entry) { return entry.at("verdict") == "fail"; };
  return std::ranges::any_of(merged.at("results"), fails) || std::ranges::any_of(merged.at("timings"), fails) ||
         std::ranges::any_of(merged.at("bisects"),
                             [](const Json& one) { return one.value("failed", one.at("cause") != "none"); });
}

}  // namespace truestep
