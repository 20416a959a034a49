#include "harness/check/dump.hpp"

#include <numeric>

#include "harness/check/layouts.hpp"
#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {
namespace {

constexpr std::int64_t batch_bytes = 16 << 20, most_in_a_batch = 512;

Array reshaped(const Array& values, const Shape& shape) {
  Array result(values.type(), shape);
  std::ranges::copy(values.bytes(), result.bytes().begin());
  return result;
}

Array with_last_axis_first(const Array& values) {
  Shape shape = values.shape();
  std::rotate(shape.begin(), shape.end() - 1, shape.end());
  Array moved(values.type(), shape);
  const auto count = static_cast<std::size_t>(shape[0]);
  for (std::size_t i = 0; i < values.size(); ++i)
    moved.set(i % count * (values.size() / count) + i / count, values.get(i));
  return moved;
}

Array repeated(const Array& one, std::int64_t count) { return stack(std::vector<Arrays>(count, {{"", one}})).at(""); }

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

// The rank of one sample of it, which a sparse layout changes.
std::size_t rank_of(const Field& field, const LazyArrays& group) {
  const bool sparse = (field.name == "M" || field.name == "efc_J") && group.contains(field.name + "_colind");
  return sparse ? 1 : field.axes.size();
}

// An input whose rank says whether there is a sample axis.
const Field& anchor_of(const std::vector<Field>& fields, const StageDump& dump) {
  const auto is_usable = [&](const Field& field) { return !field.constant && !field.optional && !field.axes.empty(); };
  auto anchor = std::ranges::find_if(fields, [&](const Field& field) {
    return is_usable(field) && field.axes.size() == 1 && dump.in.contains(field.name);
  });
  if (anchor == fields.end()) anchor = std::ranges::find_if(fields, is_usable);
  if (!dump.in.contains(anchor->name)) throw InputError("/{}/in/{} is missing", dump.stage->name(), anchor->name);
  return *anchor;
}

}  // namespace

std::vector<Field> dump_inputs(const Stage& stage) {
  std::vector<Field> fields = stage.inputs();
  if (stage.name() == "solve") fields.push_back({.name = "qacc_one_step_start", .axes = {"nv"}, .optional = true});
  for (const std::string matrix : {"M", "efc_J"}) {
    if (std::ranges::count(fields, matrix, &Field::name) == 0) continue;
    for (const char* part : {"_rownnz", "_rowadr", "_colind"})
      fields.push_back({.name = matrix + part, .axes = {"entries"}, .integer = true, .optional = true});
  }
  return fields;
}

std::vector<Field> dump_outputs(const Stage& stage) {
  std::vector<Field> fields = stage.outputs();
  if (stage.name() == "solve") fields.insert(fields.end(), {{"qacc_polished", {"nv"}}, {"qacc_one_step", {"nv"}}});
  return fields;
}

Dump open_dump(const fs::path& path) {
  LazyHdf5 file = open_hdf5(path);
  if (file.integers["format_version"] > golden_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      file.integers["format_version"], golden_format_version);
  }
  Dump dump{path.stem(), path};
  std::map<std::string, StageDump> found;
  for (const auto& [name, array] : file.arrays) {
    const std::vector<std::string> parts = split(name.substr(1), '/');
    if (name == "/step" || name == "/world") (name == "/step" ? dump.steps : dump.worlds) = array.whole();
    if (parts.size() != 3 || (parts[1] != "in" && parts[1] != "out")) continue;
    const Stage* stage = find_stage(parts[0]);
    if (stage == nullptr)
      throw InputError("{}: /{} is no stage{}", dump.source, parts[0], suggestion(parts[0], stage_names()));
    StageDump& own = found.try_emplace(parts[0], StageDump{stage}).first->second;
    (parts[1] == "in" ? own.in : own.out).emplace(parts[2], array);
  }
  for (const std::string& name : stage_names()) {
    if (found.contains(name) && !found.at(name).out.empty()) dump.stages.push_back(found.at(name));
  }
  if (dump.stages.empty())
    throw InputError("{} has no array /STAGE/out/NAME, so there is nothing to check; `verify` takes inputs alone",
                     dump.source);
  return dump;
}

void write_dump(const fs::path& path, const std::map<std::string, StageData>& stages, const Arrays& labels) {
  Hdf5Content content{.integers = {{"format_version", golden_format_version}}};
  for (const auto& [stage, data] : stages) {
    for (const auto& [name, values] : data.in) content.arrays[fmt::format("/{}/in/{}", stage, name)] = values;
    for (const auto& [name, values] : data.out) content.arrays[fmt::format("/{}/out/{}", stage, name)] = values;
  }
  for (const auto& [name, values] : labels) content.arrays["/" + name] = values;
  write_hdf5(path, content);
}

DumpReader::DumpReader(const StageDump& dump, DumpOptions options) : dump_(dump), options_(std::move(options)) {
  const std::vector<Field> fields = dump.stage->inputs();
  const Field& anchor = anchor_of(fields, dump);
  const Shape& shape = dump.in.at(anchor.name).shape;
  batched_ = shape.size() > rank_of(anchor, dump.in);
  if (batched_) count_ = options_.world_last ? shape.back() : shape.front();
  if (count_ == 0) throw InputError("/{}/in/{} has no samples", dump.stage->name(), anchor.name);
}

std::int64_t DumpReader::batch() const {
  std::int64_t bytes = 1;
  for (const LazyArrays* group : {&dump_.in, &dump_.out}) {
    for (const auto& [name, array] : *group)
      bytes += std::reduce(array.shape.begin(), array.shape.end(), std::int64_t{8}, std::multiplies());
  }
  // A sparse M becomes dense, which the file's size does not show.
  const std::int64_t dofs = dump_.in.contains("M_rownnz") && !dump_.in.at("M_rownnz").shape.empty()
                                ? dump_.in.at("M_rownnz").shape.back()
                                : 0;
  return std::clamp<std::int64_t>(batch_bytes / (bytes / count_ + 8 * dofs * dofs + 1), 2, most_in_a_batch);
}

std::string DumpReader::world_last_hint() const {
  std::set<std::int64_t> last;
  for (const auto& [name, array] : dump_.in) {
    if (array.shape.size() > 1) last.insert(array.shape.back());
  }
  return !options_.world_last && batched_ && last.size() == 1 ? "\n  if the world axis is the last, give --world-last"
                                                              : "";
}

Array DumpReader::read_array(const LazyArray& array, std::size_t rank, std::int64_t first, std::int64_t count) const {
  Shape own = array.shape;
  // Shared by all samples, or the only one.
  const auto shared = [&] {
    while (own.size() > rank && std::ranges::count(own, 1) > 0) own.erase(std::ranges::find(own, 1));
    return repeated(reshaped(array.whole(), own), count);
  };
  if (own.size() <= rank || !batched_) return shared();
  const bool last = options_.world_last && own.back() == count_;
  if (!last && own.front() != count_) {
    if (own.front() == 1 || (options_.world_last && own.back() == 1)) return shared();
    throw InputError("has the shape {}, and the other arrays have {} samples", describe(own), count_);
  }
  Array values = array.read(last ? own.size() - 1 : 0, first, count);
  if (last) values = with_last_axis_first(values);
  // Such as a count of the shape [W,1], or MuJoCo Warp's sparse J.
  own = values.shape();
  while (own.size() > rank + 1 && std::count(own.begin() + 1, own.end(), 1) > 0)
    own.erase(std::find(own.begin() + 1, own.end(), 1));
  // Such as a frame of the shape [3,3].
  if (own.size() == 4 && rank == 2 && own[2] == own[3]) own = {own[0], own[1], own[2] * own[3]};
  return own == values.shape() ? values : reshaped(values, own);
}

Arrays DumpReader::read_group(bool inputs, std::int64_t first, std::int64_t count,
                              std::set<std::string>& assumed) const {
  const LazyArrays& group = inputs ? dump_.in : dump_.out;
  const std::vector<Field> fields = inputs ? dump_inputs(*dump_.stage) : dump_outputs(*dump_.stage);
  Arrays arrays;
  for (const auto& [name, array] : group) {
    const std::string path = fmt::format("/{}/{}/{}", dump_.stage->name(), inputs ? "in" : "out", name);
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) {
      // A misspelt array would go unjudged without a word.
      if (const std::string near = suggestion(name, names_of(fields)); !near.empty() && !name.ends_with(path_suffix))
        throw InputError("{} is no array of this stage{}", path, near);
      assumed.insert(path + " is no array of this stage, and is ignored");
      continue;
    }
    try {
      const Array& values = arrays[name] = read_array(array, rank_of(*field, group), first, count);
      if (values.shape().size() != rank_of(*field, group) + 1)
        throw InputError("has the shape {}, and each sample should be [{}]{}", describe(array.shape),
                         join(field->axes, ","),
                         name == "M" || name == "efc_J"
                             ? fmt::format("; if it is sparse, add {0}_rownnz, {0}_rowadr and {0}_colind", name)
                             : "");
    } catch (const InputError& error) {
      throw InputError("{} {}", path, error.what());
    }
  }
  return arrays;
}

Samples DumpReader::read(std::int64_t first, std::int64_t count, std::set<std::string>& assumed) const {
  Samples samples{read_group(true, first, count, assumed), read_group(false, first, count, assumed)};
  try {
    to_standard_layout(*dump_.stage, options_, samples, assumed);
  } catch (const InputError& error) {
    throw InputError("/{}/{}", dump_.stage->name(), error.what());
  }
  return samples;
}

}  // namespace truestep
