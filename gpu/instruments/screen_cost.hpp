// The solve's cost in float64, for the screen. It shares no arithmetic with the solvers that it looks at.
#pragma once

#include "gpu/common/jacobian.hpp"
#include "gpu/common/rows.hpp"

namespace truestep::gpu::instruments {

// A world's rows, at z + alpha·v.
struct ScreenedRows {
  int count;
  Jacobian J;
  Matrix<const float> friction;
  Vector<const float> D, frictionloss, mu;
  Vector<const std::int32_t> type, id, contact_dim;
  // The curvature on a constraint's rows is diag(weight) + normal·normalᵀ − radial·radialᵀ.
  Vector<double> z, v, force, weight, normal, radial;

  struct Sums {
    double cost = 0, slope = 0, curvature = 0;  // along v
  };

  // The rows of the constraint that starts here, or 0 if none does.
  [[nodiscard]] SIMT_DEVICE int size_at(int row) const {
    if (type[row] != row_type::elliptic) return 1;
    return row > 0 && type[row - 1] == row_type::elliptic && id[row - 1] == id[row] ? 0 : contact_dim[id[row]];
  }

  // Stores each row's force and curvature.
  [[nodiscard]] SIMT_DEVICE Sums evaluate(double alpha) const {
    Sums sums;
    for (int row = simt::Warp::lane(); row < count; row += 32) {
      const int size = size_at(row);
      if (size == 0) continue;
      sums.cost += size == 1 ? respond(row, z[row] + alpha * v[row]) : respond_as_cone(row, size, alpha);
      double along_normal = 0;
      double along_radius = 0;
      for (int k = row; k < row + size; ++k) {
        sums.slope -= force[k] * v[k];
        sums.curvature += weight[k] * v[k] * v[k];
        if (size == 1) continue;
        along_normal += normal[k] * v[k];
        along_radius += radial[k] * v[k];
      }
      sums.curvature += along_normal * along_normal - along_radius * along_radius;
    }
    simt::Warp::sync();
    return {simt::Warp::butterfly_sum(sums.cost), simt::Warp::butterfly_sum(sums.slope),
            simt::Warp::butterfly_sum(sums.curvature)};
  }

  // Calls add(scale, u) for each term scale·u·uᵀ of JᵀWJ, where u is a function of the dof.
  template <class Add>
  SIMT_DEVICE void for_curvature(const Add& add) const {
    for (int row = 0; row < count; ++row) {
      if (weight[row] != 0) add(weight[row], [&](int i) { return double{J(row, i)}; });
      if (type[row] != row_type::elliptic || size_at(row) == 0 || normal[row] == 0) continue;
      for (int sign = 1; sign >= -1; sign -= 2) {
        add(sign, [&](int i) {
          double sum = 0;
          for (int k = row; k < row + size_at(row); ++k) sum += (sign > 0 ? normal[k] : radial[k]) * J(k, i);
          return sum;
        });
      }
    }
  }

 private:
  // These return the cost.
  [[nodiscard]] SIMT_DEVICE double respond(int row, double at) const {
    const double pull = -at * D[row];
    double held = pull;
    if (type[row] >= row_type::joint_limit) {
      held = pull < 0 ? 0 : pull;
    } else if (type[row] != row_type::equality && magnitude(pull) > frictionloss[row]) {
      held = pull < 0 ? -frictionloss[row] : frictionloss[row];
    }
    force[row] = held;
    weight[row] = held == pull ? D[row] : 0;
    return -held * (at + held / (2.0 * D[row]));
  }

  [[nodiscard]] SIMT_DEVICE double respond_as_cone(int first, int size, double alpha) const {
    const double friction_0 = mu[id[first]];
    const auto scale = [&](int k) { return k == 0 ? friction_0 : friction(id[first], k - 1); };
    const auto scaled = [&](int k) { return scale(k) * (z[first + k] + alpha * v[first + k]); };
    double T = 0;
    for (int k = 1; k < size; ++k) T += scaled(k) * scaled(k);
    T = simt::sqrt(T);
    const double excess = scaled(0) - friction_0 * T;
    const bool sticks = excess < 0 && friction_0 * scaled(0) + T <= 0;
    const bool slides = excess < 0 && !sticks;
    const double stiffness = D[first] / (friction_0 * friction_0 * (1 + friction_0 * friction_0));
    const double bend = slides ? -stiffness * friction_0 * excess / T : 0;
    double cost = slides ? stiffness * excess * excess / 2 : 0;
    for (int k = 0, row = first; k < size; ++k, ++row) {
      const double at = z[row] + alpha * v[row];
      const double outwards = slides && k > 0 ? scale(k) * scaled(k) / T : 0;
      const double across = k == 0 ? friction_0 : -friction_0 * outwards;
      normal[row] = slides ? simt::sqrt(stiffness) * across : 0;
      radial[row] = simt::sqrt(bend) * outwards;
      weight[row] = k > 0 ? bend * scale(k) * scale(k) : 0;
      force[row] = slides ? -stiffness * excess * across : 0;
      if (!sticks) continue;
      weight[row] = D[row];
      force[row] = -at * D[row];
      cost += D[row] * at * at / 2;
    }
    return cost;
  }
};

}  // namespace truestep::gpu::instruments
