// The phases of one iteration, each judged from the kernel's own inputs to it, so that a failure can be placed.
#include "harness/stages/common/trees.hpp"
#include "harness/stages/solve/judge.hpp"
#include "reference/mass_bound.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using reference::Estimate;
using thresholds::solve::step_resolution;

// φ′ at a + αp, and the most that a kernel's value of it can be off.
Estimate slope_at(const SolveCall& from, const WideVector& p, Wide alpha) {
  const reference::SolveMetric& metric = from.metric;
  const auto& problem = metric.problem;
  const Wide gamma = metric.rounding.gamma(2 * p.size() + problem.D.size() + 16);
  const WideVector a = from.qacc + alpha * p;
  const WideVector size = from.qacc.cwiseAbs() + abs(alpha) * p.cwiseAbs();
  const WideVector drift = metric.drift(size, size, 0).z;
  WideVector terms = metric.M_size.times(size) + problem.qfrc_smooth.cwiseAbs();
  Wide error = 0;
  // A search may take the slope as a change from that at α = 0, and so has the errors of both points.
  for (const WideVector& point : {from.qacc, a}) {
    const WideVector z = problem.residuals(point);
    terms += metric.J_size.transposed_times(problem.forces(z).cwiseAbs());
    error += problem.J.times(p).cwiseAbs().dot(metric.force_slack(z, 2 * drift));
  }
  return {p.dot(problem.gradient(a)), error + gamma * p.cwiseAbs().dot(terms) + metric.rounding.underflow};
}

struct Vectors {
  WideVector g, y, p;

  explicit Vectors(const Arrays& out)
      : g(to_vector(out.at("grad"))), y(to_vector(out.at("Mgrad"))), p(to_vector(out.at("search"))) {}
};

// Empty if rounding decides a branch.
std::optional<Estimate> beta_of(int rule, const Vectors& old, const Vectors& now, const reference::Rounding& rounding) {
  const Wide gamma = rounding.gamma(now.g.size() + 8);
  const auto dot = [&](const WideVector& a, const WideVector& b) {
    return Estimate{a.dot(b), gamma * a.cwiseAbs().dot(b.cwiseAbs()) + a.size() * rounding.underflow};
  };
  const auto over = [](const Estimate& a, const Estimate& b) {
    const Wide value = a.value / b.value;
    return Estimate{value, (a.error + abs(value) * b.error) / (b.value - b.error)};
  };
  const auto at_least = [&](Estimate a, Wide least) {
    if (a.value + a.error < least * (1 + gamma)) a.error = 0;
    return Estimate{std::max(a.value, least), a.error + gamma * abs(std::max(a.value, least))};
  };
  if (rule == cg_rule::polak_ribiere) {
    const Estimate below = at_least(dot(old.g, old.y), model_guard);
    return below.error < below.value / 2 ? std::optional(at_least(over(dot(now.g, now.y - old.y), below), 0))
                                         : std::nullopt;
  }
  const WideVector change = now.g - old.g;
  const Estimate along = dot(old.p, change);
  if (along.value + along.error < model_guard) return Estimate{};
  if (along.value - 2 * along.error < model_guard) return std::nullopt;
  const Estimate rise = dot(change, now.y);
  const Estimate curve = dot(change, now.y - old.y);
  const Estimate share = over(dot(old.p, now.g), along);
  const Estimate above{
      rise.value - 2 * curve.value * share.value,
      rise.error + 2 * (curve.error * (abs(share.value) + share.error) + abs(curve.value) * share.error)};
  return at_least(over(above, along),
                  -1 / std::max<Wide>(model_guard, old.p.norm() * std::min<Wide>(0.01, now.g.norm())));
}

}  // namespace

// The slope has to change sign within the search's resolution of the step, or be 0 to within its rounding.
Finding judge_line_search(const SolveCall& before, const SolveCall& after) {
  const WideVector p = to_vector(before.out.at("search"));
  const Wide alpha = after.iterations > 0 ? after.out.at("alpha").get(0) : 0;
  const reference::Rounding& rounding = before.metric.rounding;
  Finding finding = compare(
      "line-search", "qacc[{}] against the step along the search direction", after.qacc, before.qacc + alpha * p,
      (rounding.gamma(2) * (before.qacc.cwiseAbs() + abs(alpha) * p.cwiseAbs())).array() + rounding.underflow);
  if (finding.verdict == Verdict::fail || before.metric.problem.constraints.empty() || p.norm() < 2 * model_guard)
    return finding;

  const Estimate behind = slope_at(before, p, alpha * (1 - step_resolution));
  const Estimate ahead = slope_at(before, p, alpha * (1 + step_resolution));
  const Wide ratio = std::max({Wide{0}, behind.value / behind.error, -ahead.value / ahead.error});
  finding = {
      .check = "line-search", .ratio = static_cast<double>(ratio), .typical_ratio = static_cast<double>(ratio) + 0.25};
  if (ratio <= 1) return finding;
  finding.verdict = Verdict::fail;
  finding.reason = fmt::format(
      "the step {:.8g} is too {}: the slope there is {:.3e}, and rounding explains {:.2e} ({:.3g} times over)", alpha,
      behind.value > 0 ? "long" : "short", behind.value > 0 ? behind.value : ahead.value,
      behind.value > 0 ? behind.error : ahead.error, ratio);
  return finding;
}

Finding judge_direction(const SolveCall& before, const SolveCall& after) {
  const reference::Rounding& rounding = before.metric.rounding;
  const bool cg = after.is_cg();
  const Vectors old(before.out);
  const Vectors now(after.out);
  const auto judge_turn = [&](const Vectors& own, const Estimate& beta) {
    const WideVector bound =
        (beta.error + rounding.gamma(2) * abs(beta.value)) * old.p.cwiseAbs() + rounding.gamma(1) * own.y.cwiseAbs();
    return compare("direction", "search[{}]", own.p, beta.value * old.p - own.y, bound.array() + rounding.underflow);
  };
  std::vector findings{judge_turn(old, {})};
  const std::optional<Estimate> beta =
      cg && after.iterations > 0 ? beta_of(integer(after.in, "cg_rule"), old, now, rounding) : Estimate{};
  if (beta) findings.push_back(judge_turn(now, *beta));
  if (cg) {
    const auto factor = mass_factor_of<Wide>(after.in);
    findings.push_back(compare("direction", "(M Mgrad)[{}] against grad", factor.times_M(now.y), now.g,
                               reference::mass_residual_bound(factor, now.y, rounding)));
  }
  return worst_of(findings);
}

}  // namespace truestep
