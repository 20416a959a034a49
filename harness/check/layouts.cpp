#include "harness/check/layouts.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/stage_data.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

bool has_axis(const Field& field, std::string_view axis) {
  return std::ranges::find(field.axes, axis) != field.axes.end();
}

void settle_types(std::span<const Field> fields, const char* group, Arrays& arrays) {
  for (const Field& field : fields) {
    if (!arrays.contains(field.name)) continue;
    Array& values = arrays.at(field.name);
    if (field.integer == (values.type() == Type::int32)) continue;
    // Padding may hold anything, so what is no integer becomes one that no check accepts.
    Array typed(field.integer ? Type::int32 : Type::float64, values.shape());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double value = values.get(i);
      const bool whole = std::abs(value) <= INT32_MAX && value == std::floor(value);
      if (!whole && field.axes.empty())
        throw InputError("{}/{} is {}, and should be an integer", group, field.name, value);
      typed.set(i, whole ? value : INT32_MIN);
    }
    values = typed;
  }
}

// MuJoCo's compressed rows. Those of M hold its lower triangle.
Array dense_from_rows(const std::string& name, const Arrays& in, std::int64_t columns) {
  for (const char* part : {"", "_rownnz", "_rowadr"}) {
    if (!in.contains(name + part)) throw InputError("in/{0}{1} is missing, though {0}_colind is there", name, part);
  }
  const Array& values = in.at(name);
  int capacity = std::min(in.at(name + "_rownnz").extent(1), in.at(name + "_rowadr").extent(1));
  if (name != "M" && in.contains("nefc"))
    capacity = std::min(capacity, std::max(std::ranges::max(in.at("nefc").values<std::int32_t>()), 1));
  if (capacity > limit::rows || columns > limit::dofs)
    throw InputError("in/{} is {} by {}, and the limit is {} by {}", name, capacity, columns, limit::rows, limit::dofs);
  Array dense(values.type(), {values.extent(0), capacity, columns});
  for (int sample = 0; sample < values.extent(0); ++sample) {
    const auto integers = [&](const char* part) { return in.at(name + part)[sample].values<std::int32_t>(); };
    const auto indices = integers("_colind");
    const double rows =
        name == "M" || !in.contains("nefc") ? capacity : std::min<double>(in.at("nefc").get(sample), capacity);
    Array own = dense[sample];
    for (int row = 0; row < rows; ++row) {
      const std::int64_t first = integers("_rowadr")[row];
      const std::int64_t end = first + integers("_rownnz")[row];
      if (end < first ||
          (end > first && (first < 0 || end > std::min<std::int64_t>(values.extent(1), std::ssize(indices)))))
        throw InputError("in/{0}_rowadr[{1}] and {0}_rownnz[{1}] lead out of {0}", name, row);
      for (std::int64_t slot = first; slot < end; ++slot) {
        if (indices[slot] < 0 || indices[slot] >= columns)
          throw InputError("in/{}_colind[{}] is {}, and there are {} dofs", name, slot, indices[slot], columns);
        own.set(row * columns + indices[slot], values.get(std::int64_t{sample} * values.extent(1) + slot));
      }
    }
  }
  return dense;
}

// The shortest length of an axis among the inputs, or −1.
std::int64_t least_extent(std::span<const Field> fields, const Arrays& in, const std::string& axis) {
  std::int64_t least = -1;
  for (const Field& field : fields) {
    if (!has_axis(field, axis) || !in.contains(field.name) || in.at(field.name).shape().size() != field.axes.size() + 1)
      continue;
    for (std::size_t i = 0; i < field.axes.size(); ++i) {
      const std::int64_t length = in.at(field.name).shape()[i + 1];
      if (field.axes[i] == axis && (least < 0 || length < least)) least = length;
    }
  }
  return least;
}

void expand_sparse(std::span<const Field> fields, Arrays& in) {
  const auto mass = std::ranges::find(fields, "M", &Field::name);
  if (in.contains("M_colind") && mass->axes.size() == 2)
    in["M"] = dense_from_rows("M", in, in.contains("M_rownnz") ? in.at("M_rownnz").extent(1) : 0);
  if (in.contains("efc_J_colind"))
    in["efc_J"] = dense_from_rows("efc_J", in, std::max<std::int64_t>(least_extent(fields, in, "nv"), 1));
  for (const std::string matrix : {"M", "efc_J"}) {
    for (const char* part : {"_rownnz", "_rowadr", "_colind"}) in.erase(matrix + part);
  }
}

// Clears the rows or contacts past a count.
void clear_unused(std::span<const Field> fields, const std::string& axis, const Array& counts, Arrays& arrays) {
  for (const Field& field : fields) {
    if (field.axes.empty() || field.axes[0] != axis || !arrays.contains(field.name)) continue;
    Array& values = arrays.at(field.name);
    for (int sample = 0; sample < values.extent(0) && values.size() > 0; ++sample) {
      const auto used = static_cast<std::size_t>(std::clamp<double>(counts.get(sample), 0, values.extent(1)));
      const Array own = values[sample];
      std::ranges::fill(own.bytes().subspan(used * own[0].bytes().size()), std::byte{});
      for (std::size_t row = 0; row < used && field.axes.size() > 1 && field.axes[1] == axis; ++row)
        std::ranges::fill(own[row].bytes().subspan(std::min<std::size_t>(used, own.extent(1)) * size_of(own.type())),
                          std::byte{});
    }
  }
}

// Whether all that an input has past `dofs` looks like padding. A square matrix may have anything on its diagonal.
bool has_blank_padding(const Field& field, const Array& values, std::int64_t dofs) {
  const bool square = field.axes == std::vector<std::string>{"nv", "nv"};
  const bool by_rows = field.axes[0] == "nv" && field.axes.size() > 1;
  const auto width = static_cast<std::size_t>(values.shape().back());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto column = static_cast<std::int64_t>(i % width);
    const auto row = static_cast<std::int64_t>(i / width % values.extent(1));
    const bool outside = (by_rows && row >= dofs) || (field.axes.back() == "nv" && column >= dofs);
    if (outside && !is_blank(values.get(i)) && !(square && row == column)) return false;
  }
  return true;
}

// A matrix that is padded with zeros would be singular, so those dofs are not the model's.
std::int64_t without_empty_dofs(const Arrays& in, std::int64_t dofs) {
  const char* name = in.contains("H") ? "H" : "M";
  if (!in.contains(name) || in.at(name).shape().size() != 3) return dofs;
  const Array& matrix = in.at(name);
  const auto is_empty = [&](std::int64_t dof) {
    for (int sample = 0; sample < matrix.extent(0); ++sample) {
      if (!is_blank(matrix[sample][dof].get(dof))) return false;
    }
    return true;
  };
  std::int64_t used = dofs;
  while (used > 1 && is_empty(used - 1)) --used;
  return used;
}

std::int64_t count_dofs(std::span<const Field> fields, const Arrays& in, std::set<std::string>& assumed) {
  const std::int64_t least = least_extent(fields, in, "nv");
  const auto first_unpadded = [&](std::int64_t dofs) {
    return std::ranges::find_if(fields, [&](const Field& field) {
      if (!has_axis(field, "nv") || !in.contains(field.name)) return false;
      const Shape& shape = in.at(field.name).shape();
      bool longer = false;
      for (std::size_t i = 0; i < field.axes.size(); ++i)
        longer = longer || (field.axes[i] == "nv" && shape[i + 1] > dofs);
      return longer && !has_blank_padding(field, in.at(field.name), dofs);
    });
  };
  if (const std::int64_t dofs = without_empty_dofs(in, least); dofs < least && first_unpadded(dofs) == fields.end()) {
    assumed.insert(fmt::format("there are {} dofs, and the empty rows after them are padding", dofs));
    return dofs;
  }
  if (const auto field = first_unpadded(least); field != fields.end()) {
    const Shape& shape = in.at(field->name).shape();
    throw ShapeError(
        "in/{} has samples of the shape {}, and another input has only {} dofs; if the rest is padding, give --dofs N",
        field->name, describe({shape.begin() + 1, shape.end()}), least);
  }
  return least;
}

void cut(std::span<const Field> fields, const char* group, const std::string& axis, std::int64_t length,
         Arrays& arrays) {
  for (const Field& field : fields) {
    if (!has_axis(field, axis) || !arrays.contains(field.name)) continue;
    Array& values = arrays.at(field.name);
    Shape shape = values.shape();
    for (std::size_t i = 0; i < field.axes.size(); ++i) {
      if (field.axes[i] != axis) continue;
      if (shape[i + 1] < length && axis == "nv")
        throw ShapeError("{}/{} has samples of the shape {}, and there are {} dofs", group, field.name,
                         describe({shape.begin() + 1, shape.end()}), length);
      shape[i + 1] = length;
    }
    if (shape != values.shape()) values = block_of(values, shape);
  }
}

// Gives all arrays that length in an axis, and clears what lies past each sample's count. `source` names the counts.
void fit_axis(const Stage& stage, const std::string& axis, const Array& counts, const std::string& source,
              std::int64_t length, Samples& samples) {
  const std::int64_t most = std::ranges::max(counts.values<std::int32_t>());
  for (const auto& [group, fields, arrays] : {std::tuple("in", std::span(dump_inputs(stage)), &samples.in),
                                              std::tuple("out", std::span(dump_outputs(stage)), &samples.out)}) {
    for (const Field& field : fields) {
      if (const std::int64_t own = least_extent({&field, 1}, *arrays, axis); own >= 0 && own < most)
        throw ShapeError("{} reaches {}, and {}/{} has only {} {}", source, most, group, field.name, own, axis);
    }
    cut(fields, group, axis, std::max({length, most, std::int64_t{1}}), *arrays);
    clear_unused(fields, axis, counts, *arrays);
  }
}

// Gives all arrays as many rows, or contacts, as the fullest sample has.
void fit_to_count(const Stage& stage, const std::string& axis, const std::string& count, Samples& samples) {
  const bool of_input = samples.in.contains(count);
  if (!of_input && !samples.out.contains(count)) return;
  const Array counts = (of_input ? samples.in : samples.out).at(count);
  fit_axis(stage, axis, counts, (of_input ? "in/" : "out/") + count, 1, samples);
}

// The solver's stages have no ncon, and need only the contacts that their rows name.
Array contacts_in_use(const Arrays& in, int room) {
  if (in.contains("ncon")) return in.at("ncon").clone();
  if (!in.contains("efc_id")) return filled(Type::int32, {sample_count(in)}, room);
  const auto is_contact = [&](std::size_t row) {
    if (in.contains("efc_type")) return in.at("efc_type").get(row) >= row_type::frictionless;
    return in.contains("efc_state") && in.at("efc_state").get(row) == zone::cone;
  };
  const Array& ids = in.at("efc_id");
  Array counts(Type::int32, {sample_count(in)});
  for (std::size_t row = 0; row < ids.size() && in.contains("nefc"); ++row) {
    const std::size_t sample = row / ids.extent(1);
    if (is_contact(row)) counts.set(sample, std::max(counts.get(sample), std::min<double>(ids.get(row) + 1, room)));
  }
  return counts;
}

void fit_contacts(const Stage& stage, Samples& samples) {
  const bool has_count = samples.in.contains("ncon") || samples.out.contains("ncon");
  // A sort may be given more contacts than its buffer holds, so the buffer keeps its size.
  if (has_count && !stage.is(step::overflows)) return fit_to_count(stage, "contacts", "ncon", samples);
  const auto room = static_cast<int>(least_extent(stage.inputs(), samples.in, "contacts"));
  if (room < 0) return;
  const Array counts = contacts_in_use(samples.in, room);
  for (std::int32_t& count : counts.values<std::int32_t>()) count = std::min(count, room);
  fit_axis(stage, "contacts", counts, "in/ncon", std::min<std::int64_t>(room, limit::contacts), samples);
}

}  // namespace

void to_standard_layout(const Stage& stage, const DumpOptions& options, Samples& samples,
                        std::set<std::string>& assumed) {
  const std::vector<Field>& inputs = dump_inputs(stage);
  const std::vector<Field>& outputs = dump_outputs(stage);
  settle_types(inputs, "in", samples.in);
  settle_types(outputs, "out", samples.out);
  expand_sparse(inputs, samples.in);
  fit_to_count(stage, "rows", "nefc", samples);
  fit_contacts(stage, samples);
  if (least_extent(inputs, samples.in, "nv") > 0) {
    const std::int64_t dofs = options.dofs ? *options.dofs : count_dofs(inputs, samples.in, assumed);
    cut(inputs, "in", "nv", dofs, samples.in);
    cut(outputs, "out", "nv", dofs, samples.out);
  }
  complete_triangles(options, samples);
}

}  // namespace truestep
