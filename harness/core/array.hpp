// Row-major host arrays with the sample axis first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "truestep/abi.h"

namespace truestep {

enum class Type { float32 = TRUESTEP_FLOAT32, float64 = TRUESTEP_FLOAT64, int32 = TRUESTEP_INT32 };

using Shape = std::vector<std::int64_t>;

inline std::size_t size_of(Type type) { return type == Type::float64 ? 8 : 4; }
inline Type real_type(int bits) { return bits == 64 ? Type::float64 : Type::float32; }
const char* name_of(Type type);
std::string describe(const Shape& shape);

// Copies share their values, so change only an array that you made or cloned.
class Array {
 public:
  Array() = default;
  Array(Type type, Shape shape);  // filled with zeros

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int extent(std::size_t axis) const { return static_cast<int>(shape_.at(axis)); }
  [[nodiscard]] std::size_t size() const { return bytes_.size() / size_of(type_); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  // T must be the array's own type.
  template <class T>
  [[nodiscard]] std::span<T> values() const {
    return {reinterpret_cast<T*>(bytes_.data()), size()};
  }

  // By flat index, whatever the type. A double holds every value exactly.
  [[nodiscard]] double get(std::size_t index) const {
    if (type_ == Type::float32) return values<float>()[index];
    return type_ == Type::float64 ? values<double>()[index] : values<std::int32_t>()[index];
  }
  void set(std::size_t index, double value);

  // Entry `index` of the first axis, as a view without that axis.
  [[nodiscard]] Array operator[](std::int64_t index) const;
  // A view of the first entries of the first axis.
  [[nodiscard]] Array first(std::int64_t count) const;
  // A view whose copies count their references apart from this array's, so that threads do not fight over one count.
  [[nodiscard]] Array apart() const;
  // A view of the same values in another shape.
  [[nodiscard]] Array reshaped(Shape shape) const;
  // A view with one more axis in front, of the length 1.
  [[nodiscard]] Array as_batch() const;

  [[nodiscard]] Array clone() const;
  [[nodiscard]] Array converted(Type type) const;
  [[nodiscard]] Array gather(std::span<const int> samples) const;
  void assign(const Array& source);  // of the same type and size

  // The flat index of the first of so many values that is not finite, or else `count`.
  [[nodiscard]] std::size_t first_non_finite(std::size_t count) const;

  // The same type, shape and bits.
  bool operator==(const Array& other) const;

  // "[7,2]" for a flat index, and nothing for a scalar.
  [[nodiscard]] std::string position(std::size_t index) const;

 private:
  Type type_ = Type::float32;
  Shape shape_;
  std::shared_ptr<std::vector<std::byte>> owner_;
  std::span<std::byte> bytes_;
};

// An array that may be too large for memory.
struct LazyArray {
  Type type;
  Shape shape;
  // `count` entries of one axis, from `first` on. A scalar is read whole.
  std::function<Array(std::size_t axis, std::int64_t first, std::int64_t count)> read;

  [[nodiscard]] Array whole() const { return read(0, 0, shape.empty() ? 1 : shape[0]); }
};

LazyArray lazy(const Array& array);

// The part of that shape from `first` on in one axis, and from 0 on in the others. What the array lacks is 0.
Array block_of(const Array& array, const Shape& shape, std::size_t axis = 0, std::int64_t first = 0);

Array filled(Type type, Shape shape, double value);

using Arrays = std::map<std::string, Array>;

int sample_count(const Arrays& arrays);
std::size_t byte_count(const Arrays& arrays);
Arrays gather(const Arrays& arrays, std::span<const int> samples);
Arrays pick(const Arrays& from, const std::vector<std::string>& names);  // those that are there
Arrays under(const Arrays& arrays, const std::string& group);            // those named GROUP/NAME, by NAME
Arrays in_float32(Arrays arrays);                                        // those that are float64
Arrays sample_of(const Arrays& arrays, int sample);

// Joins samples along a new first axis. Every axis is padded with zeros to its longest among the samples, and to at
// least 1. A sample that lacks an array counts as empty.
Arrays stack(const std::vector<Arrays>& samples);

}  // namespace truestep
