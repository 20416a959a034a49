// The layout of ten_J or of actuator_J, by rows and by columns.
#pragma once

#include "gpu/common/arithmetic.hpp"
#include "gpu/module/views.hpp"

namespace truestep::gpu {

struct SparseRows {
  const std::int32_t *rowadr, *rownnz, *colind;
  const std::int32_t* row_of_slot;
  // The slots of column c are column_slots[column_start[c]] up to column_slots[column_start[c + 1]], row by row. Both
  // are null if there are no entries.
  const std::int32_t *column_start, *column_slots;

  [[nodiscard]] SIMT_DEVICE int end(int row) const { return rowadr[row] + rownnz[row]; }

  // Calls visit(row, slot) for each entry of a column.
  template <class Visit>
  SIMT_DEVICE void for_column(int column, const Visit& visit) const {
    if (column_start == nullptr) return;
    for (int place = column_start[column]; place < column_start[column + 1]; ++place)
      visit(row_of_slot[column_slots[place]], column_slots[place]);
  }

  // Calls visit(column, slot) for each entry of a row that is at `dof` or at one of its ancestors.
  template <class Visit>
  SIMT_DEVICE void for_ancestors(int row, int dof, const std::int32_t* dof_parentid, const Visit& visit) const {
    for (int slot = end(row) - 1; slot >= rowadr[row]; --slot) {
      while (dof > colind[slot]) dof = dof_parentid[dof];
      if (dof == colind[slot]) visit(dof, slot);
    }
  }

  template <class Values>
  [[nodiscard]] SIMT_DEVICE float times(int row, const Values& values, const Vector<const float>& x) const {
    float sum = 0;
    for (int slot = rowadr[row]; slot < end(row); ++slot) sum = multiply_add(values[slot], x[colind[slot]], sum);
    return sum;
  }
};

// Sums up one row, from 0. What falls outside its layout cancels, and is dropped.
class RowSum {
 public:
  SIMT_DEVICE RowSum(const SparseRows& layout, int row, const Vector<float>& values)
      : columns_(layout.colind), first_(layout.rowadr[row]), end_(layout.end(row)), values_(values) {
    for (int slot = first_; slot < end_; ++slot) values_[slot] = 0;
  }

  SIMT_DEVICE void add(int column, float value) const {
    int slot = first_;
    for (int last = end_; slot < last;) {
      const int middle = (slot + last) / 2;
      if (columns_[middle] < column) {
        slot = middle + 1;
      } else {
        last = middle;
      }
    }
    if (slot < end_ && columns_[slot] == column) values_[slot] += value;
  }

  SIMT_DEVICE void scale(float factor) const {
    for (int slot = first_; slot < end_; ++slot) values_[slot] *= factor;
  }

 private:
  const std::int32_t* columns_;
  int first_, end_;
  Vector<float> values_;
};

}  // namespace truestep::gpu
