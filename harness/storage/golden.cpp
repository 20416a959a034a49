#include "harness/storage/golden.hpp"

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"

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

}  // namespace

std::string Golden::content_hash() const { return hash_arrays(by_path(*this, {"in", "truth"})); }
std::string Golden::inputs_hash() const { return hash_arrays(by_path(*this, {"in"})); }

std::string Golden::recipe() const { return provenance.contains("recipe") ? provenance.at("recipe") : ""; }

std::string Golden::unsupported() const {
  return provenance.contains("unsupported") ? provenance.at("unsupported") : "";
}

Golden read_golden_file(const fs::path& path) {
  Hdf5Content content = read_hdf5(path);
  if (content.integers["format_version"] > golden_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      content.integers["format_version"], golden_format_version);
  }
  Golden golden;
  for (const auto& [name, array] : content.arrays) {
    const std::vector<std::string> parts = split(name.substr(1), '/');
    if (parts.size() == 2 && parts[0] == "start") golden.start[parts[1]] = array;
    if (parts.size() == 3 && groups.contains(parts[1]))
      (golden.stages[parts[0]].*groups.at(parts[1]))[parts[2]] = array;
  }
  if (golden.stages.empty()) {
    throw InputError("{} is neither a golden nor a dump: it has no array /STAGE/in/NAME", path.string());
  }
  golden.recorded_content_hash = take(content.texts, "content_hash");
  golden.recorded_inputs_hash = take(content.texts, "inputs_hash");
  if (content.texts.contains("samples")) golden.sample_labels = split(take(content.texts, "samples"), '\n');
  golden.provenance = std::move(content.texts);
  return golden;
}

void write_golden_file(const fs::path& path, const Golden& golden) {
  Hdf5Content content{
      .arrays = golden.recipe().empty() ? by_path(golden, {"in", "truth", "out"}) : by_path(golden, {"truth"}),
      .texts = golden.provenance,
      .integers = {{"format_version", golden_format_version}}};
  content.texts["content_hash"] = golden.content_hash();
  content.texts["inputs_hash"] = golden.inputs_hash();
  if (!golden.sample_labels.empty()) content.texts["samples"] = join(golden.sample_labels, "\n");
  write_hdf5(path, content);
}

}  // namespace truestep
