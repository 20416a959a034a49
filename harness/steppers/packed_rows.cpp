#include "harness/steppers/packed_rows.hpp"

#include <algorithm>
#include <cmath>

#include "truestep/model.hpp"

namespace truestep {
namespace {

// Calls visit(dof, place) for each entry of a packed row. The spans of a row that was never written may be anything.
template <class Visit>
void for_entries(const Array& spans, int row, int dofs, int width, const Visit& visit) {
  const auto own = spans[row].values<std::int32_t>();
  for (int side = 0, place = 0; side < 2; ++side) {
    const int first = std::max(own[2 * side], 0);
    for (int k = 0; k < own[2 * side + 1] && first + k < dofs && place < width; ++k) visit(first + k, place++);
  }
}

}  // namespace

int packed_width(const Arrays& model) {
  int largest = 0;
  int widest = 0;
  for (const std::int32_t dofs : model.at("tree_dofnum").values<std::int32_t>()) {
    widest = std::max(widest, largest + dofs);
    largest = std::max(largest, dofs);
  }
  return 2 * widest <= model.at("dof_parentid").extent(0) ? widest : 0;
}

bool has_rows_of_tendons(const Arrays& model) {
  const auto has = [&](const char* name, const auto& is_wanted) {
    for (std::size_t i = 0; model.contains(name) && i < model.at(name).size(); ++i) {
      if (is_wanted(model.at(name).get(i))) return true;
    }
    return false;
  };
  const auto is_set = [](double value) { return value != 0; };
  return has("tendon_limited", is_set) || has("tendon_frictionloss", is_set) ||
         has("eq_type", [](double type) { return type == equality_type::tendon; });
}

Array unpacked_jacobian(const Array& J, const Array& spans, int dofs) {
  Array dense(Type::float32, {J.extent(0), dofs});
  for (int row = 0; row < J.extent(0); ++row) {
    const auto from = J[row].values<float>();
    const auto to = dense[row].values<float>();
    for_entries(spans, row, dofs, J.extent(1), [&](int dof, int place) { to[dof] = from[place]; });
  }
  return dense;
}

// These are the very roundings of the kernel that takes the factors.
Array unpacked_dual_matrix(const Array& A, const Array& J, const Array& spans, int dofs) {
  const int rows = A.extent(0);
  const Array solved = unpacked_jacobian(A, spans, dofs);
  Array dense(Type::float32, {rows, rows});
  for (int other = 0; other < rows; ++other) {
    const auto entries = J[other].values<float>();
    const auto left = solved.values<float>();
    const auto sums = dense.values<float>();
    for_entries(spans, other, dofs, J.extent(1), [&](int dof, int place) {
      for (int row = 0; row < rows; ++row)
        sums[row * rows + other] = std::fma(entries[place], left[row * dofs + dof], sums[row * rows + other]);
    });
  }
  return dense;
}

}  // namespace truestep
