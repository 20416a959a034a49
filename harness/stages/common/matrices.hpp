// Between the harness's arrays and the reference's matrices, and the comparison of a matrix with its bound.
#pragma once

#include <fmt/format.h>

#include "harness/stages/stage.hpp"
#include "reference/scalar.hpp"

template <>
struct fmt::formatter<truestep::reference::DoubleDouble> : formatter<long double> {
  auto format(truestep::reference::DoubleDouble value, format_context& context) const {
    return formatter<long double>::format(static_cast<long double>(value), context);
  }
};

namespace truestep {

using reference::abs;
using reference::Index;
using reference::isfinite;
using reference::sqrt;
using reference::Wide;
using WideMatrix = reference::Matrix<Wide>;
using WideVector = reference::Vector<Wide>;

// The array's first rows × columns values.
template <class Real>
reference::Matrix<Real> to_matrix(const Array& array, Index rows, Index columns) {
  reference::Matrix<Real> matrix(rows, columns);
  for (Index i = 0; i < matrix.size(); ++i) matrix.data()[i] = array.get(i);
  return matrix;
}

template <class Real>
reference::Matrix<Real> to_matrix(const Array& array) {
  return to_matrix<Real>(array, array.extent(0), array.shape().size() > 1 ? array.extent(1) : 1);
}

// The array's first `count` values, or all.
template <class Real = Wide>
reference::Vector<Real> to_vector(const Array& array, Index count = -1) {
  return to_matrix<Real>(array, count < 0 ? static_cast<Index>(array.size()) : count, 1);
}

inline reference::Vector<double> to_vector(const std::vector<double>& values) {
  return Eigen::Map<const reference::Vector<double>>(values.data(), std::ssize(values));
}

inline Eigen::Map<const WideVector> flat(const WideMatrix& matrix) { return {matrix.data(), matrix.size()}; }

inline int integer(const Arrays& sample, const std::string& name) { return static_cast<int>(sample.at(name).get(0)); }

// Rounds to float64, and then to `type`. Zeros fill the rest of `shape`.
template <class Real>
Array to_padded_array(const reference::Matrix<Real>& values, Type type, const Shape& shape) {
  Array array(type, shape);
  const Index width = shape.size() > 1 ? shape[1] : 1;
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) array.set(i * width + j, static_cast<double>(values(i, j)));
  }
  return array;
}

// Rounds to float64, and then to `type`.
template <class Dense>
Array to_array(const Dense& values, Type type) {
  Array array(type, Dense::IsVectorAtCompileTime ? Shape{values.size()} : Shape{values.rows(), values.cols()});
  for (Index i = 0; i < values.size(); ++i) array.set(i, static_cast<double>(values.data()[i]));
  return array;
}

reference::Rounding rounding_of(Type precision);

// Compares the lower triangle of square matrices, or the whole of single columns. A failure names the worst entry, by
// a pattern such as "H[{},{}]", with its value, its truth and its bound. A value that is not finite fails.
Finding compare(const std::string& check, const std::string& entry, const WideMatrix& value, const WideMatrix& truth,
                const WideMatrix& bound);

// The same for any list of entries.
Finding compare_entries(const std::string& check, const std::function<std::string(Index)>& entry,
                        const WideVector& value, const WideVector& truth, const WideVector& bound);

// Adds a heat map to a failure. The entries are those of a matrix, row by row; a negative bound leaves one out.
Finding with_map(Finding finding, const std::string& name, Index columns, const WideVector& error,
                 const WideVector& bound);

// There must be one.
Finding worst_of(const std::vector<Finding>& findings);
std::vector<Finding> worst_of_each_check(const std::vector<Finding>& findings);

// Null if none fails.
const Finding* first_failure(const std::vector<Finding>& findings);

// Fails if an entry is not finite, and says whether it was ever written.
std::optional<Finding> find_non_finite(const std::string& check, const std::string& name, const Array& output);

}  // namespace truestep
