#include "harness/core/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace truestep {

const char* name_of(Type type) {
  if (type == Type::int32) return "int32";
  return type == Type::float32 ? "float32" : "float64";
}

std::string describe(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

Array::Array(Type type, Shape shape) : type_(type), shape_(std::move(shape)) {
  const auto count = std::accumulate(shape_.begin(), shape_.end(), std::int64_t{1}, std::multiplies<>());
  owner_ = std::make_shared<std::vector<std::byte>>(count * size_of(type));
  bytes_ = *owner_;
}

void Array::set(std::size_t index, double value) {
  if (type_ == Type::float32) values<float>()[index] = static_cast<float>(value);
  if (type_ == Type::float64) values<double>()[index] = value;
  if (type_ == Type::int32) values<std::int32_t>()[index] = static_cast<std::int32_t>(value);
}

Array Array::operator[](std::int64_t index) const {
  Array view = *this;
  const std::size_t stride = bytes_.size() / shape_.front();
  view.shape_.erase(view.shape_.begin());
  view.bytes_ = bytes_.subspan(index * stride, stride);
  return view;
}

Array Array::first(std::int64_t count) const {
  Array view = *this;
  view.bytes_ = bytes_.first(bytes_.size() / shape_.front() * count);
  view.shape_.front() = count;
  return view;
}

Array Array::apart() const {
  Array view = *this;
  view.owner_ = {std::make_shared<decltype(owner_)>(owner_), owner_.get()};
  return view;
}

Array Array::reshaped(Shape shape) const {
  Array view = *this;
  view.shape_ = std::move(shape);
  return view;
}

Array Array::as_batch() const {
  Array view = *this;
  view.shape_.insert(view.shape_.begin(), 1);
  return view;
}

Array Array::clone() const {
  Array copy(type_, shape_);
  copy.assign(*this);
  return copy;
}

Array Array::converted(Type type) const {
  if (type == type_) return *this;
  Array result(type, shape_);
  for (std::size_t i = 0; i < size(); ++i) result.set(i, get(i));
  return result;
}

Array Array::gather(std::span<const int> samples) const {
  Shape shape = shape_;
  shape.front() = std::ssize(samples);
  Array result(type_, shape);
  for (int i = 0; i < std::ssize(samples); ++i) result[i].assign((*this)[samples[i]]);
  return result;
}

void Array::assign(const Array& source) { std::copy(source.bytes_.begin(), source.bytes_.end(), bytes_.begin()); }

std::size_t Array::first_non_finite(std::size_t count) const {
  const auto find = [&](auto all) -> std::size_t {
    return std::ranges::find_if_not(all.first(count), [](auto value) { return std::isfinite(value); }) - all.begin();
  };
  if (type_ == Type::int32) return count;
  return type_ == Type::float32 ? find(values<float>()) : find(values<double>());
}

bool Array::operator==(const Array& other) const {
  if (type_ != other.type_ || shape_ != other.shape_) return false;
  return bytes_.empty() || bytes_.data() == other.bytes_.data() ||
         std::memcmp(bytes_.data(), other.bytes_.data(), bytes_.size()) == 0;
}

std::string Array::position(std::size_t index) const {
  Shape indices(shape_.size());
  for (std::size_t axis = shape_.size(); axis-- > 0; index /= shape_[axis]) {
    indices[axis] = static_cast<std::int64_t>(index % shape_[axis]);
  }
  return indices.empty() ? "" : describe(indices);
}

LazyArray lazy(const Array& array) {
  return {array.type(), array.shape(), [array](std::size_t axis, std::int64_t first, std::int64_t count) {
            Shape shape = array.shape();
            if (!shape.empty()) shape[axis] = count;
            return block_of(array, shape, axis, first);
          }};
}

Array block_of(const Array& array, const Shape& shape, std::size_t axis, std::int64_t first) {
  if (shape == array.shape()) return array.clone();
  Array block(array.type(), shape);
  const std::function<void(const Array&, const Array&, std::size_t)> copy = [&](const Array& from, const Array& to,
                                                                                std::size_t depth) {
    const std::int64_t skipped = depth == axis ? first : 0;
    const std::int64_t count = std::min<std::int64_t>(to.extent(0), from.extent(0) - skipped);
    if (depth + 1 == shape.size()) {
      const std::size_t size = size_of(from.type());
      std::ranges::copy(from.bytes().subspan(size * skipped, size * count), to.bytes().begin());
      return;
    }
    for (std::int64_t i = 0; i < count; ++i) copy(from[skipped + i], to[i], depth + 1);
  };
  if (block.size() > 0 && array.size() > 0) copy(array, block, 0);
  return block;
}

Array filled(Type type, Shape shape, double value) {
  Array array(type, std::move(shape));
  for (std::size_t i = 0; i < array.size(); ++i) array.set(i, value);
  return array;
}

int sample_count(const Arrays& arrays) { return arrays.empty() ? 0 : arrays.begin()->second.extent(0); }

std::size_t byte_count(const Arrays& arrays) {
  std::size_t bytes = 0;
  for (const auto& [name, array] : arrays) bytes += array.bytes().size();
  return bytes;
}

Arrays gather(const Arrays& arrays, std::span<const int> samples) {
  Arrays result;
  for (const auto& [name, array] : arrays) result[name] = array.gather(samples);
  return result;
}

Arrays pick(const Arrays& from, const std::vector<std::string>& names) {
  Arrays picked;
  for (const std::string& name : names) {
    if (const auto found = from.find(name); found != from.end()) picked.insert(*found);
  }
  return picked;
}

Arrays under(const Arrays& arrays, const std::string& group) {
  const std::string prefix = group + "/";
  Arrays found;
  for (auto at = arrays.lower_bound(prefix); at != arrays.end() && at->first.starts_with(prefix); ++at)
    found.emplace(at->first.substr(prefix.size()), at->second);
  return found;
}

Arrays in_float32(Arrays arrays) {
  for (auto& [name, array] : arrays) {
    if (array.type() == Type::float64) array = array.converted(Type::float32);
  }
  return arrays;
}

Arrays sample_of(const Arrays& arrays, int sample) {
  Arrays result;
  for (const auto& [name, array] : arrays) result.emplace_hint(result.end(), name, array[sample]);
  return result;
}

namespace {

void copy_into_corner(Array to, const Array& from) {
  if (from.size() == 0) return;
  if (to.shape().size() <= 1 || to.shape() == from.shape()) return to.assign(from);
  for (int i = 0; i < from.extent(0); ++i) copy_into_corner(to[i], from[i]);
}

}  // namespace

Arrays stack(const std::vector<Arrays>& samples) {
  std::map<std::string, std::pair<Type, Shape>> layouts;
  for (const Arrays& sample : samples) {
    for (const auto& [name, array] : sample) {
      auto& [type, shape] = layouts[name];
      type = array.type();
      shape.resize(array.shape().size() + 1, 1);
      shape[0] = std::ssize(samples);
      for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        shape[axis] = std::max(shape[axis], array.shape()[axis - 1]);
      }
    }
  }
  Arrays result;
  for (const auto& [name, layout] : layouts) result[name] = Array(layout.first, layout.second);
  for (int i = 0; i < std::ssize(samples); ++i) {
    for (const auto& [name, array] : samples[i]) copy_into_corner(result[name][i], array);
  }
  return result;
}

}  // namespace truestep
