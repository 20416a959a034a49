// Looks at every solve of a rollout in float64, with a warp for each world.
//
// The error of an answer is E = √(2(c(a) − c(a*))). From any point b, E² ≤ 2(c(a) − c(b)) + ‖g(b)‖² in the norm of M⁻¹.
// The screen starts at b = a, and takes Newton steps only while that leaves room for doubt. It divides by no more than
// the bound of the gate as shipped, so what it passes, the reference passes too.
#include "gpu/common/triangle.hpp"
#include "gpu/instruments/screen_cost.hpp"
#include "gpu/mass_solve/factor.hpp"
#include "gpu/module/variant.hpp"
#include "truestep/thresholds.hpp"
#include "truestep/watch.hpp"

namespace truestep::gpu::instruments {
namespace {

using simt::Warp;

constexpr int dof_vectors = 6, row_vectors = 6;
constexpr int most_steps = 16, most_evaluations = 24;
constexpr double plainly_inside = 0.25;

class WorldScreen {
 public:
  SIMT_DEVICE WorldScreen(int dofs, const Matrix<const float>& M, const mass_solve::WorldFactor& factor,
                          const ScreenedRows& rows, double* vectors, double* triangle)
      : n(dofs),
        M_(M),
        factor_(factor),
        rows_(rows),
        push_(vectors),
        g_(vectors + n),
        p_(vectors + 2 * n),
        Mp_(vectors + 3 * n),
        work_(vectors + 4 * n),
        H_(triangle),
        places_(reinterpret_cast<std::int32_t*>(vectors + 5 * n)),
        starts_(places_ + n) {}

  // Returns the part u²·Σ a[i]²·H[i, i] of the rounding floor's square.
  SIMT_DEVICE double start_at(const Vector<const float>& a, const Vector<const float>& smooth,
                              const Vector<const float>& aref) {
    for (int i = Warp::lane(); i < n; i += 32) p_[i] = a[i];
    Warp::sync();
    multiply();
    double squares = 0;
    for (int i = Warp::lane(); i < n; i += 32) {
      push_[i] = Mp_[i] - smooth[i];
      squares += p_[i] * p_[i] * M_(i, i);
    }
    for (int row = Warp::lane(); row < rows_.count; row += 32) rows_.z[row] = rows_.v[row] - aref[row];
    Warp::sync();
    cost_ = rows_.evaluate(0).cost;
    for (int row = Warp::lane(); row < rows_.count; row += 32) {
      if (rows_.weight[row] != rows_.D[row]) continue;
      rows_.J.for_entries(
          row, [&](int i, float entry) { squares += rows_.weight[row] * (entry * p_[i]) * (entry * p_[i]); });
    }
    return 0x1p-48 * Warp::butterfly_sum(squares);
  }

  // Forms g, and returns ‖g‖² in the norm of M⁻¹.
  SIMT_DEVICE double certificate() {
    for (int i = Warp::lane(); i < n; i += 32) {
      double sum = push_[i];
      for (int row = 0; row < rows_.count; ++row) sum -= rows_.J(row, i) * rows_.force[row];
      work_[i] = g_[i] = sum;
    }
    const Forest& forest = factor_.forest;
    double squares = 0;
    for (int i = n - 1; i >= 0; --i) {
      Warp::sync();
      const double own = work_[i];
      squares += own * own * factor_.qLDiagInv[i];
      for (int slot = forest.row_start[i] + Warp::lane(); slot < forest.diagonal(i); slot += 32)
        work_[forest.column[slot]] -= factor_.qLD[slot] * own;
    }
    Warp::sync();
    return squares;
  }

  // Returns by how much the cost fell.
  SIMT_DEVICE double newton_step() {
    find_direction();
    multiply();
    double slope = 0;
    double curvature = 0;
    for (int i = Warp::lane(); i < n; i += 32) {
      slope += p_[i] * push_[i];
      curvature += p_[i] * Mp_[i];
    }
    slope = Warp::butterfly_sum(slope);
    curvature = Warp::butterfly_sum(curvature);
    const double enough = 1e-4 * magnitude(slope + rows_.evaluate(0).slope);
    double alpha = 1;
    double below = 0;
    double above = 0;
    ScreenedRows::Sums sums = rows_.evaluate(alpha);
    for (int pass = 0; pass < most_evaluations; ++pass) {
      const double rate = slope + alpha * curvature + sums.slope;
      if (!(magnitude(rate) > enough)) break;
      (rate < 0 ? below : above) = alpha;
      alpha -= rate / (curvature + sums.curvature);
      if (above > 0 && !(below < alpha && alpha < above)) alpha = (below + above) / 2;
      sums = rows_.evaluate(alpha);
    }
    for (int i = Warp::lane(); i < n; i += 32) push_[i] += alpha * Mp_[i];
    for (int row = Warp::lane(); row < rows_.count; row += 32) rows_.z[row] += alpha * rows_.v[row];
    Warp::sync();
    const double gain = cost_ - sums.cost - alpha * (slope + alpha * curvature / 2);
    cost_ = sums.cost;
    return gain;
  }

 private:
  // M·p and J·p.
  SIMT_DEVICE void multiply() {
    for (int i = Warp::lane(); i < n; i += 32) {
      double sum = 0;
      for (int j = 0; j < n; ++j) sum += M_(j, i) * p_[j];
      Mp_[i] = sum;
    }
    for (int row = Warp::lane(); row < rows_.count; row += 32) {
      double sum = 0;
      rows_.J.for_entries(row, [&](int j, float entry) { sum += entry * p_[j]; });
      rows_.v[row] = sum;
    }
    Warp::sync();
  }

  // A row of J has few entries that are not 0, so H is summed term by term over those.
  SIMT_DEVICE void build_hessian() {
    const Forest& forest = factor_.forest;
    for (int i = 0; i < n; ++i) {
      for (int j = Warp::lane(); j <= i; j += 32) H_[triangle_size(i) + j] = M_(i, j);
    }
    for (int i = Warp::lane(); i < n; i += 32) starts_[i] = forest.tree_start[forest.tree_of[i]];
    rows_.for_curvature([&](double scale, const auto& u) {
      int count = 0;
      for (int i = Warp::lane(); i - Warp::lane() < n; i += 32) {
        const double entry = i < n ? u(i) : 0;
        const int place = WarpTeam::allot_one(entry != 0, count);
        if (entry != 0) places_[place] = i, work_[place] = entry;
      }
      Warp::sync();
      for (int pair = Warp::lane(); pair < triangle_size(count); pair += 32) {
        const auto [a, b] = triangle_entry(pair);
        H_[triangle_size(places_[a]) + places_[b]] += scale * work_[a] * work_[b];
        if (b == 0) starts_[places_[a]] = smaller(starts_[places_[a]], places_[0]);
      }
      Warp::sync();
    });
  }

  // p = −H⁻¹g, by H = L Lᵀ with the forward substitution on the way.
  SIMT_DEVICE void find_direction() {
    build_hessian();
    for (int i = Warp::lane(); i < n; i += 32) work_[i] = -g_[i];
    for (int j = 0; j < n; ++j) {
      Warp::sync();
      const double* known = H_ + triangle_size(j);
      for (int i = j + Warp::lane(); i < n; i += 32) {
        const double* own = H_ + triangle_size(i);
        double rest = own[j];
        for (int k = starts_[starts_[i] > starts_[j] ? i : j]; k < j; ++k) rest -= own[k] * known[k];
        Mp_[i] = rest;
      }
      Warp::sync();
      const double inverse = 1 / simt::sqrt(Mp_[j]);
      const double forward = work_[j] * inverse;
      if (Warp::lane() == 0) g_[j] = forward;
      for (int i = j + Warp::lane(); i < n; i += 32) {
        H_[triangle_size(i) + j] = Mp_[i] * inverse;
        if (i > j) work_[i] -= Mp_[i] * inverse * forward;
      }
    }
    for (int j = n - 1; j >= 0; --j) {
      Warp::sync();
      const double known = g_[j] / H_[triangle_size(j) + j];
      if (Warp::lane() == 0) p_[j] = known;
      for (int i = Warp::lane(); i < j; i += 32) g_[i] -= H_[triangle_size(j) + i] * known;
    }
    Warp::sync();
  }

  int n;
  Matrix<const float> M_;
  mass_solve::WorldFactor factor_;
  ScreenedRows rows_;
  double *push_, *g_, *p_, *Mp_, *work_, *H_;  // push is M·b − qfrc_smooth
  std::int32_t *places_, *starts_;             // of a term's entries that are not 0; of each row of H
  double cost_ = 0;                            // of the rows
};

struct Screen {
  static constexpr int max_threads = 32;
  // H is in shared memory up to this size, and in the workspace above it.
  static constexpr int most_shared_dofs = 40;
  Worlds worlds;
  Rows rows;
  Jacobians J;
  mass_solve::Factor factor;
  Matrices<const float> M, friction;
  Vectors<const float> qacc, qfrc_smooth, aref, frictionloss, mu;
  Vectors<const std::int32_t> type;
  Scalars<const std::int32_t> solver;
  Scalars<const float> tolerance, meaninertia;
  Vectors<std::int32_t> record;
  Matrices<double> of_rows;
  Vectors<double> triangle;

  SIMT_DEVICE void operator()() const {
    const int w = simt::block_index();
    if (!worlds.has(w)) return;
    const int n = qacc.size;
    const Matrix<double> own = of_rows[w];
    auto* vectors = simt::shared_memory<double>();
    WorldScreen screen(n, M[w], factor[w],
                       {rows.nefc[w], J[w], friction[w], rows.D[w], frictionloss[w], mu[w], type[w], rows.id[w],
                        rows.contact_dim[w], own.row(0), own.row(1), own.row(2), own.row(3), own.row(4), own.row(5)},
                       vectors, n <= most_shared_dofs ? vectors + dof_vectors * n : triangle[w].data);
    const double floor = simt::sqrt(screen.start_at(qacc[w], qfrc_smooth[w], aref[w]));
    const double tolerated = simt::sqrt(2.0 * tolerance[w] * meaninertia[w] * n);
    const double bound = (solver[w] == solver::cg ? thresholds::solve::cg_factor : thresholds::solve::newton_factor) *
                         (tolerated + thresholds::solve::shipped_floors * floor);

    double found = 0;
    double most = screen.certificate();
    for (int step = 0;
         step < most_steps && most > 1.1 * found && most > plainly_inside * plainly_inside * bound * bound; ++step) {
      found += 2 * screen.newton_step();
      const double next = found + screen.certificate();
      most = next < most ? next : most;
    }
    const auto ratio = static_cast<float>(most <= 0 ? 0 : simt::sqrt(most) / bound);
    if (Warp::lane() == 0) __builtin_memcpy(&record[w][watch::screened], &ratio, sizeof ratio);
  }
};

void enqueue(Call& call) {
  const auto reals = [&](const char* name, bool optional = false) { return call.vectors<const float>(name, optional); };
  const int n = reals("qacc").size;
  const bool shared = n <= Screen::most_shared_dofs;
  call.launch(
      {call.worlds().count, 32, sizeof(double) * (dof_vectors * n + (shared ? triangle_size(n) : 0))},
      Screen{call.worlds(), Rows(call), Jacobians(call), mass_solve::Factor(call), call.matrices<const float>("M"),
             call.matrices<const float>("contact_friction", Call::optional), reals("qacc"), reals("qfrc_smooth"),
             reals("efc_aref"), reals("efc_frictionloss"), reals("contact_mu", Call::optional),
             call.vectors<const std::int32_t>("efc_type"), call.scalars<const std::int32_t>("solver"),
             call.scalars<const float>("tolerance"), call.scalars<const float>("meaninertia"),
             call.vectors<std::int32_t>("watch"), call.workspace<double>(row_vectors, reals("efc_D").size),
             call.workspace<double>(shared ? 0 : triangle_size(n))});
}

const Registration registration = instrument("instrument/screen", "a bound on the solve's error, in float64", enqueue);

}  // namespace
}  // namespace truestep::gpu::instruments
