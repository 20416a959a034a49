#include "harness/step/fields.hpp"

#include <stdexcept>
#include <unordered_map>

#include "harness/core/poison.hpp"
#include "harness/core/text.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

Field field_of(const std::string& name) {
  const step::Arrays row = step::find_array(name);
  const auto has = [&](std::uint32_t trait) { return (row.traits & trait) != 0; };
  return {.name = name,
          .axes = *row.axes != 0 ? split(row.axes, ' ') : std::vector<std::string>{},
          .integer = has(step::integer),
          .optional = has(step::if_any),
          .constant = has(step::constant),
          .setting = has(step::setting),
          .option = has(step::option),
          .varies = has(step::varies),
          .intermediate = has(step::intermediate),
          .unhashed = has(step::unhashed),
          .if_any = has(step::if_any),
          .array = name};
}

std::vector<Field> group_named(std::string_view name, std::string_view stage) {
  if (name == "model") return model_fields();
  for (const step::Group& group : step::groups) {
    if (name == group.name) return fields_named(group.arrays, stage);
  }
  if (name != "state" && name != "next") throw std::logic_error("the step has no group " + std::string(name));
  std::vector<Field> fields;
  for (const step::State& row : step::state) {
    if (!step::has_word(row.readers, stage) || (name == "next" && row.carried_from == nullptr)) continue;
    fields.push_back(field_of(name == "next" ? row.carried_from : row.name));
    fields.back().optional = (row.traits & (step::optional | step::if_any)) != 0;
  }
  return fields;
}

std::vector<Field> fields_of_word(const std::string& word, std::string_view stage) {
  if (word.starts_with('@')) return group_named(word.substr(1), stage);
  const std::vector<std::string> names = split(word, '=');
  if (step::find_array(names.back()).names == nullptr) throw std::logic_error("the step has no array " + names.back());
  Field field = field_of(names.back());
  field.name = names.front();
  return {field};
}

bool is_counted_by(const std::string& axis, std::string_view count) {
  return step::count_of(axis) != nullptr && step::count_of(axis) == count;
}

// A kernel that overlooks nefc must find the row active, or it would get away with it.
void make_rows_active(const std::string& name, Array values, int first) {
  if (name != "efc_state" && name != "efc_type") return;
  for (int row = first; row < values.extent(0); ++row)
    values.set(row, name == "efc_state" ? zone::quadratic : row_type::equality);
}

// An array of the step, and what counts its first axis.
const std::pair<Field, const char*>& entry_named(const std::string& name) {
  static const auto all = [] {
    std::unordered_map<std::string, std::pair<Field, const char*>> entries{{"", {}}};
    const auto add = [&](const std::string& one) { entries[one] = {field_of(one), field_of(one).count()}; };
    for (const step::Arrays& row : step::arrays) std::ranges::for_each(split(row.names, ' '), add);
    for (const step::State& row : step::state) {
      add(row.name);
      if (row.carried_from != nullptr) add(row.carried_from);
    }
    return entries;
  }();
  const auto found = all.find(name);
  return found != all.end() ? found->second : all.at("");
}

}  // namespace

std::vector<Field> fields_named(std::string_view words, std::string_view stage) {
  std::vector<Field> fields;
  for (std::string word : split(words, ' ')) {
    const bool optional = word.ends_with('?');
    const bool needed = word.ends_with('!');
    if (optional || needed) word.pop_back();
    for (Field& field : fields_of_word(word, stage)) {
      field.optional = field.optional || optional;
      field.needed = needed;
      // The first mention of an array counts, so a stage can override a group.
      if (std::ranges::count(fields, field.name, &Field::name) == 0) fields.push_back(std::move(field));
    }
  }
  return fields;
}

const Field& field_named(const std::string& name) { return entry_named(name).first; }

const char* count_named_by(const std::string& name) { return entry_named(name).second; }

const std::vector<Field>& model_fields() {
  static const std::vector<Field> all = [] {
    std::vector<Field> fields;
    Model<float>().for_each([&](const char* name, auto* pointer, const std::string& count, int, int width) {
      Field field{.name = name,
                  .integer = std::is_same_v<decltype(pointer), const std::int32_t*>,
                  .optional = !step::has_word("once nq nv nbody njnt ntree", count),
                  .constant = true,
                  .array = name};
      if (count != "once") field.axes.push_back(count);
      if (width > 1) field.axes.push_back(std::to_string(width));
      fields.push_back(field);
    });
    fields.push_back(fields_named("rules?").front());
    return fields;
  }();
  return all;
}

const Field* find_model_field(const std::string& name) {
  static const std::unordered_map<std::string, const Field*> by_name = [] {
    std::unordered_map<std::string, const Field*> all;
    for (const Field& field : model_fields()) all[field.name] = &field;
    return all;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

std::vector<std::string> names_of(const std::vector<Field>& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

std::vector<std::string> state_names() {
  std::vector<std::string> names;
  for (const step::State& row : step::state) names.emplace_back(row.name);
  return names;
}

std::size_t used_values(const std::string& name, const Array& values, const Arrays& counts) {
  const char* count = count_named_by(name);
  if (count == nullptr || !counts.contains(count) || values.size() == 0) return values.size();
  const auto used = static_cast<std::size_t>(std::clamp<double>(counts.at(count).get(0), 0, values.extent(0)));
  return used * (values.size() / values.extent(0));
}

Shape with_length(const std::string& name, Shape shape, std::string_view count, std::int64_t length,
                  std::size_t first_axis) {
  const std::vector<std::string>& axes = field_named(name).axes;
  for (std::size_t axis = 0; axis < axes.size() && first_axis + axis < shape.size(); ++axis) {
    if (is_counted_by(axes[axis], count)) shape[first_axis + axis] = length;
  }
  return shape;
}

Arrays resized(Arrays arrays, std::string_view count, std::int64_t length) {
  for (auto& [name, values] : arrays) {
    if (const Shape shape = with_length(name, values.shape(), count, length); shape != values.shape())
      values = block_of(values, shape);
  }
  return arrays;
}

Arrays without_padding(Arrays arrays, const Arrays& counts) {
  for (auto& [name, values] : arrays) {
    const char* count = field_named(name).count();
    if (count == nullptr || !counts.contains(count)) continue;
    const double used = std::clamp<double>(counts.at(count).get(0), 1, std::max(values.extent(0), 1));
    if (used != values.extent(0))
      values = block_of(values, with_length(name, values.shape(), count, static_cast<std::int64_t>(used)));
  }
  return arrays;
}

void poison_past_counts(Arrays& call) {
  for (auto& [name, batch] : call) {
    const Field& field = field_named(name);
    if (field.count() == nullptr || !call.contains(field.count())) continue;
    const bool square = field.axes.size() > 1 && field.axes[1] == field.axes[0];
    batch = batch.clone();
    for (int world = 0; world < batch.extent(0) && batch.size() > 0; ++world) {
      const Array own = batch[world];
      const auto used = static_cast<int>(std::clamp<double>(call.at(field.count()).get(world), 0, own.extent(0)));
      poison(own.bytes().subspan(used * own[0].bytes().size()), Poison::padding);
      for (int row = 0; row < used && square; ++row)
        poison(own[row].bytes().subspan(used * size_of(own.type())), Poison::padding);
      make_rows_active(name, own, used);
    }
  }
}

}  // namespace truestep
