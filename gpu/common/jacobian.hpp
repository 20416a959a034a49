// The rows of J, dense or packed. truestep/abi.h describes the packed form, under TRUESTEP_PACKABLE.
#pragma once

#include "gpu/common/arithmetic.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu {

// Consecutive dofs.
struct Span {
  int first, count;

  [[nodiscard]] SIMT_DEVICE int end() const { return first + count; }
  [[nodiscard]] SIMT_DEVICE bool has(int dof) const { return dof >= first && dof < end(); }
};

// The dofs for which a row stores entries: those of `low`, and after them those of `high`.
struct RowSpans {
  Span low, high;

  // It is −1 for a dof that has no entry.
  [[nodiscard]] SIMT_DEVICE int place(int dof) const {
    if (low.has(dof)) return dof - low.first;
    return high.has(dof) ? low.count + dof - high.first : -1;
  }

  // Calls visit(span, the place of its first entry).
  template <class Visit>
  SIMT_DEVICE void for_both(const Visit& visit) const {
    SIMT_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      const Span span = side == 0 ? low : high;
      if (span.count > 0) visit(span, side == 0 ? 0 : low.count);
    }
  }
};

// A batch of entries is loaded at once, and then added in ascending order. The usual one is a free body's.
template <int Batch = 6>
SIMT_DEVICE float add_products(const float* a, const float* b, int count, float sum, int stride_of_a = 1) {
  int first = 0;
  SIMT_NO_UNROLL
  for (; first + Batch <= count; first += Batch) {
    SIMT_UNROLL
    for (int k = first; k < first + Batch; ++k) sum = multiply_add(a[k * stride_of_a], b[k], sum);
  }
  SIMT_NO_UNROLL
  for (; first < count; ++first) sum = multiply_add(a[first * stride_of_a], b[first], sum);
  return sum;
}

struct Jacobian {
  Matrix<const float> values;
  Matrix<const std::int32_t> spans;  // null if it is dense
  int dofs;

  [[nodiscard]] SIMT_DEVICE bool is_packed() const { return spans.data != nullptr; }

  [[nodiscard]] SIMT_DEVICE RowSpans spans_of(int row) const {
    if (!is_packed()) return {{0, dofs}, {}};
    return {{spans(row, 0), spans(row, 1)}, {spans(row, 2), spans(row, 3)}};
  }

  SIMT_DEVICE float operator()(int row, int dof) const {
    if (!is_packed()) return values(row, dof);
    const int place = spans_of(row).place(dof);
    return place < 0 ? 0 : values(row, place);
  }

  // Calls visit(dof, entry) for those that are stored, in ascending order.
  template <class Visit>
  SIMT_DEVICE void for_entries(int row, const Visit& visit) const {
    spans_of(row).for_both([&](const Span& span, int place) {
      SIMT_UNROLL_4
      for (int k = 0; k < span.count; ++k) visit(span.first + k, values(row, place + k));
    });
  }
};

struct Jacobians {
  Matrices<const float> values;
  Matrices<const std::int32_t> spans;
  int dofs;

  explicit Jacobians(const Call& call)
      : values(call.matrices<const float>("efc_J")),
        spans(call.matrices<const std::int32_t>("efc_spans", Call::optional)),
        dofs(is_packed() ? static_cast<int>(call.constant("dof_parentid").size()) : values.columns) {}

  [[nodiscard]] SIMT_ANYWHERE bool is_packed() const { return spans.data != nullptr || spans.rows > 0; }

  SIMT_DEVICE Jacobian operator[](int world) const { return {values[world], spans[world], dofs}; }
};

// The operand of a variant that takes the rows in either form.
inline Operand packable_rows() { return {"efc_J", TRUESTEP_FULL, TRUESTEP_PACKABLE}; }

}  // namespace truestep::gpu
