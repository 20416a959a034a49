// Between the harness's arrays and the reference's matrices, and the comparison of a matrix with its bound.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/scalar.hpp"

namespace truestep {

using reference::Index;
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

// Fails if an entry is not finite, and says whether it was ever written.
std::optional<Finding> find_non_finite(const std::string& check, const std::string& name, const Array& output);

}  // namespace truestep
