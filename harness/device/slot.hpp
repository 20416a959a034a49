// One array as a variant stores it, and the conversion to and from the stage's own form.
#pragma once

#include "harness/core/array.hpp"
#include "harness/core/poison.hpp"

namespace truestep {

// A place in a buffer: a guard, the array with any gaps, and another guard.
class Slot {
 public:
  // `format` is a TRUESTEP_FULL, _LOWER or _UPPER. With `gaps`, rows and worlds do not follow each other directly.
  Slot(std::string name, Type type, Shape shape, int format, bool gaps, std::size_t offset);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t begin() const { return begin_; }
  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] truestep_array describe(std::byte* buffer) const;

  // A triangle that the format leaves out becomes padding.
  void write(std::byte* buffer, const Array& values) const;
  void poison_values(std::byte* buffer) const;

  // A triangle comes back as the lower one, with zeros above it.
  [[nodiscard]] Array read(const std::byte* buffer) const;

  // Copies one world's values, so that what a kernel may change can be left out of a comparison.
  void copy_world(std::byte* to, const std::byte* from, std::int64_t world) const;

  // Such as "12 bytes past the end of L".
  [[nodiscard]] std::string locate(std::size_t offset) const;

 private:
  // Calls visit(its number, its offset in the buffer) for each run of the last axis.
  template <class Visit>
  void for_each_row(std::int64_t first_world, std::int64_t worlds, const Visit& visit) const;

  [[nodiscard]] std::int64_t row_length() const { return shape_.size() > 1 ? shape_.back() : 1; }
  [[nodiscard]] std::size_t row_bytes() const { return row_length() * size_of(type_); }

  std::string name_;
  Type type_;
  Shape shape_, stride_;
  int format_;
  std::size_t begin_, data_, end_;
};

}  // namespace truestep
