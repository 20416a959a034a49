// The outputs of a solve besides qacc. These bounds are worst cases.
#include "harness/stages/solve/judge.hpp"
#include "reference/mass_bound.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

WideVector forces_of(const SolveCall& call) {
  return to_vector(call.out.at("efc_force"), call.metric.problem.D.size());
}

WideVector diagonal_of_rows(const reference::ConstraintProblem<Wide>& problem) {
  return problem.J.dense.cwiseAbs2().transpose().lazyProduct(problem.D);
}

// The rounding of qfrc_constraint as Jᵀf. An engine may instead recover it as M a − qfrc_smooth − g, with a g that it
// has carried along Newton's step. That adds the rounding of g at both ends of the step, and the step's own residual.
WideVector sum_bound(const SolveCall& call, const WideVector& force) {
  const reference::SolveMetric& metric = call.metric;
  const auto& problem = metric.problem;
  const WideMatrix& J = problem.J.dense;
  WideVector bound = reference::product_bound(J.transpose(), force, WideVector::Zero(J.cols()), metric.rounding);
  if (!call.foreign) return bound;
  const auto& drift = call.drift();
  const WideVector root = (problem.M.dense.diagonal() + diagonal_of_rows(problem)).cwiseSqrt();
  const Wide step = root.dot(call.start.cwiseAbs() + call.qacc.cwiseAbs());
  return bound + 2 * (drift.Ma + metric.J_size.transposed_times(problem.D.cwiseProduct(drift.z))) +
         metric.rounding.gamma(3 * J.cols() + J.rows() + 2) * step * root;
}

// Where rounding swamps an entry of Jᵀf, a kernel may give the balance M a − qfrc_smooth in its place. The two are
// equal at a*, and the balance is within √M[i, i]·E of the truth, whatever D is.
//
// One rounding of aref and one of a[i] move the entry by u Σ D|J|(|aref| + |J a[i]|). That swamps it if it would change
// the dof's acceleration by more than the largest of the world. The entry also has to miss the balance by a share of
// that, so a small error of Jᵀf cannot hide here.
class Balance {
 public:
  explicit Balance(const SolveCall& call) {
    const reference::SolveMetric& metric = call.metric;
    const auto& problem = metric.problem;
    value = problem.M.times(call.qacc) - problem.qfrc_smooth;
    bound = reference::product_bound(problem.M.dense, call.qacc, -problem.qfrc_smooth, metric.rounding);
    noise_ = metric.rounding.unit * (metric.J_size.transposed_times(problem.D.cwiseProduct(problem.aref.cwiseAbs())) +
                                     diagonal_of_rows(problem).cwiseProduct(call.qacc.cwiseAbs()));
    const Wide largest = (call.qacc.cwiseAbs() + to_vector(call.in.at("qacc_smooth")).cwiseAbs()).maxCoeff();
    unit_ = largest * problem.M.dense.diagonal();
  }

  // A kernel's own difference of the two may be off by `slack`.
  [[nodiscard]] bool may_replace(Index dof, Wide sum, Wide slack) const {
    return noise_[dof] > unit_[dof] && abs(value[dof] - sum) + slack > thresholds::solve::least_imbalance * unit_[dof];
  }

  WideVector value, bound;

 private:
  WideVector noise_, unit_;
};

// A state may differ from that at qacc only where the drift can reach a kink.
Finding judge_states(const SolveCall& call, const WideVector& z, const WideVector& drift) {
  const auto& problem = call.metric.problem;
  const auto states = call.out.at("efc_state").values<std::int32_t>();
  for (const reference::Constraint<Wide>& c : problem.constraints) {
    const WideVector own = z.segment(c.first, c.size);
    const std::int32_t expected = problem.respond(c, own.data()).state;
    const auto is_wrong = [&](std::int32_t state) { return state != expected; };
    if (std::none_of(&states[c.first], &states[c.first] + c.size, is_wrong)) continue;
    const WideVector reach = drift.segment(c.first, c.size) + call.metric.rounding.gamma(16) * own.cwiseAbs();
    if (problem.is_near_a_kink(c, z, reach)) continue;
    return {.check = "identity-state",
            .verdict = Verdict::fail,
            .reason = fmt::format("efc_state[{}] is {}, and qacc puts the row in state {}", c.first, states[c.first],
                                  expected)};
  }
  return {.check = "identity-state"};
}

}  // namespace

std::vector<Finding> judge_identities(const SolveCall& call) {
  if (pick(call.out, {"efc_state", "efc_force", "qfrc_constraint", "grad"}).empty()) return {};
  const reference::SolveMetric& metric = call.metric;
  const auto& problem = metric.problem;
  const auto& drift = call.drift();
  const WideVector z = problem.residuals(call.qacc);
  std::vector<Finding> findings;
  if (call.out.contains("efc_state")) findings.push_back(judge_states(call, z, drift.z));

  // An output that is missing is taken at qacc, and the bounds of those that follow from it take on its slack.
  WideVector force = problem.forces(z);
  WideVector slack = metric.force_slack(z, drift.z);
  if (call.out.contains("efc_force")) {
    findings.push_back(
        compare("identity-force", "efc_force[{}] against the force at qacc", forces_of(call), force, slack));
    force = forces_of(call);
    slack.setZero();
  }
  if (!call.out.contains("qfrc_constraint") && !call.out.contains("grad")) return findings;

  WideVector constraint = problem.J.transposed_times(force);
  slack = sum_bound(call, force.cwiseAbs() + slack) + metric.J_size.transposed_times(slack);
  if (call.out.contains("qfrc_constraint")) {
    const WideVector given = to_vector(call.out.at("qfrc_constraint"));
    const Balance balance(call);
    WideVector expected = constraint;
    WideVector bound = slack;
    for (Index i = 0; i < given.size(); ++i) {
      const Wide as_balance = abs(given[i] - balance.value[i]) / balance.bound[i];
      if (!(as_balance <= 1 && balance.may_replace(i, constraint[i], slack[i] + drift.Ma[i]))) {
        constraint[i] = given[i];
        slack[i] = 0;
      } else if (as_balance < abs(given[i] - constraint[i]) / slack[i]) {
        // The gradient still has the sum, so `constraint` keeps that.
        expected[i] = balance.value[i];
        bound[i] = balance.bound[i];
      }
    }
    findings.push_back(compare("identity-qfrc", "qfrc_constraint[{}] against J'f", given, expected, bound));
  }
  if (call.out.contains("grad")) {
    findings.push_back(compare("gradient", "grad[{}]", to_vector(call.out.at("grad")),
                               problem.M.times(call.qacc) - problem.qfrc_smooth - constraint,
                               drift.Ma + metric.rounding.gamma(2) * constraint.cwiseAbs() + slack));
  }
  return findings;
}

// Each row's cost has a curvature of at most D, so Σ (f − f*)²/D + dᵀMd ≤ E². By Cauchy–Schwarz no force is further
// from the truth than √D·E, and no entry of Jᵀf or of the gradient further than E times the root of the diagonal of
// JᵀDJ or M + JᵀDJ.
std::vector<Finding> judge_forces(const SolveCall& call, const Arrays& truth, Wide allowed_error) {
  if (!call.out.contains("efc_force") && !call.out.contains("qfrc_constraint")) return {};
  const reference::SolveMetric& metric = call.metric;
  const auto& problem = metric.problem;
  const WideVector z = problem.residuals(call.qacc);
  const WideVector slack = metric.force_slack(z, call.drift().z);
  const WideVector force = call.out.contains("efc_force") ? forces_of(call) : problem.forces(z).cwiseAbs() + slack;
  std::vector<Finding> findings;
  if (call.out.contains("efc_force")) {
    findings.push_back(compare("bound-force", "efc_force[{}]", force, to_vector(truth.at("efc_force"), force.size()),
                               allowed_error * problem.D.cwiseSqrt() + slack));
  }
  if (!call.out.contains("qfrc_constraint")) return findings;

  const WideVector constraint = to_vector(call.out.at("qfrc_constraint"));
  const WideVector of_rows = diagonal_of_rows(problem);
  const WideVector rounding = metric.J_size.transposed_times(slack) + sum_bound(call, force);
  findings.push_back(compare("bound-qfrc", "qfrc_constraint[{}]", constraint, to_vector(truth.at("qfrc_constraint")),
                             allowed_error * of_rows.cwiseSqrt() + rounding));
  findings.push_back(compare("identity-balance", "(M qacc)[{}] against the total force", problem.M.times(call.qacc),
                             problem.qfrc_smooth + constraint,
                             allowed_error * (problem.M.dense.diagonal() + of_rows).cwiseSqrt() + rounding));
  return findings;
}

}  // namespace truestep
