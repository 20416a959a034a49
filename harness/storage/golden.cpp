#include "harness/storage/golden.hpp"

#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"
#include "truestep/model.hpp"
#include "truestep/step.hpp"

namespace truestep {
namespace {

const std::map<std::string, Arrays StageData::*> groups{
    {"in", &StageData::in}, {"truth", &StageData::truth}, {"out", &StageData::out}};

Arrays by_path(const Golden& golden, std::initializer_list<const char*> wanted) {
  Arrays arrays;
  for (const auto& [name, array] : golden.start) arrays["/start/" + name] = array;
  for (const auto& [stage, data] : golden.stages) {
    for (const char* group : wanted) {
      for (const auto& [name, array] : data.*groups.at(group))
        arrays[fmt::format("/{}/{}/{}", stage, group, name)] = array;
    }
  }
  return arrays;
}

std::string take(std::map<std::string, std::string>& texts, const std::string& key) {
  const auto entry = texts.extract(key);
  return entry ? entry.mapped() : "";
}

std::vector<std::string> model_names() {
  std::vector<std::string> names{"rules"};
  Model<float>().for_each([&](const char* name, auto&&...) { names.emplace_back(name); });
  return names;
}

bool has_model(const Arrays& in) {
  return in.contains("body_parentid") && !in.at("body_parentid").shape().empty() &&
         in.at("body_parentid").extent(0) > 0;
}

Arrays for_each_of(int samples, const Arrays& one) { return stack(std::vector<Arrays>(samples, one)); }

// The model stands once under /model, in place of its copies in each sample of each stage that has that very model.
void store_model_once(const Golden& golden, Hdf5Content& content) {
  const Arrays model = golden.model();
  for (const auto& [stage, data] : golden.stages) {
    if (!has_model(data.in) || pick(data.in, model_names()) != for_each_of(sample_count(data.in), model)) continue;
    for (const auto& [name, values] : model) {
      content.arrays.erase(fmt::format("/{}/in/{}", stage, name));
      content.arrays["/model/" + name] = values;
    }
  }
}

// A stage that takes the model and has none of its own gets that of the file.
void spread_model(const Arrays& model, Golden& golden) {
  for (const step::Stage& row : step::stages) {
    const auto stage = golden.stages.find(row.name);
    if (stage == golden.stages.end() || !step::has_word(row.inputs, "@model")) continue;
    Arrays& in = stage->second.in;
    const auto of_samples = std::ranges::find_if(in, [](const auto& entry) { return !entry.second.shape().empty(); });
    if (of_samples != in.end() && !in.contains("body_parentid"))
      in.merge(for_each_of(of_samples->second.extent(0), model));
  }
}

// The attribute has a line "STAGE: FEATURE" for each. Format 1 had one list for the five stages that needed the model.
void write_uncovered(const Golden& golden, std::map<std::string, std::string>& texts) {
  for (const auto& [stage, features] : golden.uncovered) {
    for (const std::string& feature : features) texts["uncovered"] += fmt::format("{}: {}\n", stage, feature);
  }
}

void read_uncovered(std::map<std::string, std::string>& texts, Golden& golden) {
  for (const std::string& line : split(take(texts, "uncovered"), '\n')) {
    if (const auto colon = line.find(": "); colon != std::string::npos)
      golden.uncovered[line.substr(0, colon)].push_back(line.substr(colon + 2));
  }
  const std::string of_all = take(texts, "unsupported");
  for (const step::Stage& row : step::stages) {
    if (!of_all.empty() && (row.traits & (step::on_model | step::of_sensors)) == step::on_model)
      golden.uncovered[row.name] = {of_all};
  }
}

}  // namespace

std::string Golden::content_hash() const { return hash_arrays(by_path(*this, {"in", "truth"})); }
std::string Golden::inputs_hash() const { return hash_arrays(by_path(*this, {"in"})); }

std::string Golden::recipe() const { return provenance.contains("recipe") ? provenance.at("recipe") : ""; }

std::vector<std::string> Golden::uncovered_features() const {
  std::set<std::string> all;
  for (const auto& [stage, features] : uncovered) all.insert(features.begin(), features.end());
  return {all.begin(), all.end()};
}

std::vector<std::string> Golden::features_against_rollouts() const {
  Golden others{.uncovered = uncovered};
  others.uncovered.erase("sensors");
  return others.uncovered_features();
}

Arrays Golden::model() const {
  if (has_model(sampled)) return sample_of(pick(sampled, model_names()), 0);
  for (const auto& [stage, data] : stages) {
    if (has_model(data.in)) return sample_of(pick(data.in, model_names()), 0);
  }
  return {};
}

Golden read_golden_file(const fs::path& path) {
  Hdf5Content content = read_hdf5(path);
  if (content.integers["format_version"] > golden_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      content.integers["format_version"], golden_format_version);
  }
  Golden golden{.format_version = content.integers["format_version"]};
  Arrays model;
  for (const auto& [name, array] : content.arrays) {
    const std::vector<std::string> parts = split(name.substr(1), '/');
    if (parts.size() == 2 && parts[0] == "start") golden.start[parts[1]] = array;
    if (parts.size() == 2 && parts[0] == "model") model[parts[1]] = array;
    if (parts.size() == 2 && parts[0] == "sampled") golden.sampled[parts[1]] = array;
    if (parts.size() == 3 && groups.contains(parts[1]))
      (golden.stages[parts[0]].*groups.at(parts[1]))[parts[2]] = array;
  }
  if (golden.stages.empty()) {
    throw InputError("{} is neither a golden nor a dump: it has no array /STAGE/in/NAME", path.string());
  }
  spread_model(model, golden);
  read_uncovered(content.texts, golden);
  golden.recorded_content_hash = take(content.texts, "content_hash");
  golden.recorded_inputs_hash = take(content.texts, "inputs_hash");
  if (content.texts.contains("samples")) golden.sample_labels = split(take(content.texts, "samples"), '\n');
  golden.provenance = std::move(content.texts);
  return golden;
}

Golden model_in(const Hdf5Content& content) {
  Golden golden{.provenance = content.texts, .start = in_float32(under(content.arrays, "/start"))};
  for (const auto& [name, values] : in_float32(under(content.arrays, "/model")))
    golden.sampled[name] = values.as_batch();
  read_uncovered(golden.provenance, golden);
  return golden;
}

Hdf5Content content_of_model(const Golden& golden) {
  Hdf5Content content{.arrays = {}, .texts = golden.provenance, .integers = {}};
  for (const auto& [name, values] : golden.model()) content.arrays["/model/" + name] = values;
  for (const auto& [name, values] : golden.start) content.arrays["/start/" + name] = values;
  write_uncovered(golden, content.texts);
  return content;
}

void write_golden_file(const fs::path& path, const Golden& golden) {
  Hdf5Content content{
      .arrays = golden.recipe().empty() ? by_path(golden, {"in", "truth", "out"}) : by_path(golden, {"truth"}),
      .texts = golden.provenance,
      .integers = {{"format_version", golden_format_version}}};
  if (golden.recipe().empty()) store_model_once(golden, content);
  for (const auto& [name, values] : golden.sampled) content.arrays["/sampled/" + name] = values;
  write_uncovered(golden, content.texts);
  content.texts["content_hash"] = golden.content_hash();
  content.texts["inputs_hash"] = golden.inputs_hash();
  if (!golden.sample_labels.empty()) content.texts["samples"] = join(golden.sample_labels, "\n");
  write_hdf5(path, content);
}

}  // namespace truestep
