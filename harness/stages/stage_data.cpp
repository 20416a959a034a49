#include "harness/stages/stage_data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/core/parallel.hpp"
#include "harness/core/shape_error.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/common/trees.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

void check_shape(const std::string& name, const Array& array, const std::vector<std::string_view>& axes,
                 Extents& extents) {
  const auto mismatch = [&](const std::string& detail) {
    return ShapeError("{} has the shape {}, and should be [{}]{}", name, describe(array.shape()), fmt::join(axes, ","),
                      detail);
  };
  if (array.shape().size() != axes.size()) throw mismatch("");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t length = array.shape()[i];
    const step::Axis* axis = step::find_axis(axes[i]);
    if (axis == nullptr) {
      if (std::to_string(length) != axes[i]) throw mismatch("");
      continue;
    }
    const std::int64_t least = axis->count != nullptr ? 0 : 1;
    if (length < least || length > axis->limit) {
      throw mismatch(fmt::format(" with {} from {} to the limit of {}", axes[i], least, axis->limit));
    }
    const std::int64_t known = extents.try_emplace(std::string(axes[i]), length).first->second;
    if (known != length) throw mismatch(fmt::format(" with {} = {}, as in the other arrays", axes[i], known));
  }
}

void require_constant(const std::string& name, const Array& values) {
  for (int sample = 1; sample < values.extent(0); ++sample) {
    if (values[sample] != values[0])
      throw InputError("{} differs between samples 0 and {}, and must be the same in all", name, sample);
  }
}

void check_fields(const std::vector<Field>& fields, const Arrays& arrays, Type real, Extents& extents) {
  std::size_t known = 0;
  const auto check = [&](const Field& field, const std::string& name, const Array& values, bool of_path) {
    ++known;
    if (const Type expected = field.integer ? Type::int32 : real; values.type() != expected)
      throw InputError("{} is {}, and should be {}", name, name_of(values.type()), name_of(expected));
    std::vector<std::string_view> axes{"samples"};
    if (of_path) axes.emplace_back("calls");
    axes.insert(axes.end(), field.axes.begin(), field.axes.end());
    check_shape(name, values, axes, extents);
  };
  for (const Field& field : fields) {
    const auto own = arrays.find(field.name);
    if (own == arrays.end() && !field.optional) throw InputError("{} is missing", field.name);
    if (own != arrays.end()) check(field, field.name, own->second, false);
    if (own != arrays.end() && field.constant) require_constant(field.name, own->second);
    const auto path = field.varies ? arrays.find(field.name + std::string(path_suffix)) : arrays.end();
    if (path == arrays.end()) continue;
    if (own == arrays.end()) throw InputError("{} is missing, though {} is there", field.name, path->first);
    check(field, path->first, path->second, true);
  }
  if (known == arrays.size()) return;
  std::vector<std::string> names = names_of(fields);
  for (const Field& field : fields) {
    if (field.varies) names.push_back(field.name + std::string(path_suffix));
  }
  for (const auto& [name, array] : arrays) {
    if (std::ranges::count(names, name) == 0)
      throw InputError("{} is no array of this stage{}", name, suggestion(name, names));
  }
}

// As stored, without what Stage::complete_call adds.
std::vector<Arrays> stored_calls(const Arrays& in) {
  std::vector<Arrays> calls{last_call_of(in)};
  for (const auto& [name, path] : in) {
    if (!name.ends_with(path_suffix)) continue;
    const Arrays last = calls.back();
    calls.resize(path.extent(1) + 1, last);
    for (int call = 0; call < path.extent(1); ++call) {
      Array& values = calls[call].at(name.substr(0, name.size() - path_suffix.size()));
      values = values.clone();
      for (int sample = 0; sample < path.extent(0); ++sample) values[sample].assign(path[sample][call]);
    }
  }
  return calls;
}

}  // namespace

Extents extents_of(const Stage& stage, const Arrays& in) {
  Extents extents;
  check_fields(stage.inputs(), in, Type::float32, extents);
  if (in.contains("dof_parentid")) {
    // The trees fix the length of some axes. An array of another length is named by checking them all once more.
    bool fits = true;
    for (const auto& [axis, length] : extents_of_forest(sample_of(pick(in, {"dof_parentid", "dof_simplenum"}), 0))) {
      fits = fits && (!extents.contains(axis) || extents.at(axis) == length);
      extents[axis] = length;
    }
    if (!fits) check_fields(stage.inputs(), in, Type::float32, extents);
  }
  for (const step::Axis& axis : step::axes) {
    if (axis.capacity == nullptr || !in.contains(axis.capacity)) continue;
    require_range(in, axis.capacity, 1, static_cast<double>(axis.limit));
    extents[axis.name] = static_cast<std::int64_t>(in.at(axis.capacity).get(0));
  }
  return extents;
}

Shape shape_of(const Field& field, const Extents& extents) {
  Shape shape{extents.at("samples")};
  for (const std::string& axis : field.axes) {
    // An output has one entry even of something that the model has none of.
    const std::int64_t otherwise = step::find_axis(axis) != nullptr ? 1 : std::stoi(axis);
    shape.push_back(extents.contains(axis) ? extents.at(axis) : otherwise);
  }
  return shape;
}

bool is_absent(const Field& field, const Extents& extents) {
  return field.if_any && !extents.contains(field.axes.front());
}

void validate_inputs(const Stage& stage, const Arrays& in, std::int64_t first) {
  static_cast<void>(extents_of(stage, in));
  const bool has_path = std::ranges::any_of(in, [](const auto& entry) { return entry.first.ends_with(path_suffix); });
  const std::vector<Arrays> of_path = has_path ? stored_calls(in) : std::vector<Arrays>{};
  const std::span<const Arrays> calls = has_path ? std::span(of_path) : std::span(&in, 1);
  for (std::size_t call = calls.size(); call-- > 0;) {
    for (int sample = 0; sample < sample_count(in); ++sample) {
      try {
        const Arrays own = sample_of(calls[call], sample);
        if (sample == 0 && call + 1 == calls.size()) stage.check_constants(own);
        stage.check_values(own);
      } catch (const InputError& error) {
        rethrow_within("", error,
                       fmt::format(" (sample {}{})", first + sample,
                                   call + 1 < calls.size() ? fmt::format(", call {}", call) : ""));
      }
    }
  }
}

void validate(const Stage& stage, const StageData& data, const std::string& source, std::int64_t first) {
  std::string group = "in";
  try {
    validate_inputs(stage, data.in, first);
    group = "truth";
    Extents extents = extents_of(stage, data.in);
    if (!data.truth.empty()) check_fields(stage.truth_fields(), data.truth, Type::float64, extents);
  } catch (const InputError& error) {
    rethrow_within(fmt::format("{}/{}/{}/", source.empty() ? "" : source + ": ", stage.name(), group), error);
  }
}

Arrays last_call_of(const Arrays& in) {
  Arrays call = in;
  std::erase_if(call, [](const auto& entry) { return entry.first.ends_with(path_suffix); });
  return call;
}

std::vector<Arrays> calls_of(const Stage& stage, const Arrays& in) {
  std::vector<Arrays> calls = stored_calls(in);
  for (std::size_t call = calls.size() - 1; call-- > 0;) stage.complete_call(calls[call], calls[call + 1]);
  return calls;
}

Arrays for_each_sample(const Arrays& in, const std::function<Arrays(const Arrays&)>& make) {
  std::vector<Arrays> samples(sample_count(in));
  parallel_for(sample_count(in), [&](int sample) { samples[sample] = make(sample_of(in, sample)); });
  return stack(samples);
}

Arrays compute_truth(const Stage& stage, const Arrays& in) {
  Arrays truth = for_each_sample(last_call_of(in), [&](const Arrays& sample) { return stage.truth(sample); });
  // Boost may compute a − b as −(b − a), so the sign of a zero depends on the compiler, and a hash would too.
  for (auto& [name, values] : truth) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values.get(i) == 0) values.set(i, 0);
    }
  }
  return truth;
}

void spread_settings(const Stage& stage, Arrays& in) {
  const std::string first = stage.inputs().front().name;
  if (!in.contains(first) || in.at(first).shape().empty()) return;
  for (const Field& field : stage.inputs()) {
    if (!field.setting || !in.contains(field.name) || in.at(field.name).size() != 1) continue;
    const double value = in.at(field.name).get(0);
    if (field.integer && !(std::abs(value) < 1e9 && value == std::floor(value))) continue;
    in[field.name] = filled(field.type(), {in.at(first).extent(0)}, value);
  }
}

bool awaits_links(const Arrays& in, const std::vector<std::string>& own, std::size_t rank, const Arrays& earlier) {
  if (pick(in, own).size() != in.size()) return false;
  for (const auto& [name, array] : in) {
    if (array.shape().size() == rank && array.extent(0) == sample_count(earlier)) continue;
    throw InputError("{} has the shape {}, but should have {} axes, the first of {} samples", name,
                     describe(array.shape()), rank, sample_count(earlier));
  }
  return true;
}

}  // namespace truestep
