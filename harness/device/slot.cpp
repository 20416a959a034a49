#include "harness/device/slot.hpp"

#include <fmt/format.h>

#include <cstring>

namespace truestep {
namespace {

constexpr std::size_t alignment = 256;

// Enough for a whole tile of rows past the end to land in the guard.
constexpr std::size_t guard_rows = 32;
constexpr std::size_t least_guard_bytes = 2048;

std::size_t aligned(std::size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

template <class Word>
void transpose_each(std::span<Word> values, std::size_t n) {
  for (std::size_t first = 0; first < values.size(); first += n * n) {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j) std::swap(values[first + i * n + j], values[first + j * n + i]);
    }
  }
}

}  // namespace

Slot::Slot(std::string name, Type type, Shape shape, int format, bool gaps, std::size_t offset)
    : name_(std::move(name)),
      type_(type),
      shape_(std::move(shape)),
      stride_(shape_.size()),
      format_(format),
      begin_(offset) {
  // An odd gap also takes away any alignment beyond that of one value.
  const std::int64_t gap = gaps ? 3 : 0;
  std::int64_t step = shape_.size() == 1 ? 1 + gap : 1;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    stride_[axis] = step;
    step = step * shape_[axis] + gap;
  }
  const std::size_t guard = aligned(least_guard_bytes + (shape_.size() > 2 ? guard_rows * row_bytes() : 0));
  data_ = begin_ + guard;
  end_ = data_ + aligned(shape_[0] * stride_[0] * size_of(type_)) + guard;
}

truestep_array Slot::describe(std::byte* buffer) const {
  truestep_array array{.struct_size = sizeof(truestep_array),
                       .name = name_.c_str(),
                       .data = buffer != nullptr ? buffer + data_ : nullptr,
                       .type = static_cast<std::int32_t>(type_),
                       .rank = static_cast<std::int32_t>(shape_.size())};
  std::copy(shape_.begin(), shape_.end(), array.shape);
  std::copy(stride_.begin(), stride_.end(), array.stride);
  return array;
}

template <class Visit>
void Slot::for_each_row(std::int64_t first_world, std::int64_t worlds, const Visit& visit) const {
  const std::size_t outer_axes = std::max<std::size_t>(shape_.size() - 1, 1);
  std::int64_t rows_per_world = 1;
  for (std::size_t axis = 1; axis < outer_axes; ++axis) rows_per_world *= shape_[axis];
  for (std::int64_t row = first_world * rows_per_world; row < (first_world + worlds) * rows_per_world; ++row) {
    std::int64_t position = 0;
    std::int64_t rest = row;
    for (std::size_t axis = outer_axes; axis-- > 0; rest /= shape_[axis])
      position += rest % shape_[axis] * stride_[axis];
    visit(static_cast<std::size_t>(row), data_ + position * size_of(type_));
  }
}

void Slot::write(std::byte* buffer, const Array& values) const {
  const Array converted = values.converted(type_);
  const std::size_t size = size_of(type_);
  for_each_row(0, shape_[0], [&](std::size_t row, std::size_t offset) {
    const std::span<std::byte> stored(buffer + offset, row_bytes());
    std::copy_n(converted.bytes().data() + row * row_bytes(), row_bytes(), stored.data());
    if (format_ == TRUESTEP_LOWER) poison(stored.subspan((row % row_length() + 1) * size), Poison::padding);
    if (format_ == TRUESTEP_UPPER) poison(stored.first(row % row_length() * size), Poison::padding);
  });
}

void Slot::poison_values(std::byte* buffer) const {
  for_each_row(0, shape_[0], [&](std::size_t, std::size_t offset) {
    poison({buffer + offset, row_bytes()}, Poison::output);
  });
}

Array Slot::read(const std::byte* buffer) const {
  Array values(type_, shape_);
  std::byte* bytes = values.bytes().data();
  for_each_row(0, shape_[0], [&](std::size_t row, std::size_t offset) {
    const std::size_t diagonal = format_ == TRUESTEP_FULL ? 0 : row % row_length() * size_of(type_);
    const std::size_t first = format_ == TRUESTEP_UPPER ? diagonal : 0;
    const std::size_t last = format_ == TRUESTEP_LOWER ? diagonal + size_of(type_) : row_bytes();
    std::copy(buffer + offset + first, buffer + offset + last, bytes + row * row_bytes() + first);
  });
  if (format_ == TRUESTEP_UPPER && type_ == Type::float32) transpose_each(values.values<float>(), row_length());
  if (format_ == TRUESTEP_UPPER && type_ == Type::float64) transpose_each(values.values<double>(), row_length());
  return values;
}

void Slot::copy_world(std::byte* to, const std::byte* from, std::int64_t world) const {
  for_each_row(world, 1,
               [&](std::size_t, std::size_t offset) { std::copy_n(from + offset, row_bytes(), to + offset); });
}

std::string Slot::locate(std::size_t offset) const {
  if (offset < data_) return fmt::format("{} bytes before the start of {}", data_ - offset, name_);
  const std::size_t values_end = data_ + shape_[0] * stride_[0] * size_of(type_);
  if (offset >= values_end) return fmt::format("{} bytes past the end of {}", offset - values_end, name_);
  auto position = static_cast<std::int64_t>((offset - data_) / size_of(type_));
  Shape index;
  bool in_gap = false;
  for (std::size_t axis = 0; axis < shape_.size(); position %= stride_[axis++]) {
    index.push_back(position / stride_[axis]);
    in_gap = in_gap || index.back() >= shape_[axis];
  }
  return fmt::format("{}{}{}", in_gap || position != 0 ? "the gap at " : "", name_, truestep::describe(index));
}

}  // namespace truestep
