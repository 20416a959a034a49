// The arrays of the `solve` stage, and the workspace that every driver shares.
#pragma once

#include "gpu/common/rows.hpp"
#include "gpu/mass_solve/factor.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::solve {

struct Options {
  int solver, cg_rule, stop_rule, iterations, ls_iterations;
  float threshold;  // tolerance × mean inertia × dofs
  float ls_tolerance;
  float meaninertia;
};

// What a world's phases hand on. Every lane of a team keeps a copy with the same bits.
struct Progress {
  bool live, broke;
  bool stiff;  // of the last line search, for the step that follows it in the same kernel
  int iterations;
  float alpha, decrease;
};

struct World {
  static constexpr bool is_on_chip = false;
  int index, dofs, rows;
  Options options;
  mass_solve::WorldFactor factor;
  Matrix<const float> M, J, friction;
  Vector<const float> qfrc_smooth, qacc_smooth, warmstart, D, aref, frictionloss, mu;
  Vector<const std::int32_t> type, id, contact_dim;
  Vector<float> qacc, force, qfrc_constraint, grad, Mgrad, search;
  Vector<float> Ma, Mv, Jaref, Jv, last_grad, last_Mgrad;
  Vector<std::int32_t> state, contact_efc_address;
  Matrix<float> contact_H;

  [[nodiscard]] SIMT_DEVICE bool is_newton() const { return options.solver == solver::newton; }
  [[nodiscard]] SIMT_DEVICE bool has_cones() const { return mu.data != nullptr; }

  // The rows of an elliptic contact belong to the thread of its first row.
  [[nodiscard]] SIMT_DEVICE bool continues_cone(int row) const {
    return row > 0 && type[row - 1] == row_type::elliptic && id[row - 1] == id[row];
  }
  [[nodiscard]] SIMT_DEVICE int cone_dim(int first) const { return contact_dim[id[first]]; }
  // μ for the first row of a cone, and its friction for each other.
  [[nodiscard]] SIMT_DEVICE float cone_scale(int first, int k) const {
    return k == 0 ? mu[id[first]] : friction(id[first], k - 1);
  }
  // Of the quadratic zone of a row with friction loss.
  [[nodiscard]] SIMT_DEVICE float reach(int row) const { return frictionloss[row] / D[row]; }
};

SIMT_DEVICE bool is_in_cone(const auto& w, int row) { return w.has_cones() && w.type[row] >= row_type::elliptic; }

// A body whose centre of mass lies on its only hinge has an invweight0 of about 0, and its contacts a D of up to 10¹⁵.
// The solvers take special care only in such a world. The rows of ice, at 10⁹ times the mean inertia, need none.
SIMT_DEVICE bool has_rigid_row(const World& w) {
  bool found = false;
  SIMT_NO_UNROLL
  for (int row = 0; row < w.rows && !found; ++row) found = w.D[row] > 0x1p36F * w.options.meaninertia;
  return found;
}

struct Problem {
  Worlds worlds;
  int dofs, capacity;
  int most_iterations;  // of any world in any call
  bool any_newton, any_cg;
  bool probed;  // the caller wants the last gradient and direction

  Scalars<const std::int32_t> solver, cg_rule, stop_rule, iterations, ls_iterations;
  Scalars<const float> tolerance, ls_tolerance, meaninertia;
  mass_solve::Factor factor;
  Rows rows;
  Matrices<const float> M, friction;
  Vectors<const float> qfrc_smooth, qacc_smooth, warmstart, aref, frictionloss, mu;
  Vectors<const std::int32_t> type;

  Vectors<float> qacc, force, qfrc_constraint, grad, Mgrad, search;
  Vectors<float> Ma, Mv, Jaref, Jv, last_grad, last_Mgrad;
  Vectors<std::int32_t> state, contact_efc_address;
  Matrices<float> contact_H;
  Scalars<std::int32_t> niter, breakdown, live, live_newton;
  Scalars<float> alpha, decrease;

  // A driver that works on chip has its own place for the vectors of the rows, and forms no block of a cone.
  static constexpr bool on_chip = true;
  explicit Problem(Call& call, bool is_on_chip = false);

  [[nodiscard]] bool has_cones() const { return mu.size > 0; }

  SIMT_DEVICE World operator[](int w) const {
    return {w,
            dofs,
            rows.nefc[w] - (planted(Fault::dropped_row) && rows.nefc[w] > 0 ? 1 : 0),
            {solver[w], cg_rule[w], stop_rule[w], iterations[w], ls_iterations[w],
             tolerance[w] * (meaninertia[w] * static_cast<float>(dofs)), ls_tolerance[w], meaninertia[w]},
            factor[w],
            M[w],
            rows.J[w],
            friction[w],
            qfrc_smooth[w],
            qacc_smooth[w],
            warmstart[w],
            rows.D[w],
            aref[w],
            frictionloss[w],
            mu[w],
            type[w],
            rows.id[w],
            rows.contact_dim[w],
            qacc[w],
            force[w],
            qfrc_constraint[w],
            grad[w],
            Mgrad[w],
            search[w],
            Ma[w],
            Mv[w],
            Jaref[w],
            Jv[w],
            last_grad[w],
            last_Mgrad[w],
            state[w],
            contact_efc_address[w],
            contact_H[w]};
  }

  [[nodiscard]] SIMT_DEVICE Progress load(int w) const {
    return {live[w] != 0, breakdown[w] != 0, false, niter[w], alpha[w], decrease[w]};
  }

  // Waits until the whole team has loaded.
  template <class Team>
  SIMT_DEVICE void store(int w, const Progress& progress) const {
    Team::sync();
    if (Team::lane() != 0) return;
    live[w] = progress.live ? 1 : 0;
    live_newton[w] = progress.live && solver[w] == solver::newton ? 1 : 0;
    breakdown[w] = progress.broke ? 1 : 0;
    niter[w] = progress.iterations;
    alpha[w] = progress.alpha;
    decrease[w] = progress.decrease;
  }
};

// The operands of a driver that takes these solvers.
std::vector<Operand> operands_for(std::initializer_list<int> solvers);

}  // namespace truestep::gpu::solve
