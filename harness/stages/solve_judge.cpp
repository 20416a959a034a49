#include "harness/stages/solve_judge.hpp"

#include "harness/stages/solve_script.hpp"

namespace truestep {
namespace {

using reference::SolveYardstick;

// The truth has to be this much better than the floor.
constexpr Wide truth_margin = 0.01;
constexpr Wide newton_factor = 4, cg_factor = 16;

class SolveJudge {
 public:
  explicit SolveJudge(const Trial& trial)
      : trial_(trial),
        problem_(constraint_problem<double>(trial.inputs.front())),
        yardstick_(constraint_problem<Wide>(trial.inputs.front()), to_vector(trial.truth.at("qacc")),
                   rounding_of(trial.precision)),
        conditioning_(yardstick_.conditioning(yardstick_.minimiser)),
        least_floor_(yardstick_.floor(yardstick_.minimiser.cwiseAbs())) {}

  std::vector<Finding> run() {
    const std::string obstacle = why_beyond();
    for (std::size_t index = 0; index < trial_.inputs.size(); ++index) {
      const std::string& name = trial_.names.empty() ? solve_call::shipped : trial_.names[index];
      const std::size_t known = findings_.size();
      if (obstacle.empty()) {
        judge(name, call(index));
      } else if (is_gate(name)) {
        findings_.push_back(
            {.check = gate_name(name, call(index)), .verdict = Verdict::beyond_float32, .reason = obstacle});
      }
      // This one compares bits, so it holds at any conditioning.
      if (name == solve_call::tight_cap) findings_.push_back(judge_cap(trial_.outputs[index]));
      for (std::size_t i = known; i < findings_.size(); ++i) findings_[i].call = static_cast<int>(index);
    }
    return findings_;
  }

 private:
  static bool is_gate(const std::string& name) {
    return name == solve_call::shipped || name == solve_call::polished || name == solve_call::one_step;
  }
  static bool is_cg(const SolveCall& call) { return integer(call.in, "solver") == solver::cg; }

  static std::string gate_name(const std::string& name, const SolveCall& call) {
    if (name == solve_call::one_step) return "gate-one-step";
    return fmt::format("gate-{}{}", name == solve_call::shipped ? "shipped" : "polished", is_cg(call) ? "-cg" : "");
  }

  [[nodiscard]] SolveCall call(std::size_t index) const {
    const Arrays& in = trial_.inputs[index];
    const Arrays& out = trial_.outputs[index];
    const auto start = reference::choose_start(problem_, to_vector<double>(in.at("qacc_smooth")),
                                               to_vector<double>(in.at("qacc_warmstart")));
    const int cap = integer(in, "iterations");
    return {yardstick_,
            in,
            out,
            start.cast<Wide>(),
            to_vector(out.at("qacc")),
            out.contains("solver_niter") ? std::clamp(integer(out, "solver_niter"), 0, cap) : cap,
            trial_.elsewhere};
  }

  static std::string describe_conditioning(Wide worst, const char* where) {
    return fmt::format("u times the conditioning of H{} is {:.2g}, and solves are judged up to {:.2g}", where, worst,
                       worst_conditioning);
  }

  // Of the Hessians that the twin meets from the call's start on, which the call's inputs alone decide.
  [[nodiscard]] Wide conditioning_on_the_way(const SolveCall& own, reference::SolverOptions options) const {
    Wide worst = yardstick_.conditioning(own.start);
    options.visit = [&](const auto& a) { worst = std::max(worst, yardstick_.conditioning(a.template cast<Wide>())); };
    static_cast<void>(twin_error(own, options));
    return yardstick_.rounding.unit * worst;
  }

  // From the inputs alone.
  [[nodiscard]] std::string why_beyond() const {
    const double certificate = trial_.truth.at("certificate").get(0);
    if (certificate < 0) return "M is not positive definite";
    const Wide worst = yardstick_.rounding.unit * std::max(conditioning_, yardstick_.conditioning(call(0).start));
    if (!(worst <= worst_conditioning)) return describe_conditioning(worst, "");
    if (!(certificate <= truth_margin * least_floor_))
      return "the minimiser lies on a cone's boundary, where the rounded inputs make the cost jump";
    return "";
  }

  void add(const std::vector<Finding>& more) { findings_.insert(findings_.end(), more.begin(), more.end()); }

  void judge(const std::string& name, const SolveCall& own) {
    if (name == solve_call::tight_cap) return;
    if (!is_gate(name) && is_cg(own) && trial_.precision == Type::float32 &&
        yardstick_.curvature_of_descent(own.start) > std::numeric_limits<float>::max()) {
      return findings_.push_back({.check = "line-search",
                                  .verdict = Verdict::beyond_float32,
                                  .reason = "the curvature along CG's first direction overflows"});
    }
    if (auto non_finite =
            find_non_finite(is_gate(name) ? gate_name(name, own) : "line-search", "qacc", own.out.at("qacc"))) {
      return findings_.push_back(*non_finite);
    }
    if (is_gate(name)) judge_gate(name, own);
    add(judge_identities(own));
    if (name == solve_call::start) before_.emplace(own);
    if (!before_ || name == solve_call::start) return;
    if (name == solve_call::first_iteration) findings_.push_back(judge_line_search(*before_, own));
    findings_.push_back(judge_direction(*before_, own));
  }

  [[nodiscard]] Wide twin_error(const SolveCall& own, const reference::SolverOptions& options) const {
    return yardstick_.error(reference::run_solver(problem_, options, to_vector<double>(own.in.at("qacc_smooth")),
                                                  to_vector<double>(own.in.at("qacc_warmstart")))
                                .qacc.cast<Wide>());
  }

  void judge_gate(const std::string& name, const SolveCall& own) {
    const reference::SolverOptions options = solver_options(own.in);
    const bool polished = name == solve_call::polished;
    const WideVector size =
        yardstick_.minimiser.cwiseAbs().cwiseMax((polished ? yardstick_.minimiser : own.start).cwiseAbs());
    const Wide floor = polished ? least_floor_ : yardstick_.floor(size);
    const Wide tolerated = std::sqrt(2 * options.tolerance * options.meaninertia * own.qacc.size());
    const Wide factor = is_cg(own) ? cg_factor : newton_factor;
    const auto bound_given = [&](Wide of_twin) {
      if (name == solve_call::shipped) return factor * (std::max(tolerated, of_twin) + 4 * floor);
      if (polished) return factor * (floor + of_twin);
      return factor * (floor + yardstick_.rounding.unit * conditioning_ * yardstick_.error(own.start) + of_twin);
    };
    const Wide error = yardstick_.error(own.qacc);
    const Wide of_twin = twin_error(own, options);
    const Wide bound = bound_given(of_twin);
    // The offset keeps errors far under the floor from swaying a comparison with the baseline.
    Finding finding{.check = gate_name(name, own),
                    .ratio = static_cast<double>(error / bound),
                    .typical_ratio = static_cast<double>(error / floor + 0.25)};
    if (!(error <= bound)) {
      const bool capped = name != solve_call::one_step && own.iterations >= options.iterations;
      // Another order of rounding can slow a solver, and so can another line search, but neither by a factor of 4.
      reference::SolverOptions hampered = options;
      hampered.iterations /= 4;
      hampered.narrow_vectors = trial_.precision == Type::float32;
      const bool short_of_iterations = capped && error <= bound_given(twin_error(own, hampered));
      // A step of CG gains at least E²/2λ, so its stop test allows √λ times the error that Newton's does. It also takes
      // many steps, each of which rounds the iterate and its products anew.
      const Wide out_of_sight = yardstick_.cg_floor(size) + std::sqrt(own.iterations) * floor;
      const bool stalled = is_cg(own) && error <= std::sqrt(yardstick_.stiffness()) * tolerated + 4 * out_of_sight;
      // A stiff row that pushes a little, and would let go on the way to a*, hides the error from Newton's stop test.
      const bool deceived = name == solve_call::shipped && !is_cg(own) && options.stop_rule == stop_rule::mujoco &&
                            yardstick_.apparent_error(own.qacc, size) <= tolerated + 4 * floor;
      // Rounding may put a row on the other side of its kink. The direction is then that of another H, and the search
      // ends where that row sets in, so all that the one step promises is not to raise the cost.
      const bool misled = name == solve_call::one_step && yardstick_.is_at_a_kink(own.start, size) &&
                          error <= yardstick_.error(own.start) + bound;
      // A tolerance under the floor may never be met. Each further iteration then rounds a and the residuals apart, and
      // nothing brings the two together again.
      const bool wandered =
          name == solve_call::shipped && capped && tolerated < floor && error <= bound + own.iterations * floor;
      finding.verdict =
          short_of_iterations || stalled || deceived || misled || wandered ? Verdict::unconverged : Verdict::fail;
      finding.reason = describe_miss(own, error, bound, floor, of_twin);
      // A stiff row that sets in can cut a step so short that its gain passes for convergence.
      finding.rare = name == solve_call::shipped && !is_cg(own) && own.iterations > 0 &&
                     error <= std::sqrt(yardstick_.stiffness(true)) * tolerated + bound;
      Wide worst = is_cg(own) ? 0 : conditioning_on_the_way(own, options);
      // The polished call goes on from where the first one ended, so the first one's way is part of its own.
      if (polished && !is_cg(own))
        worst = std::max(worst, conditioning_on_the_way(call(0), solver_options(call(0).in)));
      if (worst > worst_conditioning) {
        finding.verdict = Verdict::beyond_float32;
        finding.reason = describe_conditioning(worst, " on the way");
      }
      if (finding.verdict != Verdict::fail) finding.ratio.reset();
    }
    // The test for bias takes an honest error's mean to be 0, which it is not where most of the error lasts.
    if (polished && finding.ratio && !problem_.constraints.empty() &&
        std::sqrt(2.0L) * yardstick_.lasting_error() < floor) {
      const auto [first, second] = yardstick_.signed_errors(own.qacc);
      finding.leans = {static_cast<double>(first / floor), static_cast<double>(second / floor)};
    }
    findings_.push_back(finding);
    if (finding.verdict == Verdict::pass) add(judge_forces(own, trial_.truth, bound));
  }

  [[nodiscard]] std::string describe_miss(const SolveCall& own, Wide error, Wide bound, Wide floor,
                                          Wide of_twin) const {
    Index dof = 0;
    (own.qacc - yardstick_.minimiser)
        .cwiseAbs()
        .cwiseProduct(yardstick_.problem.M.dense.diagonal().cwiseSqrt())
        .maxCoeff(&dof);
    return fmt::format(
        "after {} of {} iterations the error is {:.2e}, bound {:.2e} ({:.3g} times over)\n"
        "the rounding floor is {:.2e}, and the same solver in float64 has the error {:.2e}\n"
        "furthest qacc[{}]: got {:.10g}, truth {:.10g}",
        own.iterations, integer(own.in, "iterations"), error, bound, error / bound, floor, of_twin, dof, own.qacc[dof],
        yardstick_.minimiser[dof]);
  }

  [[nodiscard]] Finding judge_cap(const Arrays& out) const {
    const Arrays& shipped = trial_.outputs.front();
    const int count = integer(shipped, "solver_niter");
    const int cap = integer(trial_.inputs.front(), "iterations");
    if (count < 0 || count > cap)
      return {.check = "cap",
              .verdict = Verdict::fail,
              .reason = fmt::format("solver_niter is {}, under a cap of {}", count, cap)};
    if (out.at("qacc") == shipped.at("qacc") && integer(out, "solver_niter") == count) return {.check = "cap"};
    return {.check = "cap",
            .verdict = Verdict::fail,
            .reason = fmt::format(
                "it converged in {} iterations, but raising the cap from that to {} changes its result", count, cap)};
  }

  const Trial& trial_;
  const reference::ConstraintProblem<double> problem_;
  const SolveYardstick yardstick_;
  const Wide conditioning_, least_floor_;
  std::optional<SolveCall> before_;
  std::vector<Finding> findings_;
};

}  // namespace

reference::SolverOptions solver_options(const Arrays& sample) {
  return {integer(sample, "solver"),       integer(sample, "cg_rule"),
          integer(sample, "stop_rule"),    integer(sample, "islands") != 0,
          integer(sample, "iterations"),   integer(sample, "ls_iterations"),
          sample.at("tolerance").get(0),   sample.at("ls_tolerance").get(0),
          sample.at("meaninertia").get(0), sample.at("dof_parentid").values<std::int32_t>()};
}

std::vector<Finding> judge_solve(const Trial& trial) { return SolveJudge(trial).run(); }

}  // namespace truestep
