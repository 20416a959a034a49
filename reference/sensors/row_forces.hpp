// The forces of the rows, by the constraint that they belong to.
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
class RowForces {
 public:
  RowForces(const StepModel& model, StepData<Real>& data) : m(model), data_(data) {
    const std::vector<std::int32_t>& types = data.integers["efc_type"];
    for (int row = 0; row < std::min<int>(data.integers["nefc"][0], types.size()); ++row) {
      const std::pair key{std::min(types[row], row_type::frictionless), data.integers["efc_id"][row]};
      forces_[key].push_back(data.input("efc_force")[row]);
    }
  }

  // In the order of its rows. It is empty if the constraint has none.
  [[nodiscard]] std::vector<Real> of(std::int32_t type, int id) const {
    const auto found = forces_.find({type, id});
    return found == forces_.end() ? std::vector<Real>{} : found->second;
  }

  [[nodiscard]] int contacts() const {
    return std::min<int>(data_.integers["ncon"][0], data_.integers["contact_dim"].size());
  }
  [[nodiscard]] std::array<int, 2> bodies_of(int contact) const {
    const std::int32_t* geoms = &data_.integers["contact_geom"][2 * contact];
    return {m.geom_bodyid[geoms[0]], m.geom_bodyid[geoms[1]]};
  }

  // The torque and the force on the second geom, in the contact's frame. Each edge of a pyramid pushes along the
  // normal, and its pair of edges pull either way along their direction.
  [[nodiscard]] Spatial<Real> of_contact(int contact) const {
    const std::vector<Real> rows = of(row_type::frictionless, contact);
    const int dim = data_.integers["contact_dim"][contact];
    const bool pyramid = dim > 1 && *m.opt_cone != elliptic_cones;
    Tuple<Real, 6> parts;
    if (std::ssize(rows) < (pyramid ? 2 * (dim - 1) : dim)) return {};
    for (int k = pyramid ? 1 : 0; k < dim; ++k) {
      if (!pyramid) {
        parts[k] = rows[k];
        continue;
      }
      const Real slant = data_.input("contact_friction")[5 * contact + k - 1];
      parts[0] += rows[2 * k - 2] + rows[2 * k - 1];
      parts[k] = slant * rows[2 * k - 2] - slant * rows[2 * k - 1];
    }
    return {Vec3<Real>::load(parts.at.data(), 1), Vec3<Real>::load(parts.at.data())};
  }

  // The same in the world's frame, about the contact's point.
  [[nodiscard]] Spatial<Real> of_contact_in_world(int contact) const {
    const Spatial<Real> own = of_contact(contact);
    // The rows of the frame are its axes.
    const Mat3<Real> frame = data_.input("contact_frame").template tuple<9>(contact);
    return {to_local(frame, own.angular), to_local(frame, own.linear)};
  }

 private:
  const StepModel& m;
  StepData<Real>& data_;
  std::map<std::pair<int, int>, std::vector<Real>> forces_;
};

// The side of each row of a limit, 0 for the lower. One row alone is of the nearer side.
inline int side_of_limit_row(int row, int rows, double value, const double* range) {
  if (rows > 1) return row;
  return value - range[0] <= range[1] - value ? 0 : 1;
}

}  // namespace truestep::reference
