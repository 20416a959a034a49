#include "harness/stages/cholesky/judge.hpp"

#include "harness/stages/common/newton_rows.hpp"
#include "reference/cholesky.hpp"
#include "reference/cholesky_bound.hpp"

namespace truestep {
namespace {

using reference::Definiteness;
using reference::Rounding;

// One call of a trial.
struct System {
  WideMatrix H;
  WideVector b;
  const Arrays& out;
  std::optional<WideVector> truth;
  Rounding rounding;
  bool sharp;
};

std::optional<WideVector> true_solution(const Arrays& truth) {
  if (truth.empty() || truth.at("breakdown").get(0) != 0) return std::nullopt;
  return to_matrix<Wide>(truth.at("x")) + to_matrix<Wide>(truth.at("x_low"));
}

// Only the inputs decide whether a breakdown is allowed or required, never the kernel's answer.
Finding judge_breakdown(const System& system, bool flagged) {
  const auto finding = [](Verdict verdict, const char* reason) {
    return Finding{.check = "breakdown", .verdict = verdict, .reason = reason};
  };
  if (!flagged && (system.truth || reference::factor(system.H))) return finding(Verdict::pass, "");
  switch (reference::definiteness(system.H, system.rounding)) {
    case Definiteness::definite:
      return flagged ? finding(Verdict::fail, "breakdown is set, but H is too well conditioned for rounding to do that")
                     : finding(Verdict::pass, "");
    case Definiteness::indefinite:
      return flagged ? finding(Verdict::pass, "") : finding(Verdict::fail, "H is indefinite, but breakdown is not set");
    default:
      return finding(Verdict::beyond_float32, "H is singular to within the rounding of its factorisation");
  }
}

// A negative diagonal would leave L Lᵀ as it is, and is no Cholesky factor.
Finding judge_factor(const System& system, const WideMatrix& L, const WideMatrix& bound) {
  Finding finding = compare("bound-L", "(LL')[{},{}]", reference::gram(L), system.H, bound);
  if (Index j = 0; finding.verdict == Verdict::pass && L.diagonal().minCoeff(&j) <= 0) {
    finding.verdict = Verdict::fail;
    finding.reason = fmt::format("L[{},{}] is {:.10g}, and must be positive", j, j, L(j, j));
  }
  return finding;
}

// The residual comes from H and b themselves, and the truth only places a failure. By way of x − truth, the truth's
// own rounding would count against a row whose bound is 0.
Finding judge_solution(const System& system, const WideVector& x, const WideVector& bound) {
  Finding finding = compare("bound-x", "(Hx)[{}]", system.H.lazyProduct(x), system.b, bound);
  if (finding.verdict == Verdict::fail && system.truth) {
    Index i = 0;
    (x - *system.truth).cwiseAbs().cwiseProduct(system.H.diagonal().cwiseSqrt()).maxCoeff(&i);
    finding.reason += fmt::format("\nfurthest x[{}]: got {:.10g}, truth {:.10g}", i, x[i], (*system.truth)[i]);
  }
  return finding;
}

std::vector<Finding> judge_outputs(const System& system, std::span<const WideVector> diagonals,
                                   std::span<const reference::Update> updates) {
  std::vector<Finding> findings;
  std::optional<WideMatrix> L;
  if (system.out.contains("L")) {
    if (auto non_finite = find_non_finite("bound-L", "L", system.out.at("L"))) {
      findings.push_back(*non_finite);
    } else {
      L = to_matrix<Wide>(system.out.at("L"));
    }
  }
  const reference::Liberties liberties{.reciprocal_root = !system.sharp, .any_order = !system.sharp && !L};
  // A wrong L must not widen the bounds beyond what a right one can.
  const WideMatrix magnitude =
      L ? reference::largest_gram(system.H, system.rounding).cwiseMin(reference::gram(L->cwiseAbs())).eval()
        : reference::expected_gram(system.H, system.rounding, liberties);
  const WideMatrix of_factor =
      reference::updated_factor_bound(magnitude, diagonals, updates, system.rounding, liberties);
  if (L) findings.push_back(judge_factor(system, *L, of_factor));

  if (system.out.contains("x")) {
    const WideVector x = to_matrix<Wide>(system.out.at("x"));
    const auto non_finite = find_non_finite("bound-x", "x", system.out.at("x"));
    const WideVector bound = reference::residual_bound(of_factor, magnitude, x, system.rounding, liberties);
    findings.push_back(non_finite ? *non_finite : judge_solution(system, x, bound));
  }
  return findings;
}

}  // namespace

std::vector<Finding> judge_cholesky(const Trial& trial) {
  const std::vector<reference::Update> updates = updates_of(trial);
  std::vector<WideVector> diagonals;
  std::vector<Finding> findings;
  for (std::size_t call = 0; call < updates.size(); ++call) {
    const System system{.H = to_matrix<Wide>(trial.inputs[call].at("H")),
                        .b = to_matrix<Wide>(trial.inputs[call].at("b")),
                        .out = trial.outputs[call],
                        .truth = call + 1 == updates.size() ? true_solution(trial.truth) : std::nullopt,
                        .rounding = rounding_of(trial.precision),
                        .sharp = trial.sharp};
    diagonals.emplace_back(system.H.diagonal());
    const bool flagged = system.out.contains("breakdown") && system.out.at("breakdown").get(0) != 0;
    // After a breakdown L and x mean nothing.
    std::vector<Finding> own;
    if (!flagged) own = judge_outputs(system, diagonals, std::span(updates).first(call + 1));
    own.push_back(judge_breakdown(system, flagged));
    for (Finding& finding : own) {
      finding.call = static_cast<int>(call);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

std::optional<double> cholesky_distance(const Arrays& sample, const std::string& name, const Array& before,
                                        const Array& after) {
  if (name != "L" && name != "x" && name != "x_low") return std::nullopt;
  const WideMatrix H = to_matrix<Wide>(sample.at("H"));
  const auto factored = reference::factor(H);
  if (!factored) return std::nullopt;
  const Rounding rounding = rounding_of(Type::float32);
  const WideMatrix magnitude = reference::true_gram(*factored);
  const WideMatrix of_factor = reference::factor_bound(magnitude, rounding);
  if (name == "L") {
    const auto gram = [](const Array& L) { return reference::gram(to_matrix<Wide>(L)); };
    return compare("", "", gram(after), gram(before), of_factor).ratio;
  }
  const WideVector x = reference::solve<Wide>(*factored, to_matrix<Wide>(sample.at("b")));
  const WideVector moved = to_matrix<Wide>(after) - to_matrix<Wide>(before);
  const WideVector bound = reference::residual_bound(of_factor, magnitude, x, rounding);
  return compare("", "", H.lazyProduct(moved), WideVector::Zero(x.size()), bound).ratio;
}

}  // namespace truestep
