#include "harness/stages/solve/judge.hpp"

#include "harness/stages/solve/gates.hpp"
#include "harness/stages/solve/script.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// A flag may be set only where some set of active rows could take H past the conditioning that is judged, or where
// CG overflows.
Finding judge_solve_breakdown(const SolveSample& sample, const SolveCall& call) {
  const int flag = integer(call.out, "breakdown");
  const auto failure = [](const std::string& reason) {
    return Finding{.check = "breakdown", .verdict = Verdict::fail, .reason = reason};
  };
  if (flag == 0) return {.check = "breakdown"};
  if (flag != 1) return failure(fmt::format("breakdown is {}, and should be 0 or 1", flag));
  const Wide worst = call.metric.rounding.unit * call.metric.worst_conditioning();
  if (!(worst <= thresholds::solve::worst_conditioning) || find_overflow(sample, call)) return {.check = "breakdown"};
  return failure(fmt::format(
      "breakdown is set, but u times the conditioning of H is at most {:.2g}, whichever rows are active", worst));
}

Finding judge_count(const SolveCall& call) {
  const int count = integer(call.out, "solver_niter");
  const int cap = integer(call.in, "iterations");
  if (0 <= count && count <= cap) return {.check = "cap"};
  return {.check = "cap",
          .verdict = Verdict::fail,
          .reason = fmt::format("solver_niter is {}, under a cap of {}", count, cap)};
}

Finding judge_tight_cap(const SolveCall& shipped, const SolveCall& capped) {
  if (capped.out.at("qacc") == shipped.out.at("qacc") && capped.iterations == shipped.iterations)
    return {.check = "cap"};
  return {.check = "cap",
          .verdict = Verdict::fail,
          .reason = fmt::format("it converged in {} iterations, but raising the cap from that to {} changes its result",
                                shipped.iterations, integer(shipped.in, "iterations"))};
}

class SolveJudge {
 public:
  explicit SolveJudge(const Trial& trial) : sample_(trial), obstacle_(find_obstacle(sample_)) {}

  [[nodiscard]] bool doubts_the_truth() const { return obstacle_ && obstacle_->rule == "on-a-cone"; }

  std::vector<Finding> run() {
    const Trial& trial = sample_.trial;
    for (std::size_t index = 0; index < trial.inputs.size(); ++index) {
      const std::string& name = trial.names.empty() ? solve_call::shipped : trial.names[index];
      const SolveCall call = sample_.call(index);
      const std::size_t known = findings_.size();
      // Bits, counts and flags can be judged at any conditioning.
      if (name == solve_call::tight_cap) {
        findings_.push_back(judge_tight_cap(sample_.call(0), call));
      } else if (!obstacle_) {
        judge_answer(name, call);
      } else if (is_gate(name)) {
        findings_.emplace_back(*obstacle_).check = gate_name(name, call);
      }
      if (call.out.contains("solver_niter")) findings_.push_back(judge_count(call));
      if (call.out.contains("breakdown")) findings_.push_back(judge_solve_breakdown(sample_, call));
      for (std::size_t i = known; i < findings_.size(); ++i) findings_[i].call = static_cast<int>(index);
    }
    return findings_;
  }

 private:
  void add(const std::vector<Finding>& more) { findings_.insert(findings_.end(), more.begin(), more.end()); }

  void judge_answer(const std::string& name, const SolveCall& call) {
    if (auto overflow = is_gate(name) ? std::nullopt : find_overflow(sample_, call)) {
      overflow->check = "line-search";
      return findings_.push_back(*overflow);
    }
    if (auto non_finite =
            find_non_finite(is_gate(name) ? gate_name(name, call) : "line-search", "qacc", call.out.at("qacc"))) {
      return findings_.push_back(*non_finite);
    }
    if (is_gate(name)) add(judge_gate(sample_, name, call));
    add(judge_identities(call));
    if (name == solve_call::start) before_.emplace(call);
    if (!before_ || name == solve_call::start) return;
    if (name == solve_call::first_iteration) findings_.push_back(judge_line_search(*before_, call));
    findings_.push_back(judge_direction(*before_, call));
  }

  const SolveSample sample_;
  const std::optional<Finding> obstacle_;
  std::optional<SolveCall> before_;
  std::vector<Finding> findings_;
};

bool always_starts_warm(const Arrays& sample) {
  return sample.contains("start_rule") && integer(sample, "start_rule") == start_rule::warm;
}

}  // namespace

reference::SolverOptions solver_options(const Arrays& sample) {
  return {integer(sample, "solver"),       integer(sample, "cg_rule"),
          integer(sample, "stop_rule"),    integer(sample, "islands") != 0,
          integer(sample, "iterations"),   integer(sample, "ls_iterations"),
          sample.at("tolerance").get(0),   sample.at("ls_tolerance").get(0),
          sample.at("meaninertia").get(0), sample.at("dof_parentid").values<std::int32_t>(),
          always_starts_warm(sample)};
}

reference::Vector<double> solve_start(const reference::ConstraintProblem<double>& problem, const Arrays& sample) {
  const auto warm = to_vector<double>(sample.at("qacc_warmstart"));
  return always_starts_warm(sample)
             ? warm
             : reference::choose_start(problem, to_vector<double>(sample.at("qacc_smooth")), warm);
}

// A truth in the judge's own type can be too rough for very stiff rows, so only that in 113 bits may excuse a sample.
std::vector<Finding> judge_solve(const Trial& trial) {
  if (SolveJudge judge(trial); !judge.doubts_the_truth()) return judge.run();
  Trial exact = trial;
  exact.truth = find_stage("solve")->truth(trial.inputs.front());
  return SolveJudge(exact).run();
}

}  // namespace truestep
