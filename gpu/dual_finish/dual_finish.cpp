// From row forces to qfrc_constraint = Jᵀf, qacc = a₀ + M⁻¹Jᵀf and the total force.
#include "gpu/common/jacobian.hpp"
#include "gpu/mass_solve/factor.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::dual_finish {
namespace {

struct Problem {
  Worlds worlds;
  mass_solve::Factor factor;
  Scalars<const std::int32_t> nefc;
  Jacobians J;
  Vectors<const float> force, qacc_smooth, qfrc_smooth;
  Vectors<float> qfrc_constraint, qacc, qfrc_total;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        factor(call),
        nefc(call.scalars<const std::int32_t>("nefc")),
        J(call),
        force(call.vectors<const float>("efc_force")),
        qacc_smooth(call.vectors<const float>("qacc_smooth")),
        qfrc_smooth(call.vectors<const float>("qfrc_smooth")),
        qfrc_constraint(call.vectors<float>("qfrc_constraint")),
        qacc(call.vectors<float>("qacc")),
        qfrc_total(call.vectors<float>("qfrc_total")) {}
};

// The team strides over the dofs. Its first `Solvers` lanes take a tree each.
template <class Team, class Solvers>
struct Finish {
  static constexpr int max_threads = BlockTeam::max_width;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index() / Team::width();
    if (!problem.worlds.has(world)) return;
    const Vector<float> constraint = problem.qfrc_constraint[world];
    const Vector<float> qacc = problem.qacc[world];
    const int n = problem.J.dofs;
    for (int dof = Team::lane(); dof < n; dof += Team::width()) {
      float sum = 0;
      SIMT_UNROLL_16
      for (int row = 0; row < problem.nefc[world]; ++row)
        sum = multiply_add(problem.J[world](row, dof), problem.force[world][row], sum);
      qacc[dof] = constraint[dof] = sum;
    }
    Team::sync();
    if (planted(Fault::lock_step_solve)) {  // NOLINT(bugprone-branch-clone): alike only for one thread
      problem.factor[world].template solve<Solo>(qacc);
    } else if (Team::lane() < Solvers::width()) {
      problem.factor[world].template solve<Solvers>(qacc);
    }
    Team::sync();
    for (int dof = Team::lane(); dof < n; dof += Team::width()) {
      qacc[dof] += problem.qacc_smooth[world][dof];
      problem.qfrc_total[world][dof] = problem.qfrc_smooth[world][dof] + constraint[dof];
    }
  }
};

template <class Team>
void enqueue(Call& call) {
  call.launch(team_per_world<Team>(call.worlds(), 32), Finish<Team, Team>{Problem(call)});
}

void enqueue_block(Call& call) {
  call.launch({call.worlds().count, call.tunable("width")}, Finish<BlockTeam, WarpTeam>{Problem(call)});
}

const std::vector<Operand> outputs{{"qfrc_constraint"}, {"qacc"}, {"qfrc_total"}, packable_rows()};

const Registration serial{{
    .name = "dual-finish/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = outputs,
    .float32 = enqueue<Solo>,
}};

const Registration warp{{
    .name = "dual-finish/warp",
    .summary = "a warp for each world strides over the dofs, and solves a tree on each lane",
    .claims = deterministic,
    .operands = outputs,
    .twins = {{"dual-finish/serial"}},
    .float32 = enqueue<WarpTeam>,
}};

const Registration block{{
    .name = "dual-finish/block",
    .summary = "a block for each world, whose first warp solves",
    .claims = deterministic,
    .operands = outputs,
    .tunables = {{"width", 128, 32, BlockTeam::max_width, 32}},
    .twins = {{"dual-finish/serial"}},
    .float32 = enqueue_block,
}};

}  // namespace
}  // namespace truestep::gpu::dual_finish
