#include "harness/results/known.hpp"

#include <toml++/toml.h>

#include <nlohmann/json.hpp>

#include "harness/core/text.hpp"
#include "harness/core/toml_file.hpp"

namespace truestep {
namespace {

// A name with brackets, as a file may have, also matches itself.
bool is_named_by(const std::string& pattern, const std::string& name) {
  return pattern == name || matches_glob(pattern, name);
}

std::string text_in(const toml::node& node, const std::string& key) {
  const auto text = node.value_exact<std::string>();
  if (!text) throw InputError("line {}: '{}' should be text in quotes", node.source().begin.line, key);
  if (text->find_first_not_of(" \t\n") == std::string::npos)
    throw InputError("line {}: '{}' is empty", node.source().begin.line, key);
  return *text;
}

int precision_in(const toml::node& node) {
  const std::int64_t bits = node.value_exact<std::int64_t>().value_or(0);
  if (bits != 32 && bits != 64) throw InputError("line {}: 'precision' should be 32 or 64", node.source().begin.line);
  return static_cast<int>(bits);
}

// An entry for a misspelt stage would be for a part that never runs, and so would never be reported as unmatched.
void require_a_stage(const std::string& pattern, const toml::node& node) {
  std::vector<std::string> stages = stage_names();
  stages.emplace_back("step");
  if (std::ranges::none_of(stages, [&](const std::string& stage) { return matches_glob(pattern, stage); }))
    throw InputError("line {}: '{}' is no stage{}", node.source().begin.line, pattern, suggestion(pattern, stages));
}

Known read_entry(const toml::table& table, bool failure, const fs::path& path) {
  const auto line = table.source().begin.line;
  Known known{.failure = failure, .source = fmt::format("{}, line {}", path.string(), line)};
  const std::string subject = failure ? "check" : "what";
  const std::map<std::string, std::string*> texts{{"case", &known.case_name},
                                                  {"stage", &known.stage},
                                                  {"variant", &known.variant},
                                                  {subject, &known.subject},
                                                  {"reason", &known.reason}};
  const std::vector<std::string> keys{"case", "stage", "variant", subject, "precision", "reason"};
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    if (name == "precision") {
      known.precision = precision_in(value);
    } else if (texts.contains(name)) {
      *texts.at(name) = text_in(value, name);
    } else {
      throw InputError("line {}: unknown key '{}'; the keys are {}{}", key.source().begin.line, name, join(keys, ", "),
                       suggestion(name, keys));
    }
    if (name == "stage") require_a_stage(known.stage, value);
    if (name == "variant" && known.variant.find_first_of("/*") == std::string::npos)
      throw InputError("line {}: the variant '{}' should be STAGE/NAME, or a glob such as '*/{}'",
                       value.source().begin.line, known.variant, known.variant);
    if (name == "variant" && known.variant.find('/') != std::string::npos)
      require_a_stage(stage_of(known.variant), value);
  }
  if (known.reason.empty()) throw InputError("line {}: the entry has no 'reason'", line);
  if (table.size() == (known.precision == 0 ? 1 : 2))
    throw InputError("line {}: the entry would match everything; give 'case', 'stage', 'variant' or '{}'", line,
                     subject);
  return known;
}

std::vector<Known> read_entries(const toml::table& file, const fs::path& path) {
  std::vector<Known> entries;
  for (const auto& [key, value] : file) {
    const std::string name(key.str());
    const auto line = key.source().begin.line;
    if (name != "failure" && name != "unjudged")
      throw InputError("line {}: unknown key '{}'; each entry starts with [[failure]] or [[unjudged]]", line, name);
    const toml::array* list = value.as_array();
    if (list == nullptr || !(list->empty() || list->is_array_of_tables()))
      throw InputError("line {}: each entry should start with [[{}]], in double brackets", line, name);
    for (const toml::node& entry : *list) entries.push_back(read_entry(*entry.as_table(), name == "failure", path));
  }
  return entries;
}

}  // namespace

bool Known::names(const RunName& run) const {
  return is_named_by(case_name, run.case_name) && is_named_by(stage, run.stage) && is_named_by(variant, run.variant) &&
         (precision == 0 || precision == run.precision) && (parts.empty() || parts.contains(run.part));
}

bool Known::covers(const RunName& run, const std::string& check_or_what) const {
  return names(run) && is_named_by(subject, check_or_what);
}

std::vector<Known> read_known(const fs::path& path) {
  if (path.empty()) return {};
  return read_toml(path, read_entries);
}

void add_known(std::vector<Known>& entries, const Known& entry) {
  const auto content = [](const Known& one) {
    return std::tie(one.failure, one.case_name, one.stage, one.variant, one.subject, one.precision, one.reason);
  };
  const auto same = std::ranges::find(entries, content(entry), content);
  if (same == entries.end()) {
    entries.push_back(entry);
  } else if (same->parts.empty() || entry.parts.empty()) {
    same->parts.clear();
  } else {
    same->parts.insert(entry.parts.begin(), entry.parts.end());
  }
}

void to_json(Json& json, const Known& known) {
  json = {{"kind", known.failure ? "failure" : "unjudged"},
          {"case", known.case_name},
          {"stage", known.stage},
          {"variant", known.variant},
          {known.failure ? "check" : "what", known.subject},
          {"reason", known.reason},
          {"source", known.source},
          {"matches", known.matches},
          {"unmatched", known.is_unmatched()}};
  if (known.precision != 0) json["precision"] = known.precision;
  if (!known.parts.empty()) json["parts"] = known.parts;
}

void from_json(const Json& json, Known& known) {
  const bool failure = json.at("kind") == "failure";
  known = {failure,
           json.at("case"),
           json.at("stage"),
           json.at("variant"),
           json.at(failure ? "check" : "what"),
           json.value("precision", 0),
           json.at("reason"),
           json.at("source"),
           json.value("parts", std::set<int>{})};
}

}  // namespace truestep
