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
    for (const auto type : {truestep::Type::float32, truestep::Type::float64, truestep::Type::int32}) {
      if (given.dtype() != dtype_of(type)) continue;
      value = truestep::Array(type, truestep::Shape(given.shape_ptr(), given.shape_ptr() + given.ndim()));
      std::copy_n(static_cast<const std::byte*>(given.data()), given.nbytes(), value.bytes().begin());
      return true;
    }
    return false;
  }

  static handle from_cpp(const truestep::Array& array, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    auto* own = new truestep::Array(array.clone());  // NOLINT(bugprone-unhandled-exception-at-new): as nanobind does
    const capsule owner(own, [](void* held) noexcept { delete static_cast<truestep::Array*>(held); });
    const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
    return ndarray<numpy>(own->bytes().data(), shape.size(), shape.data(), owner, nullptr, dtype_of(array.type()))
        .cast()
        .release();
  }
};

}  // namespace nanobind::detail
