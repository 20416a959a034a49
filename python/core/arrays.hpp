// Arrays cross between NumPy and the harness as copies.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "harness/core/array.hpp"

namespace nanobind::detail {

template <>
struct type_caster<truestep::Array> {
  NB_TYPE_CASTER(truestep::Array, const_name("numpy.ndarray"))

  static dlpack::dtype dtype_of(truestep::Type type) {
    if (type == truestep::Type::int32) return dtype<std::int32_t>();
    return type == truestep::Type::float32 ? dtype<float>() : dtype<double>();
  }

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    ndarray<ro, c_contig, device::cpu> given;
    if (!try_cast(source, given)) return false;
    using truestep::Type;
    const Type real = given.dtype() == dtype<float>() ? Type::float32 : Type::float64;
    const Type type = given.dtype() == dtype<std::int32_t>() ? Type::int32 : real;
    if (given.dtype() != dtype_of(type)) return false;
    value = truestep::Array(type, truestep::Shape(given.shape_ptr(), given.shape_ptr() + given.ndim()));
    std::copy_n(static_cast<const std::byte*>(given.data()), given.nbytes(), value.bytes().begin());
    return true;
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): nanobind gives a caster no way to report a lack of memory.
  static handle from_cpp(const truestep::Array& array, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    auto* own = new truestep::Array(array.clone());  // NOLINT(bugprone-unhandled-exception-at-new)
    const capsule owner(own, [](void* held) noexcept { delete static_cast<truestep::Array*>(held); });
    const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
    return ndarray<numpy>(own->bytes().data(), shape.size(), shape.data(), owner, nullptr, dtype_of(array.type()))
        .cast()
        .release();
  }
};

}  // namespace nanobind::detail
