// Strided views of device arrays. Indexing a batch by a world gives that world's view.
#pragma once

#include <cstdint>

#include "gpu/simt/simt.hpp"

namespace truestep::gpu {

template <class T>
struct Vector {
  T* data;
  int stride = 1;

  SIMT_DEVICE T& operator[](int i) const { return data[i * stride]; }
  [[nodiscard]] SIMT_DEVICE Vector<const T> read_only() const { return {data, stride}; }
  [[nodiscard]] SIMT_DEVICE Vector from(int first) const { return {data + first * stride, stride}; }
};

template <class T>
struct Matrix {
  T* data;
  int row_stride;
  int column_stride = 1;

  SIMT_DEVICE T& operator()(int i, int j) const { return data[i * row_stride + j * column_stride]; }
  [[nodiscard]] SIMT_DEVICE Vector<T> row(int i) const { return {data + i * row_stride, column_stride}; }
  [[nodiscard]] SIMT_DEVICE Vector<T> diagonal() const { return {data, row_stride + column_stride}; }
  [[nodiscard]] SIMT_DEVICE Matrix transposed() const { return {data, column_stride, row_stride}; }
  [[nodiscard]] SIMT_DEVICE Matrix<const T> read_only() const { return {data, row_stride, column_stride}; }
};

// The `data` of an array that the caller left out is null, in the batch and in each world's view.
template <class T>
struct Scalars {
  T* data;
  std::int64_t world_stride = 1;

  SIMT_DEVICE T& operator[](int world) const { return data[world * world_stride]; }
};

template <class T>
struct Vectors {
  T* data;
  std::int64_t world_stride;
  int size;
  int stride = 1;

  SIMT_DEVICE Vector<T> operator[](int world) const { return {data + world * world_stride, stride}; }
  SIMT_ANYWHERE int& last_stride() { return stride; }
};

template <class T>
struct Matrices {
  T* data;
  std::int64_t world_stride;
  int rows, columns;
  int row_stride, column_stride;

  SIMT_DEVICE Matrix<T> operator[](int world) const { return {data + world * world_stride, row_stride, column_stride}; }
  SIMT_ANYWHERE int& last_stride() { return column_stride; }
};

// The worlds that a launch works on.
struct Worlds {
  int count;
  Scalars<const std::int32_t> active;

  [[nodiscard]] SIMT_DEVICE bool has(int world) const {
    return world < count && (active.data == nullptr || active[world] != 0);
  }
};

SIMT_ANYWHERE constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }
SIMT_ANYWHERE constexpr int round_up(int value, int multiple) { return divide_up(value, multiple) * multiple; }
SIMT_ANYWHERE constexpr int smaller(int a, int b) { return a < b ? a : b; }
SIMT_ANYWHERE constexpr int larger(int a, int b) { return a < b ? b : a; }

}  // namespace truestep::gpu
