// Which arrays of a file belong to which stage.
#include "harness/check/dump.hpp"
#include "harness/core/text.hpp"
#include "harness/step/dialects.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/storage/outputs.hpp"

namespace truestep {
namespace {

bool is_side(const std::string& name) { return name == "in" || name == "out"; }

// "in" or "out", if `name` is that or nearly so.
std::string side_meant_by(const std::string& name) {
  for (const std::string side : {"in", "out"}) {
    const std::string word = lower_case(name);
    if (word == side || word == side + "s" || !suggestion(word, {side + "put", side + "puts"}).empty())
      return word.starts_with("o") ? "out" : "in";
  }
  return "";
}

bool has_field(const std::vector<Field>& fields, const std::string& name) {
  return std::ranges::count(fields, name, &Field::name) > 0;
}

// Sorts the paths of a file into the stages' arrays, what is unrelated, and what looks like a mistake.
class DumpPaths {
 public:
  explicit DumpPaths(const LazyHdf5& file) : file_(file) {
    for (const auto& [path, array] : file.arrays) place(path, &array, "");
    for (const auto* others : {&file.passed_over, &file.unreadable}) {
      for (const auto& [path, cause] : *others) place(path, nullptr, cause);
    }
  }

  // Those that have outputs, in the order of a step.
  std::vector<StageDump> stages() {
    std::vector<StageDump> stages;
    for (const Stage* stage : all_stages()) {
      if (!found_.contains(stage)) continue;
      if (!found_.at(stage).out.empty()) {
        stages.push_back(found_.at(stage));
      } else {
        notes_.insert(fmt::format("/{} has no outputs, and is ignored", stage->name()));
      }
    }
    for (StageDump& stage : stages) stage.notes = notes_;
    return stages;
  }

 private:
  // `array` is null if the path gives none, and `cause` then says why.
  void place(const std::string& path, const LazyArray* array, const std::string& cause) {
    const std::vector<std::string> parts = split(path.substr(1), '/');
    const Stage* stage = find_stage(parts[0]);
    if (stage == nullptr) return check_outside_stages(parts, array, cause);
    const bool of_side = parts.size() > 1 && is_side(parts[1]);
    if (array == nullptr && (parts.size() == 1 || (of_side && parts.size() == 2)))
      throw InputError("cannot read {}: {}", path, cause);
    if (parts.size() == 1) return;
    if (!of_side || parts.size() == 2) return check_beside_sides(*stage, parts, path);
    if (array != nullptr) {
      StageDump& own = found_.try_emplace(stage, StageDump{stage}).first->second;
      (parts[1] == "in" ? own.in : own.out).emplace(parts[2], *array);
    } else if (has_field(parts[1] == "in" ? dump_inputs(*stage) : dump_outputs(*stage), parts[2])) {
      throw InputError("cannot read {}: {}", path, cause);
    } else {
      notes_.insert(note_on_unknown_array({stage}, parts[1] == "in", parts[2]));
    }
  }

  void check_outside_stages(const std::vector<std::string>& parts, const LazyArray* array,
                            const std::string& cause) const {
    const std::string& name = parts[0];
    if (parts.size() == 1) return check_label(name, array, cause);
    if (is_second_name("/" + name, stage_paths(""))) return;
    if (parts.size() == 3 && parts[2] == "out" && find_stage(parts[1]) != nullptr &&
        !is_second_name(fmt::format("/{}/{}", name, parts[1]), stage_paths("")))
      throw InputError("/{0}/{1}/out would go unjudged; give it a file of its own, as /{1}/out", name, parts[1]);
    const std::string near = suggestion(name, stage_names());
    const bool has_outputs = parts.size() == 3 && parts[1] == "out";
    const auto is_its_output = [&](const Stage* stage) { return has_field(dump_outputs(*stage), parts.back()); };
    const bool like_a_stage =
        !near.empty() && (!side_meant_by(parts[1]).empty() || std::ranges::any_of(all_stages(), is_its_output));
    if (has_outputs || like_a_stage) throw InputError("/{} is no stage{}", name, near);
  }

  void check_label(const std::string& name, const LazyArray* array, const std::string& cause) const {
    for (const std::string label : {"step", "world"}) {
      if (name == label && array == nullptr) throw InputError("cannot read /{}: {}", name, cause);
      const bool near = lower_case(name) == label || lower_case(name) == label + "s";
      if (near && array != nullptr && array->shape.size() == 1 && !file_.arrays.contains("/" + label))
        throw InputError("/{} is no label of the samples; did you mean '{}'?", name, label);
    }
  }

  void check_beside_sides(const Stage& stage, const std::vector<std::string>& parts, const std::string& path) {
    const std::string group = fmt::format("/{}/{}", parts[0], parts[1]);
    if (parts[1] == "truth" || is_second_name(group, stage_paths("/in")) || is_second_name(group, stage_paths("/out")))
      return;
    if (is_side(parts[1])) throw InputError("{} is an array, and should be a group of arrays", group);
    if (const std::string side = side_meant_by(parts[1]); !side.empty())
      throw InputError("{} is no group of a dump; did you mean '/{}/{}'?", group, parts[0], side);
    const std::string proper = fmt::format("/{}/out/{}", parts[0], parts.back());
    if (has_field(dump_outputs(stage), parts.back()) && !file_.arrays.contains(proper))
      throw InputError("{} would go unjudged; did you mean '{}'?", path, proper);
    notes_.insert(group + " is no part of a dump, and is ignored");
  }

  static std::vector<std::string> stage_paths(const std::string& side) {
    std::vector<std::string> paths = stage_names();
    for (std::string& path : paths) path = fmt::format("/{}{}", path, side);
    return paths;
  }

  // Whether a group is a link to one of `others`, under which name it is read.
  [[nodiscard]] bool is_second_name(const std::string& group, const std::vector<std::string>& others) const {
    return file_.groups.contains(group) && std::ranges::any_of(others, [&](const std::string& other) {
             return file_.groups.contains(other) && file_.groups.at(other) == file_.groups.at(group);
           });
  }

  const LazyHdf5& file_;
  std::map<const Stage*, StageDump> found_;
  std::set<std::string> notes_;
};

std::optional<Array> read_label(const LazyHdf5& file, const std::string& path) {
  try {
    return file.arrays.contains(path) ? std::optional(file.arrays.at(path).whole()) : std::nullopt;
  } catch (const InputError& error) {
    throw InputError("{} {}", path, error.what());
  }
}

// The arrays under /model are inputs of every stage that takes them.
LazyArrays take_model(LazyHdf5& file) {
  LazyArrays model;
  for (const Field& field : model_fields()) {
    if (auto entry = file.arrays.extract("/model/" + field.name)) model.emplace(field.name, entry.mapped());
  }
  return model;
}

}  // namespace

Dump open_dump(const fs::path& path) {
  LazyHdf5 file = open_hdf5(path);
  const bool by_first_release = file.integers.contains("format_version") && !file.texts.contains("written_by");
  if (file.integers["format_version"] > golden_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      file.integers["format_version"], golden_format_version);
  }
  Dump dump{.name = path.stem(), .source = path, .by_first_release = by_first_release};
  try {
    const LazyArrays model = take_model(file);
    dump.stages = DumpPaths(file).stages();
    for (StageDump& stage : dump.stages) {
      stage.dialect = file.texts["dialect"];
      const bool has_own = stage.in.contains("body_parentid");
      for (const auto& [name, values] : model) {
        if (stage.stage->takes(name) && !has_own) stage.in.try_emplace(name, values);
      }
    }
    dump.steps = read_label(file, "/step");
    dump.worlds = read_label(file, "/world");
  } catch (const InputError& error) {
    throw InputError("{}: {}", dump.source, error.what());
  }
  if (dump.stages.empty())
    throw InputError("{} has no array /STAGE/out/NAME, so there is nothing to check; `verify` takes inputs alone",
                     dump.source);
  return dump;
}

void write_dump(const fs::path& path, const std::map<std::string, StageData>& stages, const Arrays& labels,
                bool as_reproducer) {
  require_safe_outputs({{"the dump", path, as_reproducer ? FileKind::reproducer : FileKind::dump}});
  Hdf5Content content{.texts = {{"written_by", "truestep " TRUESTEP_VERSION}},
                      .integers = {{"format_version", golden_format_version}}};
  if (as_reproducer) content.texts["kind"] = "dump-reproducer";
  content.texts["dialect"] = dialect_name(0);
  for (const auto& [stage, data] : stages) {
    if (data.in.contains("rules") && data.in.at("rules").size() > 0)
      content.texts["dialect"] = dialect_name(rules_of(data.in));
    for (const auto& [name, values] : data.in) content.arrays[fmt::format("/{}/in/{}", stage, name)] = values;
    for (const auto& [name, values] : data.out) content.arrays[fmt::format("/{}/out/{}", stage, name)] = values;
  }
  for (const auto& [name, values] : labels) content.arrays["/" + name] = values;
  write_hdf5(path, content);
}

}  // namespace truestep
