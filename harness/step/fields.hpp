// The arrays of truestep/step.hpp, as the harness uses them.
#pragma once

#include "harness/core/array.hpp"
#include "truestep/step.hpp"

namespace truestep {

// One array of a stage. truestep/step.hpp explains its traits.
struct Field {
  std::string name;
  std::vector<std::string> axes{};  // after the sample axis
  bool integer = false, optional = false, needed = false;
  bool constant = false, setting = false, option = false, varies = false, intermediate = false, unhashed = false;
  bool if_any = false;
  std::string array{};  // its name in the step, where the stage may have another

  // The array that says how much of its first axis is in use, or null.
  [[nodiscard]] const char* count() const { return axes.empty() ? nullptr : step::count_of(axes.front()); }
  [[nodiscard]] Type type() const { return integer ? Type::int32 : Type::float32; }
};

// By the words of step::Stage. `stage` is the one that @state and @next are of.
std::vector<Field> fields_named(std::string_view words, std::string_view stage = "");
// The array of the step with this name. One that is in no table has no axes.
const Field& field_named(const std::string& name);
// The same as its `count()`, but quicker.
const char* count_named_by(const std::string& name);

// All are constants. One whose count is 0 is left out.
const std::vector<Field>& model_fields();
const Field* find_model_field(const std::string& name);  // null for any other array

std::vector<std::string> names_of(const std::vector<Field>& fields);
std::vector<std::string> state_names();

// How many of one world's values, from the first on, are no padding. `counts` has the world's ncon or nefc.
std::size_t used_values(const std::string& name, const Array& values, const Arrays& counts);

// The shape with each axis that `count` counts set to `length`. The axes before `first_axis` are of samples.
Shape with_length(const std::string& name, Shape shape, std::string_view count, std::int64_t length,
                  std::size_t first_axis = 0);

// One world's arrays, with each axis that `count` counts cut or padded with zeros to `length`.
Arrays resized(Arrays arrays, std::string_view count, std::int64_t length);

// The same, each cut to its count among `counts`. No axis is left empty.
Arrays without_padding(Arrays arrays, const Arrays& counts);

// Fills what lies past the counts of a batch, so that a kernel which reads it goes wrong.
void poison_past_counts(Arrays& call);

}  // namespace truestep
