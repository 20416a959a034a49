// The problem of the primal solver: minimise ½(a − a₀)ᵀM(a − a₀) + Σ s(z) over a, where z = J a − aref.
#pragma once

#include <array>
#include <span>

#include "reference/hessian.hpp"

namespace truestep::reference {

// A matrix that also lists its entries that are not 0, so that products can pass over the rest.
template <class Real>
class ListedMatrix {
 public:
  ListedMatrix() = default;
  explicit ListedMatrix(Matrix<Real> entries) : dense(std::move(entries)), starts_(dense.rows() + 1) {
    for (Index i = 0; i < dense.rows(); ++i) {
      for (Index j = 0; j < dense.cols(); ++j) {
        if (dense(i, j) != 0) columns_.push_back(j);
      }
      starts_[i + 1] = std::ssize(columns_);
    }
  }

  // In rising order.
  [[nodiscard]] std::span<const Index> columns(Index row) const {
    return {columns_.data() + starts_[row], columns_.data() + starts_[row + 1]};
  }
  [[nodiscard]] ListedMatrix magnitudes() const {
    ListedMatrix sizes = *this;
    sizes.dense = sizes.dense.cwiseAbs();
    return sizes;
  }

  [[nodiscard]] Vector<Real> times(const Vector<Real>& x) const {
    Vector<Real> y(dense.rows());
    for (Index i = 0; i < dense.rows(); ++i) {
      Real sum = 0;
      for (const Index j : columns(i)) sum += dense(i, j) * x[j];
      y[i] = sum;
    }
    return y;
  }

  [[nodiscard]] Vector<Real> transposed_times(const Vector<Real>& y) const {
    Vector<Real> x = Vector<Real>::Zero(dense.cols());
    for (Index i = 0; i < dense.rows(); ++i) {
      for (const Index j : columns(i)) x[j] += dense(i, j) * y[i];
    }
    return x;
  }

  Matrix<Real> dense;

 private:
  std::vector<Index> starts_, columns_;
};

// One row, or the rows of one elliptic contact.
template <class Real>
struct Constraint {
  std::int32_t type;
  Index first, size = 1;
  Real loss = 0;                               // of a friction-loss row
  std::array<Real, max_contact_dim> scales{};  // of a cone: μ, and then each friction coefficient

  [[nodiscard]] bool is_lossy() const { return type == row_type::dof_friction || type == row_type::tendon_friction; }
};

// A constraint at one z.
template <class Real>
struct Response {
  std::int32_t state = zone::satisfied;
  Real cost = 0;
  std::array<Real, max_contact_dim> force;
  // In the cone state: Λe, U/T times Λ, D_m, and μ(μT − N)/T.
  std::array<Real, max_contact_dim> normal, radial;
  Real stiffness = 0, bend = 0;
};

template <class Real>
struct ConstraintProblem {
  ListedMatrix<Real> M, J;
  Vector<Real> qfrc_smooth, D, aref;
  std::vector<Constraint<Real>> constraints;

  [[nodiscard]] Vector<Real> residuals(const Vector<Real>& a) const { return J.times(a) - aref; }

  // `z` points at the constraint's first row.
  [[nodiscard]] Response<Real> respond(const Constraint<Real>& c, const Real* z) const {
    Response<Real> r;
    std::fill_n(r.force.begin(), c.size, Real(0));
    const Real& stiffness = D[c.first];
    if (c.type == row_type::elliptic) {
      respond_as_cone(c, z, r);
    } else if (c.is_lossy() && (z[0] < 0 ? -z[0] : z[0]) * stiffness >= c.loss) {
      r.state = z[0] <= 0 ? zone::linear_negative : zone::linear_positive;
      r.force[0] = z[0] <= 0 ? c.loss : -c.loss;
      r.cost = -r.force[0] * z[0] - c.loss * c.loss / stiffness / 2;
    } else if (c.type < row_type::joint_limit || z[0] < 0) {
      r.state = zone::quadratic;
    }
    for (Index k = 0; k < c.size && r.state == zone::quadratic; ++k) {
      r.force[k] = -D[c.first + k] * z[k];
      r.cost -= r.force[k] * z[k] / 2;
    }
    return r;
  }

  // By the formulas of the cone state, wherever z is.
  [[nodiscard]] Response<Real> respond_on_cone(const Constraint<Real>& c, const Real* z) const {
    Response<Real> r;
    const auto [N, T] = normal_and_tangent(c, z);
    fill_cone_state(c, z, N, T, r);
    return r;
  }

  // W = ∂²s/∂z² on a constraint's rows j and k.
  [[nodiscard]] Real weight(const Constraint<Real>& c, const Response<Real>& r, Index j, Index k) const {
    if (r.state != zone::cone) return r.state == zone::quadratic && j == k ? D[c.first + j] : Real(0);
    const Real along = j == k && j > 0 ? c.scales[j] * c.scales[j] : Real(0);
    return r.stiffness * (r.normal[j] * r.normal[k] + r.bend * (along - r.radial[j] * r.radial[k]));
  }

  // Whether a change of up to `reach` in the constraint's residuals can change its state. Both tests of a cone are
  // monotone in the first row and in the size of the others, so four corners are enough.
  [[nodiscard]] bool is_near_a_kink(const Constraint<Real>& c, const Vector<Real>& z, const Vector<Real>& reach) const {
    const std::int32_t state = respond(c, &z[c.first]).state;
    for (const int normal : {-1, 1}) {
      for (const int tangent : {-1, 1}) {
        Vector<Real> corner = (z.segment(c.first, c.size).cwiseAbs() + tangent * reach).cwiseMax(0);
        corner[0] = z[c.first] + normal * reach[0];
        if (respond(c, corner.data()).state != state) return true;
      }
    }
    return false;
  }

  [[nodiscard]] Vector<Real> forces(const Vector<Real>& z) const {
    Vector<Real> f(z.size());
    for (const Constraint<Real>& c : constraints)
      std::copy_n(respond(c, &z[c.first]).force.begin(), c.size, &f[c.first]);
    return f;
  }

  [[nodiscard]] std::vector<std::int32_t> states(const Vector<Real>& z) const {
    std::vector<std::int32_t> all;
    for (const Constraint<Real>& c : constraints) all.insert(all.end(), c.size, respond(c, &z[c.first]).state);
    return all;
  }

  [[nodiscard]] Vector<Real> gradient(const Vector<Real>& a) const {
    return M.times(a) - qfrc_smooth - J.transposed_times(forces(residuals(a)));
  }

  [[nodiscard]] Matrix<Real> hessian(const Vector<Real>& z) const {
    Matrix<Real> H = M.dense;
    for (const Constraint<Real>& c : constraints) {
      const Response<Real> r = respond(c, &z[c.first]);
      for (Index j = 0; j < c.size; ++j) {
        for (Index k = 0; k < c.size; ++k) add_term(H, weight(c, r, j, k), c.first + j, c.first + k);
      }
    }
    return H.template selfadjointView<Eigen::Lower>();
  }

 private:
  [[nodiscard]] static std::pair<Real, Real> normal_and_tangent(const Constraint<Real>& c, const Real* z) {
    Real squares = 0;
    for (Index k = 1; k < c.size; ++k) squares += (c.scales[k] * z[k]) * (c.scales[k] * z[k]);
    return {c.scales[0] * z[0], root(squares)};
  }

  void respond_as_cone(const Constraint<Real>& c, const Real* z, Response<Real>& r) const {
    const Real& mu = c.scales[0];
    const auto [N, T] = normal_and_tangent(c, z);
    if (N >= mu * T) return;
    r.state = zone::quadratic;
    if (!(mu * N + T <= 0)) fill_cone_state(c, z, N, T, r);
  }

  void fill_cone_state(const Constraint<Real>& c, const Real* z, const Real& N, const Real& T,
                       Response<Real>& r) const {
    const Real& mu = c.scales[0];
    r.state = zone::cone;
    r.stiffness = D[c.first] / (mu * mu * (1 + mu * mu));
    r.bend = mu * (mu * T - N) / T;
    r.cost = r.stiffness * (N - mu * T) * (N - mu * T) / 2;
    for (Index k = 0; k < c.size; ++k) {
      r.radial[k] = k == 0 ? Real(0) : c.scales[k] * c.scales[k] * z[k] / T;
      r.normal[k] = k == 0 ? mu : -mu * r.radial[k];
      r.force[k] = -r.stiffness * (N - mu * T) * r.normal[k];
    }
  }

  void add_term(Matrix<Real>& H, const Real& w, Index a, Index b) const {
    if (w == 0) return;
    for (const Index i : J.columns(a)) {
      const Real weighted = w * J.dense(a, i);
      for (const Index j : J.columns(b)) {
        if (j > i) break;
        H(i, j) += weighted * J.dense(b, j);
      }
    }
  }
};

// φ(α) = c(a + αp) − c(a), formed row by row.
template <class Real>
class Line {
 public:
  struct Point {
    Real alpha, cost, slope, curvature;

    [[nodiscard]] Real newton_step() const { return alpha - slope / curvature; }
  };

  Line(const ConstraintProblem<Real>& problem, const Vector<Real>& a, const Vector<Real>& p)
      : problem_(problem),
        z_(problem.residuals(a)),
        v_(problem.J.times(p)),
        slope_(dot<Real>(p, problem.M.times(a) - problem.qfrc_smooth)),
        curvature_(dot(p, problem.M.times(p))) {
    for (const Constraint<Real>& c : problem.constraints) costs_.push_back(problem.respond(c, &z_[c.first]).cost);
  }

  [[nodiscard]] Point at(const Real& alpha) const {
    Point point{alpha, alpha * (slope_ + alpha * curvature_ / 2), slope_ + alpha * curvature_, curvature_};
    const Vector<Real> z = z_ + alpha * v_;
    auto before = costs_.begin();
    for (const Constraint<Real>& c : problem_.constraints) {
      const Response<Real> r = problem_.respond(c, &z[c.first]);
      point.cost += r.cost - *before++;
      for (Index j = 0; j < c.size && r.state != zone::satisfied; ++j) {
        point.slope -= r.force[j] * v_[c.first + j];
        for (Index k = 0; k < c.size; ++k)
          point.curvature += v_[c.first + j] * problem_.weight(c, r, j, k) * v_[c.first + k];
      }
    }
    return point;
  }

 private:
  const ConstraintProblem<Real>& problem_;
  Vector<Real> z_, v_;
  Real slope_, curvature_;
  std::vector<Real> costs_;
};

}  // namespace truestep::reference
