// Reads a case's TOML manifest.
#include <toml++/toml.h>

#include <algorithm>
#include <limits>

#include "harness/cases/families.hpp"
#include "harness/cases/library.hpp"
#include "harness/core/text.hpp"
#include "harness/core/toml_file.hpp"

namespace truestep {
namespace {

// A misspelt key must not pass for a default.
void require_known_keys(const toml::table& table, const std::vector<std::string>& known) {
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    if (std::find(known.begin(), known.end(), name) == known.end()) {
      throw InputError("line {}: unknown key '{}'{}", key.source().begin.line, name, suggestion(name, known));
    }
  }
}

template <class T>
T convert(const toml::node& node, const std::string& key) {
  if (const auto value = node.value_exact<T>()) return *value;
  const char* expected = std::is_same_v<T, std::string> ? "text in quotes" : "a whole number";
  throw InputError("line {}: '{}' should be {}", node.source().begin.line, key,
                   std::is_same_v<T, bool> ? "true or false" : expected);
}

template <class T>
T read(const toml::table& table, const std::string& key, const T& standard) {
  return table.contains(key) ? convert<T>(*table.get(key), key) : standard;
}

int in_range(std::int64_t value, const std::string& key, int most) {
  if (value < 1 || value > most) throw InputError("'{}' is {}, and should be from 1 to {}", key, value, most);
  return static_cast<int>(value);
}

template <class T>
std::vector<T> read_list(const toml::table& table, const std::string& key) {
  const toml::array* list = table.get_as<toml::array>(key);
  if (list == nullptr || list->empty()) throw InputError("'{}' should be a list with at least one entry", key);
  std::vector<T> values;
  for (const toml::node& node : *list) values.push_back(convert<T>(node, key));
  return values;
}

std::vector<Case> read_cases(const toml::table& table, const fs::path& path) {
  constexpr int most = std::numeric_limits<int>::max();
  Case common{.name = path.stem(),
              .group = path.stem(),
              .summary = read<std::string>(table, "summary", ""),
              .beyond_float32 = read(table, "beyond_float32", false)};
  const auto seed = read<std::int64_t>(table, "seed", 0);
  if (!table.contains("generator")) {
    if (table.contains("sizes")) throw InputError("'sizes' is for a family, but the key 'generator' is missing");
    require_known_keys(table, {"summary", "beyond_float32", "seed", "scene", "steps", "samples", "rollout_steps"});
    const CaptureSettings standard;
    common.scene = path.parent_path() / read<std::string>(table, "scene", common.name + ".xml");
    common.capture = {
        in_range(read<std::int64_t>(table, "steps", standard.steps), "steps", most),
        in_range(read<std::int64_t>(table, "samples", standard.samples), "samples", CaptureSettings::most_samples),
        seed};
    common.rollout_steps = in_range(read<std::int64_t>(table, "rollout_steps", common.rollout_steps), "rollout_steps",
                                    common.rollout_steps);
    return {common};
  }
  require_known_keys(table, {"summary", "beyond_float32", "seed", "generator", "sizes", "samples"});
  std::vector<Case> cases;
  for (const std::int64_t n : read_list<std::int64_t>(table, "sizes")) {
    Case& sized = cases.emplace_back(common);
    sized.name = fmt::format("{}_n{}", common.name, n);
    sized.recipe = make_recipe(read<std::string>(table, "generator", ""), in_range(n, "sizes", most), seed,
                               read_list<std::string>(table, "samples"));
  }
  return cases;
}

}  // namespace

std::vector<Case> read_manifest(const fs::path& path) { return read_toml(path, read_cases); }

}  // namespace truestep
