// The arrays of one world by name, which the stages of the whole step read and fill in.
#pragma once

#include <map>

#include "reference/step/geometry.hpp"
#include "truestep/model.hpp"

namespace truestep::reference {

using StepModel = Model<double>;

// Draws a relative error.
using Noise = std::function<double()>;

// An array that a stage reads or writes.
template <class Real>
class Column {
 public:
  Column(std::vector<Real>& values, const std::vector<double>* observed = nullptr,
         std::vector<Real>* expected = nullptr)
      : values_(&values), observed_(observed), expected_(expected) {}
  Column(std::vector<Real>& values, const Noise& noise) : values_(&values), noise_(noise ? &noise : nullptr) {}

  [[nodiscard]] bool empty() const { return values_->empty(); }
  const Real& operator[](int index) const { return (*values_)[index]; }

  template <int N>
  [[nodiscard]] Tuple<Real, N> tuple(int index, int offset = 0) const {
    return Tuple<Real, N>::load(values_->data() + offset, index);
  }
  [[nodiscard]] Vec3<Real> vector(int index) const { return tuple<3>(index); }
  [[nodiscard]] Spatial<Real> spatial(int index) const { return {vector(2 * index), vector(2 * index + 1)}; }

  // NOLINTBEGIN(modernize-use-nodiscard): a caller goes on with the stored value only if it needs it.
  // Where a kernel is being judged, its own value takes the place of this one from here on. Each formula is then held
  // to the rounding of its own few operations, however long the chain before it is.
  Real put(int index, const Real& value) const {
    values_->resize(std::max<std::size_t>(values_->size(), index + 1));
    (*values_)[index] = value;
    if (noise_ != nullptr) (*values_)[index] = value * Real(1 + (*noise_)());
    if constexpr (is_bounded<Real>) {
      expected_->resize(values_->size());
      (*expected_)[index] = value;
      if (observed_ != nullptr && index < std::ssize(*observed_) && std::isfinite((*observed_)[index]))
        (*values_)[index] = Bounded::rounded((*observed_)[index]);
    }
    return (*values_)[index];
  }

  template <int N>
  Tuple<Real, N> put(int index, const Tuple<Real, N>& value, int offset = 0) const {
    Tuple<Real, N> stored = isotropic(value);
    if (noise_ != nullptr) {
      // Rounding may point a vector anywhere, so an entry that is 0 does not stay so.
      Real size = 0;
      for (const Real& entry : value.at) size = larger(size, magnitude(entry));
      for (Real& entry : stored.at) entry += size * Real((*noise_)());
    }
    for (int i = 0; i < N; ++i) stored[i] = put(offset + N * index + i, stored[i]);
    return stored;
  }

  Spatial<Real> put(int index, const Spatial<Real>& value) const {
    return {put(2 * index, value.angular), put(2 * index + 1, value.linear)};
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  std::vector<Real>* values_;
  const std::vector<double>* observed_ = nullptr;
  std::vector<Real>* expected_ = nullptr;
  const Noise* noise_ = nullptr;
};

template <class Real>
struct StepData {
  std::map<std::string, std::vector<Real>> reals;
  std::map<std::string, std::vector<std::int32_t>> integers;
  // For a judge: the kernel's outputs, and what each should be given those before it.
  std::map<std::string, std::vector<double>> observed;
  std::map<std::string, std::vector<Real>> expected;
  bool sharp = false;    // the kernel claims the reference's own route, from parent to child
  bool foreign = false;  // the kernel may compute a value that the stage takes from the model
  // For a nearby trajectory: disturbs each value as it is stored, so that the later formulas see that.
  Noise noise;

  // An optional one that is not there is empty.
  Column<Real> input(const std::string& name) { return {reals[name]}; }

  Column<Real> output(const std::string& name) {
    reals[name].clear();
    if constexpr (!is_bounded<Real>) return {reals[name], noise};
    expected[name].clear();
    return {reals[name], observed.contains(name) ? &observed[name] : nullptr, &expected[name]};
  }

  std::vector<std::int32_t>& integer_output(const std::string& name) { return integers[name] = {}; }
};

inline bool follows(const StepModel& m, std::int32_t rule) { return (m.rules & rule) != 0; }

// The last of the dofs that move a body, or −1. dof_parentid leads to the others.
inline int last_dof(const StepModel& m, int body) {
  const int moving = m.body_weldid[body];
  return m.body_dofnum[moving] > 0 ? m.body_dofadr[moving] + m.body_dofnum[moving] - 1 : -1;
}

// Adhesion pulls along the contacts, so `dynamics` then takes those of its own frames.
inline bool has_adhesion(const StepModel& m) {
  return std::count(m.actuator_trntype, m.actuator_trntype + m.ntrn, transmission::body) > 0;
}

// The columns of row `dof` of M in their stored order.
inline std::vector<int> mass_columns(const StepModel& m, int dof) {
  std::vector<int> columns{dof};
  while (m.dof_simplenum[dof] == 0 && m.dof_parentid[columns.back()] >= 0)
    columns.push_back(m.dof_parentid[columns.back()]);
  return {columns.rbegin(), columns.rend()};
}

}  // namespace truestep::reference
