#include "harness/stages/solve/phases.hpp"

#include <deque>

#include "harness/stages/solve/judge.hpp"
#include "reference/cholesky.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using thresholds::solve::loosest_newton_direction;

bool fails(const Finding& finding) { return finding.verdict == Verdict::fail; }

bool has_probes(const Arrays& out) {
  return out.contains("grad") && out.contains("Mgrad") && out.contains("search") && out.contains("alpha");
}

bool is_wrong_newton_direction(const SolveCall& call) {
  const auto& problem = call.metric.problem;
  const WideVector z = problem.residuals(call.qacc);
  const auto states = call.out.at("efc_state").values<std::int32_t>();
  if (!std::ranges::equal(problem.states(z), states.first(z.size()))) return false;
  const WideMatrix H = problem.hessian(z);
  const auto factored = reference::factor(H);
  if (!factored) return false;
  const WideVector g = to_vector(call.out.at("grad"));
  const WideVector right = reference::solve(*factored, g);
  const WideVector error = to_vector(call.out.at("Mgrad")) - right;
  const Wide share = loosest_newton_direction * call.metric.rounding.unit * call.metric.conditioning(call.qacc);
  return !(error.dot(H.lazyProduct(error)) <= share * share * right.dot(g) + call.metric.rounding.underflow);
}

std::string wrong_start(const SolveCall& call) {
  if (call.qacc == call.start) return "";
  if (call.qacc != to_vector(call.in.at("qacc_smooth")) && call.qacc != to_vector(call.in.at("qacc_warmstart")))
    return "writing the answer";
  // Rounding may decide between two starts that cost about the same.
  return call.metric.error(call.qacc) > 2 * call.metric.error(call.start) ? "choice of the start" : "";
}

// `before` is null at the start.
std::string wrong_phase(const SolveCall* before, const SolveCall& call) {
  if (std::string phase = before == nullptr ? wrong_start(call) : ""; !phase.empty()) return phase;
  if (before != nullptr && has_probes(call.out) && fails(judge_line_search(*before, call))) return "line search";
  for (const Finding& finding : judge_identities(call)) {
    if (!fails(finding)) continue;
    if (finding.check == "gradient") return "gradient";
    return finding.check == "identity-qfrc" ? "constraint force" : "row forces";
  }
  if (!has_probes(call.out) || call.metric.problem.constraints.empty()) return "";
  if (integer(call.in, "solver") == solver::newton) return is_wrong_newton_direction(call) ? "Newton direction" : "";
  const bool first = before == nullptr || call.iterations == 1;
  return first && fails(judge_direction(before != nullptr ? *before : call, call)) ? "CG direction" : "";
}

}  // namespace

SolvePhase first_wrong_phase(const Arrays& in, const Arrays& truth, const CappedSolve& solve, int iterations) {
  const reference::SolveMetric metric(constraint_problem<Wide>(in), to_vector(truth.at("qacc")),
                                      rounding_of(Type::float32));
  const WideVector start = solve_start(constraint_problem<double>(in), in).cast<Wide>();
  std::deque<Arrays> outputs;
  std::deque<SolveCall> calls;
  // One more than it took shows a fault that only the sharper gates have seen.
  for (int cap = 0; cap <= std::min(iterations + 1, integer(in, "iterations")); ++cap) {
    const Arrays& out = outputs.emplace_back(solve(cap));
    if (out.contains("solver_niter") && integer(out, "solver_niter") < cap) break;
    calls.push_back({metric, in, out, start, to_vector(out.at("qacc")), cap});
    if (std::string phase = wrong_phase(cap > 0 ? &calls[cap - 1] : nullptr, calls.back()); !phase.empty())
      return {cap, phase};
  }
  return {iterations, "stop test"};
}

SolvePhase first_different_phase(const Arrays& in, const CappedSolve& one, const CappedSolve& other, int iterations) {
  const char* preconditioned = integer(in, "solver") == solver::newton ? "Newton direction" : "preconditioner";
  const std::vector<std::pair<std::string, const char*>> phases{
      {"solver_niter", "stop test"}, {"alpha", "line search"},    {"qacc", "step"},
      {"efc_state", "row forces"},   {"efc_force", "row forces"}, {"qfrc_constraint", "constraint force"},
      {"grad", "gradient"},          {"Mgrad", preconditioned},   {"search", "CG direction"}};
  for (int cap = 0; cap <= iterations; ++cap) {
    const Arrays first = one(cap);
    const Arrays second = other(cap);
    for (const auto& [output, phase] : phases) {
      if (!first.contains(output) || !second.contains(output) || first.at(output) == second.at(output)) continue;
      if (output == "solver_niter") return {cap - 1, phase};
      return {cap, cap == 0 && output == "qacc" ? "choice of the start" : phase};
    }
  }
  return {iterations, "after convergence"};
}

}  // namespace truestep
