#include "harness/stages/solve/gates.hpp"

#include "harness/stages/solve/script.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

namespace chosen = thresholds::solve;

Finding ill_conditioned(Wide worst, const char* where) {
  return {.verdict = Verdict::beyond_float32,
          .reason = fmt::format("u times the conditioning of H{} is {:.2g}, and solves are judged up to {:.2g}", where,
                                worst, chosen::worst_conditioning),
          .rule = "ill-conditioned"};
}

class Gate {
 public:
  Gate(const SolveSample& sample, const std::string& name, const SolveCall& call)
      : sample_(sample),
        metric_(sample.metric),
        call_(call),
        name_(name),
        options_(solver_options(call.in)),
        shipped_(name == solve_call::shipped),
        polished_(name == solve_call::polished),
        one_step_(name == solve_call::one_step),
        size_(metric_.minimiser.cwiseAbs().cwiseMax((polished_ ? metric_.minimiser : call.start).cwiseAbs())),
        floor_(polished_ ? sample.least_floor : metric_.floor(size_)),
        tolerated_(sqrt(2 * options_.tolerance * options_.meaninertia * call.qacc.size())),
        resolution_(search_resolution()),
        error_(metric_.error(call.qacc)),
        float64_error_(float64_error(call, float64_options())),
        bound_(bound_given(float64_error_)) {}

  [[nodiscard]] std::vector<Finding> judge() const {
    Finding finding = error_ <= bound_ ? Finding{} : judge_miss();
    if (finding.verdict == Verdict::pass || finding.verdict == Verdict::fail)
      finding.ratio = static_cast<double>(error_ / bound_);
    if (auto idle = finding.verdict == Verdict::fail && !finding.rare ? std::nullopt : find_idle_solver();
        idle && (idle->verdict == Verdict::fail || finding.verdict == Verdict::pass))
      finding = *idle;
    if (finding.verdict == Verdict::fail || finding.verdict == Verdict::unconverged) {
      if (const Wide worst = conditioning_on_the_way(); worst > chosen::worst_conditioning)
        finding = ill_conditioned(worst, " on the way");
      if (const auto overflow = find_overflow(sample_, call_)) finding = *overflow;
    }
    finding.check = gate_name(name_, call_);
    // The offset keeps errors far under the floor from swaying a comparison with the baseline.
    finding.typical_ratio = static_cast<double>(error_ / floor_ + 0.25);
    // The test for bias takes an honest error's mean to be 0, which it is not where most of the error lasts.
    if (polished_ && finding.ratio && !sample_.problem.constraints.empty() &&
        sqrt(2.0L) * metric_.lasting_error() < floor_) {
      const auto [first, second] = metric_.signed_errors(call_.qacc);
      finding.leans = {static_cast<double>(first / floor_), static_cast<double>(second / floor_)};
    }
    std::vector findings{finding};
    if (finding.verdict == Verdict::pass)
      std::ranges::copy(judge_forces(call_, sample_.trial.truth, bound_), std::back_inserter(findings));
    return findings;
  }

 private:
  // Our own searches measure the slope from the gradient, whose rounding the floor already has.
  [[nodiscard]] Wide search_resolution() const {
    if (sample_.trial.sharp) return 0;
    const Wide terms =
        std::max(metric_.slope_terms(metric_.minimiser), one_step_ ? metric_.slope_terms(call_.start) : 0);
    return chosen::slope_roundings * metric_.rounding.unit * terms;
  }

  // A solve that stops under its cap says that it has converged, and a higher cap would not change its answer. So it is
  // not granted the error that a low cap leaves in the float64 solver.
  [[nodiscard]] reference::SolverOptions float64_options() const {
    reference::SolverOptions options = options_;
    if (shipped_ && !used_up_its_cap()) options.iterations = std::max(options.iterations, chosen::ample_cap);
    return options;
  }

  [[nodiscard]] Wide float64_error(const SolveCall& call, const reference::SolverOptions& options) const {
    return metric_.error(reference::run_solver(sample_.problem, options, to_vector<double>(call.in.at("qacc_smooth")),
                                               to_vector<double>(call.in.at("qacc_warmstart")))
                             .qacc.cast<Wide>());
  }

  [[nodiscard]] Wide bound_given(Wide of_float64) const {
    Wide typical = floor_ + of_float64;
    if (shipped_) typical = std::max(tolerated_, of_float64) + chosen::shipped_floors * floor_;
    if (one_step_) typical += metric_.rounding.unit * sample_.conditioning * metric_.error(call_.start);
    return (call_.is_cg() ? chosen::cg_factor : chosen::newton_factor) * typical + resolution_;
  }

  [[nodiscard]] bool used_up_its_cap() const { return !one_step_ && call_.iterations >= options_.iterations; }

  // Another order of rounding can slow a solver, and so can another line search, but only so much.
  [[nodiscard]] bool is_short_of_iterations() const {
    reference::SolverOptions hampered = options_;
    hampered.iterations /= chosen::slowest_solver;
    hampered.narrow_vectors = sample_.trial.precision == Type::float32;
    return used_up_its_cap() && error_ <= bound_given(float64_error(call_, hampered));
  }

  // A search that runs out of evaluations before it has found any gain ends the solve where it is, as in MuJoCo.
  [[nodiscard]] bool has_run_out_of_evaluations() const {
    if (options_.ls_iterations >= chosen::thorough_search) return false;
    reference::SolverOptions hampered = float64_options();
    hampered.ls_iterations /= chosen::slowest_solver;
    hampered.gives_up = true;
    return error_ <= std::min(metric_.error(call_.start) + bound_, bound_given(float64_error(call_, hampered)));
  }

  // A step of CG gains at least ‖g‖²/2λ in the norm of M⁻¹, so its stop test allows √λ times the error that Newton's
  // does, and the last step can double that gradient. CG also takes many steps, each of which rounds the iterate and
  // its products anew. An answer with a steeper gradient was cut short, however stiff its rows are.
  [[nodiscard]] bool is_a_cg_stall() const {
    if (!call_.is_cg()) return false;
    const Wide unseen = tolerated_ + resolution_;
    const Wide of_gradient = chosen::shipped_floors * metric_.cg_floor(size_);
    const Wide steps = sqrt(static_cast<Wide>(call_.iterations));
    return error_ <= sqrt(metric_.stiffness()) * unseen + of_gradient + chosen::shipped_floors * steps * floor_ &&
           metric_.steepness(call_.qacc) <= 2 * sqrt(metric_.stiffness(true)) * unseen + (1 + steps) * of_gradient;
  }

  // A stiff row that pushes a little, and would let go on the way to a*, hides the error from Newton's stop test.
  [[nodiscard]] bool is_hidden_by_a_stiff_row() const {
    return shipped_ && !call_.is_cg() && options_.stop_rule == stop_rule::mujoco &&
           metric_.apparent_error(call_.qacc, size_) <= tolerated_ + chosen::shipped_floors * floor_ + resolution_;
  }

  // Rounding may put a row on the other side of its kink. The direction is then that of another H, and the search
  // ends where that row sets in, so all that the one step promises is not to raise the cost.
  [[nodiscard]] bool starts_at_a_kink() const {
    return one_step_ && metric_.is_at_a_kink(call_.start, size_) && error_ <= metric_.error(call_.start) + bound_;
  }

  // A solver chooses its start by two whole costs. A row that no acceleration can satisfy adds so much to both that
  // rounding decides, and a call with few iterations then ends where it would from the other start.
  [[nodiscard]] bool has_taken_the_other_start() const {
    const bool is_warm = call_.start == to_vector(call_.in.at("qacc_warmstart"));
    const Array& other = call_.in.at(is_warm ? "qacc_smooth" : "qacc_warmstart");
    const Wide gap =
        reference::squared(metric_.error(to_vector(other))) - reference::squared(metric_.error(call_.start));
    const Wide of_costs =
        chosen::slope_roundings * metric_.rounding.unit * reference::squared(metric_.slope_terms(call_.start));
    if (options_.always_warm || gap > of_costs) return false;
    Arrays in = call_.in;
    in["qacc_warmstart"] = in["qacc_smooth"] = other;
    const SolveCall from_there{metric_, in, call_.out, to_vector(other), call_.qacc, call_.iterations, call_.foreign};
    return error_ <= Gate(sample_, name_, from_there).bound_;
  }

  // A tolerance under the floor may never be met. Each further iteration then rounds a and the residuals apart, and
  // nothing brings the two together again.
  [[nodiscard]] bool has_drifted() const {
    return (shipped_ || call_.is_cg()) && used_up_its_cap() && tolerated_ < floor_ &&
           error_ <= bound_ + call_.iterations * floor_;
  }

  [[nodiscard]] Finding judge_miss() const {
    static constexpr std::array rules{std::pair{"short-of-iterations", &Gate::is_short_of_iterations},
                                      std::pair{"cg-stall", &Gate::is_a_cg_stall},
                                      std::pair{"hidden-by-a-stiff-row", &Gate::is_hidden_by_a_stiff_row},
                                      std::pair{"start-at-a-kink", &Gate::starts_at_a_kink},
                                      std::pair{"tied-starts", &Gate::has_taken_the_other_start},
                                      std::pair{"drift", &Gate::has_drifted},
                                      std::pair{"short-search", &Gate::has_run_out_of_evaluations}};
    const std::string reason = describe_miss();
    for (const auto& [rule, applies] : rules) {
      if ((this->*applies)()) return {.verdict = Verdict::unconverged, .reason = reason, .rule = rule};
    }
    // A stiff row that sets in can cut a step so short that its gain passes for convergence.
    const bool rare = shipped_ && !call_.is_cg() && call_.iterations > 0 &&
                      error_ <= sqrt(metric_.stiffness(true)) * tolerated_ + bound_;
    return {.verdict = Verdict::fail, .reason = reason, .rare = rare};
  }

  // Under a low cap the float64 solver's own error is large, and the gate with it. So an answer that has not converged
  // must also have made a share of the gain of the float64 solver's first iteration.
  [[nodiscard]] std::optional<Finding> find_idle_solver() const {
    const Wide converged = bound_given(0);
    if (!shipped_ || options_.iterations == 0 || error_ <= converged) return std::nullopt;
    const Wide at_start = metric_.error(call_.start);
    const auto most_error = [&](int evaluations) {
      reference::SolverOptions once = options_;
      once.iterations = 1;
      once.ls_iterations = evaluations;
      const Wide after = float64_error(call_, once);
      return sqrt(at_start * at_start - (at_start * at_start - after * after) / chosen::slowest_solver) + converged;
    };
    const Wide most = most_error(options_.ls_iterations);
    if (error_ <= most) return std::nullopt;
    Finding finding{.verdict = Verdict::unconverged,
                    .reason = fmt::format("it has hardly left its start: the error was {:.3e} there and is {:.3e}, "
                                          "where one iteration should bring it under {:.3e}",
                                          at_start, error_, most)};
    if (metric_.is_at_a_kink(call_.start, size_)) {
      finding.rule = "start-at-a-kink";
    } else if (options_.ls_iterations < chosen::thorough_search &&
               error_ <= most_error(options_.ls_iterations / chosen::slowest_solver)) {
      finding.rule = "short-search";
    } else {
      finding.verdict = Verdict::fail;
      finding.ratio = static_cast<double>(error_ / most);
    }
    return finding;
  }

  // Of the Hessians that the float64 Newton solver meets, which the inputs alone decide. The polished call goes on from
  // where the first one ended, so the first one's way is part of its own.
  [[nodiscard]] Wide conditioning_on_the_way() const {
    if (call_.is_cg()) return 0;
    Wide worst = 0;
    const auto follow = [&](const SolveCall& call) {
      worst = std::max(worst, metric_.conditioning(call.start));
      reference::SolverOptions options = solver_options(call.in);
      options.visit = [&](const auto& a) { worst = std::max(worst, metric_.conditioning(a.template cast<Wide>())); };
      static_cast<void>(float64_error(call, options));
    };
    follow(call_);
    if (polished_) follow(sample_.call(0));
    return metric_.rounding.unit * worst;
  }

  [[nodiscard]] std::string describe_miss() const {
    Index dof = 0;
    (call_.qacc - metric_.minimiser)
        .cwiseAbs()
        .cwiseProduct(metric_.problem.M.dense.diagonal().cwiseSqrt())
        .maxCoeff(&dof);
    return fmt::format(
        "after {} of {} iterations the error is {:.2e}, bound {:.2e} ({:.3g} times over)\n"
        "the rounding floor is {:.2e}, and the same solver in float64 has the error {:.2e}\n"
        "furthest qacc[{}]: got {:.10g}, truth {:.10g}",
        call_.iterations, options_.iterations, error_, bound_, error_ / bound_, floor_, float64_error_, dof,
        call_.qacc[dof], metric_.minimiser[dof]);
  }

  const SolveSample& sample_;
  const reference::SolveMetric& metric_;
  const SolveCall& call_;
  const std::string& name_;
  const reference::SolverOptions options_;
  const bool shipped_, polished_, one_step_;
  const WideVector size_;  // of the iterates
  const Wide floor_, tolerated_, resolution_, error_, float64_error_, bound_;
};

}  // namespace

SolveSample::SolveSample(const Trial& judged)
    : trial(judged),
      problem(constraint_problem<double>(judged.inputs.front())),
      metric(constraint_problem<Wide>(judged.inputs.front()), to_vector(judged.truth.at("qacc")),
             rounding_of(judged.precision)),
      conditioning(metric.conditioning(metric.minimiser)),
      least_floor(metric.floor(metric.minimiser.cwiseAbs())) {}

SolveCall SolveSample::call(std::size_t index) const {
  const Arrays& in = trial.inputs[index];
  const Arrays& out = trial.outputs[index];
  const int cap = integer(in, "iterations");
  return {metric,
          in,
          out,
          solve_start(problem, in).cast<Wide>(),
          to_vector(out.at("qacc")),
          out.contains("solver_niter") ? std::clamp(integer(out, "solver_niter"), 0, cap) : cap,
          trial.foreign};
}

bool is_gate(const std::string& call_name) {
  return call_name == solve_call::shipped || call_name == solve_call::polished || call_name == solve_call::one_step;
}

std::string gate_name(const std::string& call_name, const SolveCall& call) {
  if (call_name == solve_call::one_step) return "gate-one-step";
  return fmt::format("gate-{}{}", call_name == solve_call::shipped ? "shipped" : "polished", call.is_cg() ? "-cg" : "");
}

std::optional<Finding> find_obstacle(const SolveSample& sample) {
  const double certificate = sample.trial.truth.at("certificate").get(0);
  if (certificate < 0)
    return Finding{
        .verdict = Verdict::beyond_float32, .reason = "M is not positive definite", .rule = "indefinite-mass"};
  const Wide worst =
      sample.metric.rounding.unit * std::max(sample.conditioning, sample.metric.conditioning(sample.call(0).start));
  if (!(worst <= chosen::worst_conditioning)) return ill_conditioned(worst, "");
  if (certificate <= chosen::truth_margin * sample.least_floor) return std::nullopt;
  return Finding{.verdict = Verdict::beyond_float32,
                 .reason = "the minimiser lies on a cone's boundary, where the rounded inputs make the cost jump",
                 .rule = "on-a-cone"};
}

std::optional<Finding> find_overflow(const SolveSample& sample, const SolveCall& call) {
  if (!call.is_cg() || sample.trial.precision != Type::float32 ||
      !(sample.metric.curvature_of_descent(call.start) > std::numeric_limits<float>::max()))
    return std::nullopt;
  return Finding{.verdict = Verdict::beyond_float32,
                 .reason = "the curvature along CG's first direction overflows",
                 .rule = "overflow"};
}

std::vector<Finding> judge_gate(const SolveSample& sample, const std::string& call_name, const SolveCall& call) {
  return Gate(sample, call_name, call).judge();
}

}  // namespace truestep
