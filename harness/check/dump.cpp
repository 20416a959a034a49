#include "harness/check/dump.hpp"

#include <numeric>

#include "harness/check/layouts.hpp"
#include "harness/core/text.hpp"
#include "harness/step/dialects.hpp"

namespace truestep {
namespace {

constexpr std::int64_t batch_bytes = 16 << 20, most_in_a_batch = 512;

Array with_last_axis_first(const Array& values) {
  Shape shape = values.shape();
  std::rotate(shape.begin(), shape.end() - 1, shape.end());
  Array moved(values.type(), shape);
  const auto count = static_cast<std::size_t>(shape[0]);
  for (std::size_t i = 0; i < values.size(); ++i)
    moved.set(i % count * (values.size() / count) + i / count, values.get(i));
  return moved;
}

Array repeated(const Array& one, std::int64_t count) {
  const bool is_whole = count == 1 && one.size() > 0;
  return is_whole ? one.as_batch() : stack(std::vector<Arrays>(count, {{"", one}})).at("");
}

// The rank of one sample of it, which a sparse layout changes.
std::size_t rank_of(const Field& field, const LazyArrays& group) {
  const bool sparse = (field.name == "M" || field.name == "efc_J") && group.contains(field.name + "_colind");
  return sparse ? 1 : field.axes.size();
}

// Such as a frame of the shape [3,3], where the stage has 9 values.
bool is_unflattened(const Field& field, const Shape& shape) {
  return field.axes.size() == 2 && field.axes.back() == "9" && shape.size() > field.axes.size() &&
         shape[shape.size() - 2] == 3 && shape.back() == 3;
}

// A frame that all samples share would otherwise pass for samples of three values each.
LazyArray flattened(const Field& field, const LazyArray& array) {
  if (!is_unflattened(field, array.shape) || (array.shape.size() > 3 && array.shape.front() != 1)) return array;
  Shape shape(array.shape.begin(), array.shape.end() - 1);
  shape.back() = 9;
  return lazy(array.whole().reshaped(shape));
}

// The length of its sample axis, if it has one.
std::optional<std::int64_t> samples_in(const Field& field, const LazyArrays& group, const DumpOptions& options) {
  if (field.constant || !group.contains(field.name)) return std::nullopt;
  const Shape& shape = group.at(field.name).shape;
  const std::size_t rank = rank_of(field, group) + (is_unflattened(field, shape) ? 1 : 0);
  const bool is_column = rank == 1 && shape.size() == 2 && shape.back() == 1 && options.dofs != 1;
  if (shape.size() <= rank || is_column) return std::nullopt;
  return options.world_last ? shape.back() : shape.front();
}

void settle_dialect(const StageDump& dump, const DumpOptions& options, Arrays& in, std::int64_t count,
                    std::set<std::string>& assumed) {
  if (!dump.stage->takes("rules") || (options.dialect.empty() && in.contains("rules"))) return;
  const std::string& dialect = options.dialect.empty() ? dump.dialect : options.dialect;
  if (dialect.empty()) {
    assumed.insert("the dialect is mujoco-3.12, since there is no input `rules` and none is named; see --dialect");
  } else {
    set_dialect(in, rules_named(dialect), {count});
  }
}

bool is_array_of_any_stage(const std::string& name) {
  return std::ranges::any_of(all_stages(), [&](const Stage* stage) {
    return std::ranges::count(stage->inputs(), name, &Field::name) > 0 ||
           std::ranges::count(stage->outputs(), name, &Field::name) > 0;
  });
}

// Without the constants, which have no samples.
std::vector<std::reference_wrapper<const Field>> by_rank(const std::vector<Field>& all) {
  std::vector<std::reference_wrapper<const Field>> fields;
  for (const Field& field : all) {
    if (!field.constant) fields.emplace_back(field);
  }
  std::ranges::stable_sort(fields, {}, [](const Field& field) { return field.axes.size(); });
  return fields;
}

using DumpFields = std::pair<std::vector<Field>, std::vector<Field>>;

const DumpFields& dump_fields(const Stage& wanted) {
  static const std::map<const Stage*, DumpFields> all = [] {
    std::map<const Stage*, DumpFields> made;
    for (const Stage* stage : all_stages()) {
      auto& [inputs, outputs] = made[stage] = {stage->inputs(), stage->outputs()};
      std::ranges::copy(stage->further_inputs(), std::back_inserter(inputs));
      std::ranges::copy(stage->further_outputs(), std::back_inserter(outputs));
      for (const std::string matrix : {"M", "efc_J"}) {
        if (!stage->takes(matrix)) continue;
        for (const char* part : {"_rownnz", "_rowadr", "_colind"})
          inputs.push_back({.name = matrix + part, .axes = {"entries"}, .integer = true, .optional = true});
      }
    }
    return made;
  }();
  return all.at(&wanted);
}

}  // namespace

const std::vector<Field>& dump_inputs(const Stage& stage) { return dump_fields(stage).first; }

const std::vector<Field>& dump_outputs(const Stage& stage) { return dump_fields(stage).second; }

std::string note_on_unknown_array(const StageDump& dump, bool input, const std::string& name) {
  const std::string path = fmt::format("/{}/{}/{}", dump.stage->name(), input ? "in" : "out", name);
  std::vector<std::string> meant = names_of(input ? dump_inputs(*dump.stage) : dump_outputs(*dump.stage));
  // Beside efc_D, efc_id is no misspelling of it.
  if (is_array_of_any_stage(name))
    std::erase_if(meant, [&](const std::string& other) { return (input ? dump.in : dump.out).contains(other); });
  if (const std::string near = suggestion(name, meant); !near.empty() && !name.ends_with(path_suffix))
    throw InputError("{} is no array of this stage{}", path, near);
  return path + " is no array of this stage, and is ignored";
}

Samples one_sample(const Samples& samples, int index) {
  Samples one{sample_of(samples.in, index), sample_of(samples.out, index)};
  for (const auto& [name, upper] : sample_of(samples.mirrored, index)) {
    Array& both = one.out[name] = one.out.at(name).clone();
    const std::size_t n = both.extent(0);
    for (std::size_t i = 0; i < both.size(); ++i) {
      if (i % n > i / n) both.set(i, upper.get(i));
    }
  }
  return one;
}

StageDump dump_of(const Stage& stage, const Arrays& in, const Arrays& out) {
  StageDump dump{&stage};
  for (const auto& [name, values] : in) dump.in.emplace(name, lazy(values));
  for (const auto& [name, values] : out) dump.out.emplace(name, lazy(values));
  return dump;
}

DumpReader::DumpReader(const StageDump& dump, DumpOptions options) : dump_(dump), options_(std::move(options)) {
  for (const auto& [name, array] : dump.in) {
    const std::vector<Field>& fields = dump_inputs(*dump.stage);
    if (std::ranges::find(fields, name, &Field::name) == fields.end()) note_on_unknown_array(dump, true, name);
  }
  for (const Field& field : dump.stage->inputs()) {
    if (!field.optional && !field.constant && !dump.in.contains(field.name))
      throw InputError("/{}/in/{} is missing", dump.stage->name(), field.name);
  }
  // Any array may be shared by all samples, so the first that is not tells how many there are. Those of fewer axes
  // come first: a sparse matrix without its indices could pass for a dense one.
  for (const bool inputs : {true, false}) {
    for (const Field& field : by_rank(inputs ? dump_inputs(*dump.stage) : dump_outputs(*dump.stage))) {
      const std::optional<std::int64_t> count = samples_in(field, inputs ? dump.in : dump.out, options_);
      if (!count) continue;
      if (count == 0)
        throw InputError("/{}/{}/{} has no samples", dump.stage->name(), inputs ? "in" : "out", field.name);
      count_ = *count;
      if (count_ > 1) return;
    }
  }
}

std::int64_t DumpReader::batch() const {
  std::int64_t bytes = 1;
  for (const bool inputs : {true, false}) {
    const LazyArrays& group = inputs ? dump_.in : dump_.out;
    for (Field field : inputs ? dump_inputs(*dump_.stage) : dump_outputs(*dump_.stage)) {
      if (!group.contains(field.name)) continue;
      const Shape& shape = group.at(field.name).shape;
      // Each sample gets a copy of what is shared.
      field.constant = false;
      bytes += std::reduce(shape.begin(), shape.end(), std::int64_t{8}, std::multiplies()) /
               std::max<std::int64_t>(samples_in(field, group, options_).value_or(1), 1);
    }
  }
  // A sparse M becomes dense, which the file's size does not show.
  const std::int64_t dofs = dump_.in.contains("M_rownnz") && !dump_.in.at("M_rownnz").shape.empty()
                                ? dump_.in.at("M_rownnz").shape.back()
                                : 0;
  return std::clamp<std::int64_t>(batch_bytes / (bytes + 8 * dofs * dofs), 2, most_in_a_batch);
}

std::string DumpReader::world_last_hint() const {
  std::set<std::int64_t> last;
  for (const auto& [name, array] : dump_.in) {
    if (array.shape.size() > 1) last.insert(array.shape.back());
  }
  return !options_.world_last && count_ > 1 && last.size() == 1 ? "\n  if the world axis is the last, give --world-last"
                                                                : "";
}

Array DumpReader::read_array(const LazyArray& array, std::size_t rank, std::int64_t first, std::int64_t count) const {
  Shape own = array.shape;
  // Shared by all samples, or the only one.
  const auto shared = [&] {
    if (options_.world_last && own.size() > rank && own.back() == 1) own.pop_back();
    while (own.size() > rank && std::ranges::count(own, 1) > 0) own.erase(std::ranges::find(own, 1));
    return repeated(array.whole().reshaped(own), count);
  };
  if (own.size() <= rank || count_ == 1) return shared();
  const bool last = options_.world_last && own.back() == count_;
  if (!last && own.front() != count_) {
    if (own.front() == 1 || (options_.world_last && own.back() == 1)) return shared();
    throw ShapeError("has the shape {}, and the other arrays have {} samples", describe(own), count_);
  }
  Array values = array.read(last ? own.size() - 1 : 0, first, count);
  if (last) values = with_last_axis_first(values);
  // Such as a count of the shape [W,1], or MuJoCo Warp's sparse J.
  own = values.shape();
  while (own.size() > rank + 1 && std::count(own.begin() + 1, own.end(), 1) > 0)
    own.erase(std::find(own.begin() + 1, own.end(), 1));
  // Such as a frame of the shape [3,3].
  if (own.size() == 4 && rank == 2 && own[2] == own[3]) own = {own[0], own[1], own[2] * own[3]};
  return own == values.shape() ? values : values.reshaped(own);
}

Arrays DumpReader::read_group(bool inputs, std::int64_t first, std::int64_t count,
                              std::set<std::string>& assumed) const {
  const LazyArrays& group = inputs ? dump_.in : dump_.out;
  const std::vector<Field>& fields = inputs ? dump_inputs(*dump_.stage) : dump_outputs(*dump_.stage);
  Arrays arrays;
  for (const auto& [name, array] : group) {
    const std::string path = fmt::format("/{}/{}/{}", dump_.stage->name(), inputs ? "in" : "out", name);
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) {
      assumed.insert(note_on_unknown_array(dump_, inputs, name));
      continue;
    }
    try {
      const Array& values = arrays[name] = read_array(flattened(*field, array), rank_of(*field, group), first, count);
      if (values.shape().size() != rank_of(*field, group) + 1)
        throw ShapeError("has the shape {}, and each sample should be [{}]{}", describe(array.shape),
                         join(field->axes, ","),
                         name == "M" || name == "efc_J"
                             ? fmt::format("; if it is sparse, add {0}_rownnz, {0}_rowadr and {0}_colind", name)
                             : "");
    } catch (const InputError& error) {
      rethrow_within(path + " ", error);
    }
  }
  return arrays;
}

Samples DumpReader::read(std::int64_t first, std::int64_t count, std::set<std::string>& assumed) const {
  assumed.insert(dump_.notes.begin(), dump_.notes.end());
  Samples samples{read_group(true, first, count, assumed), read_group(false, first, count, assumed)};
  try {
    to_standard_layout(*dump_.stage, options_, samples, assumed);
    settle_dialect(dump_, options_, samples.in, count, assumed);
  } catch (const InputError& error) {
    rethrow_within(fmt::format("/{}/", dump_.stage->name()), error);
  }
  return samples;
}

}  // namespace truestep
