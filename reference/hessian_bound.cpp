#include "reference/hessian_bound.hpp"

namespace truestep::reference {
namespace {

// Each rounding may also underflow, before or after one more multiplication.
Matrix<Wide> sum_bound(const Matrix<Wide>& magnitude, Index roundings, Wide largest_factor, const Rounding& rounding) {
  const Wide underflow = static_cast<Wide>(roundings * max_contact_dim) * (1 + largest_factor) * rounding.underflow;
  return (rounding.gamma(roundings) * magnitude).array() + underflow;
}

}  // namespace

// With k rows, a term is rounded in two products and at most k sums. A cone's row of WJ is itself a sum of dim terms,
// which adds dim − 1. A symmetric rank-k update with the rows √D·J rounds a term five times in place of two: the
// root counts twice, each row is scaled, and the two are multiplied.
HessianSum describe_sum(const HessianInput<Wide>& in, bool sharp) {
  HessianInput<Wide> absolute{in.M.cwiseAbs(), in.J.cwiseAbs(), in.D, in.state};
  Index rows = std::count(in.state.begin(), in.state.end(), zone::quadratic);
  Index widest_cone = 1;
  for (const auto& [first, W] : in.cones) {
    absolute.cones.push_back({first, W.cwiseAbs()});
    rows += W.rows();
    widest_cone = std::max(widest_cone, W.rows());
  }
  const Wide largest_factor = in.J.size() > 0 ? std::max(absolute.J.maxCoeff(), in.D.maxCoeff()) : 0;
  return {hessian(absolute), rows + (sharp ? 2 : 5) + widest_cone - 1, largest_factor};
}

// |Ĥ − H| ≤ γ(roundings)·(|M| + |J|ᵀ|W||J|).
Matrix<Wide> hessian_bound(const HessianSum& sum, const Rounding& rounding) {
  return sum_bound(sum.magnitude, sum.roundings, sum.largest_factor, rounding);
}

// A patched H is one long sum: the terms of the last rebuild, and one more for each flip since.
Matrix<Wide> patched_hessian_bound(std::span<const HessianSum> sums, std::span<const Update> calls,
                                   const Rounding& rounding) {
  Matrix<Wide> bound = hessian_bound(sums.back(), rounding);
  for (const auto& [rebuilt_at, churn] : admissible_histories(calls, sums.back().magnitude.diagonal())) {
    const HessianSum& start = sums[rebuilt_at];
    bound = bound.cwiseMax(
        sum_bound(start.magnitude + churn.size, start.roundings + churn.flips, start.largest_factor, rounding));
  }
  return bound;
}

}  // namespace truestep::reference
