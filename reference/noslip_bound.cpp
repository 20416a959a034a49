#include "reference/noslip_bound.hpp"

#include "truestep/thresholds.hpp"

namespace truestep::reference {
namespace {

using Values = Vector<Wide>;

class BlockReview {
 public:
  BlockReview(const NoslipProblem<Wide>& problem, const FrictionBlock<Wide>& block, const Values& f, Values fresh,
              const Rounding& rounding)
      : block_(block),
        rounding_(rounding),
        relative_(problem.relative),
        Q_(problem.diagonal_block(block)),
        residual_(problem.residual(block, f)),
        old_(f.segment(block.first, block.size)),
        fresh_(std::move(fresh)),
        exact_(project(block, Q_, residual_, f, relative_)),
        error_(block.size) {
    // The residual is a sum. Taking the block's own forces out of it, and rounding the new ones, take 8 more roundings.
    for (Index i = 0; i < block.size; ++i) {
      const Values terms = problem.A.row(block.first + i).transpose().cwiseProduct(f).cwiseAbs();
      const Index roundings = (terms.array() != 0).count() + 2;
      error_[i] = rounding.gamma(roundings) * (terms.sum() + abs(problem.b[block.first + i])) +
                  (roundings + 8) * rounding.underflow;
    }
    error_ += rounding.gamma(8) * Q_.cwiseAbs().lazyProduct(old_.cwiseAbs() + exact_.cwiseAbs());
    if (block.type == row_type::elliptic) {
      review_ellipse(f[block.first - 1]);
    } else if (block.is_single()) {
      review_single();
    } else {
      review_pair();
    }
  }

  // The change of the cost for these forces, as a kernel would find it.
  [[nodiscard]] Estimate change(const Values& x) const {
    const Values size = (x - old_).cwiseAbs();
    return {
        cost_change<Wide>(Q_, residual_, x - old_),
        error_.dot(size) +
            rounding_.gamma(2 * block_.size + 3) * size.dot(Q_.cwiseAbs().lazyProduct(size) + residual_.cwiseAbs()) +
            rounding_.underflow};
  }

  Wide ratio = 0, slack = 0;

 private:
  // At a minimum over an interval the slope is 0, or else points out of it.
  static Wide stray_slope(Wide slope, bool at_least, bool at_most) {
    return std::max(at_least ? 0 : slope, at_most ? 0 : -slope);
  }

  void review_single() {
    const Wide loss = block_.limits[0];
    const Wide slope = residual_[0] + Q_(0, 0) * (fresh_[0] - old_[0]);
    ratio = abs(fresh_[0]) <= loss ? stray_slope(slope, fresh_[0] == -loss, fresh_[0] == loss) / error_[0] : infinity;
    slack = error_[0] * std::min(error_[0] / Q_(0, 0), 4 * loss);
  }

  void review_pair() {
    const Values slopes = residual_ + Q_.lazyProduct(fresh_ - old_);
    const Wide sum = old_.sum();
    const Wide curvature = Q_(0, 0) + Q_(1, 1) - Q_(0, 1) - Q_(1, 0);
    const bool may_be_flat = curvature - rounding_.gamma(4) * Q_.cwiseAbs().sum() < model_guard;
    ratio = stray_slope(slopes[0] - slopes[1], fresh_[0] == 0, fresh_[1] == 0) / error_.sum();
    if (may_be_flat && fresh_[0] == fresh_[1]) ratio = 0;
    ratio = fresh_.minCoeff() < 0
                ? infinity
                : std::max(ratio, abs(fresh_.sum() - sum) / (rounding_.gamma(3) * sum + 2 * rounding_.underflow));
    const Wide whole_range = 2 * sum * error_.sum();
    slack = may_be_flat ? whole_range + abs(curvature) * sum * sum
                        : std::min(error_.sum() * error_.sum() / curvature, whole_range);
    review_undoing(may_be_flat);
  }

  // A perturbation e of the linear term moves the minimiser by at most 2‖e‖ in the norm of P⁻¹, measured in that of P.
  // The Cholesky solves count as one more such term.
  [[nodiscard]] Wide ellipse_bound(const Matrix<Wide>& P, const Values& w) const {
    const auto factored = factor(P);
    if (!factored) return infinity;
    const Values length = P.diagonal().cwiseSqrt();
    const Values perturbation = block_.limits.cwiseProduct(error_) +
                                rounding_.gamma(3 * block_.size + 12) * length.dot(w.cwiseAbs()) * length +
                                noslip_guard * w.cwiseAbs();
    return 2 * perturbation.dot(inverse(*factored).diagonal().cwiseSqrt());
  }

  void review_ellipse(Wide normal) {
    const Values& mu = block_.limits;
    const Values l = residual_ - Q_.lazyProduct(old_);
    const EllipseSolution<Wide> solution = solve_ellipse(Q_, l, mu, normal, relative_);
    const Matrix<Wide> bare = scaled_block<Wide>(Q_, mu, 0);
    const auto singular_when_scaled = [&](Wide sign) {
      Matrix<Wide> P = bare;
      P.diagonal() *= 1 + sign * block_.size * rounding_.gamma(block_.size + 6);
      return counts_as_singular(factor(P));
    };
    const auto is_inside = [&](const Values& x, Wide margin) {
      return x.cwiseQuotient(mu).squaredNorm() <= (normal * normal + noslip_guard) * margin;
    };
    if (normal < model_guard || singular_when_scaled(1)) {
      ratio = fresh_.isZero(0) ? 0 : infinity;
    } else if (singular_when_scaled(-1) ||
               (!is_inside(solution.x, thresholds::noslip::unfinished_cone) && is_inside(fresh_, 1))) {
      // Rounding decides whether the block is singular; or it is so nearly that the guard on the multiplier's step ends
      // the iteration outside the cone. Either way only the cone itself can be demanded, within that guard's reach.
      ratio = is_inside(fresh_, thresholds::noslip::widest_cone) || fresh_ == old_ ? 0 : infinity;
      slack = infinity;
      return;
    } else {
      const Matrix<Wide> P = scaled_block(Q_, mu, solution.multiplier);
      const auto norm = [](const Matrix<Wide>& B, const Values& x) { return sqrt(abs(x.dot(B.lazyProduct(x)))); };
      const Values w = solution.x.cwiseQuotient(mu);
      // The iteration stops anywhere within its guard of the rim. Under a relative tolerance t it has then solved for a
      // radius that is longer by t/2, which moves w by at most t/2 of its norm, and scaling it back does so again.
      const Wide tolerance = rounding_.unit > noslip_tolerance_64 ? noslip_tolerance_32 : noslip_tolerance_64;
      const Wide of_stop = relative_ ? tolerance * norm(P, w)
                                     : std::min(sqrt(Wide{noslip_guard}), noslip_guard / normal) * sqrt(P.trace());
      Wide bound = ellipse_bound(P, w) + of_stop;
      if (solution.exhausted) {
        // An iteration that is cut short keeps the relative error of its first step.
        const Values first = solve<Wide>(factor(bare).value(), mu.cwiseProduct(l));
        bound += 2 * norm(P, w) * ellipse_bound(bare, first) / norm(bare, first);
      }
      ratio = norm(P, fresh_.cwiseQuotient(mu) - w) / bound;
      slack = bound * bound;
    }
    review_undoing(false);
  }

  // The new forces are rounded, which can raise the cost by u·|f|·|r| however right they are. A kernel then undoes
  // them.
  void review_undoing(bool is_noise) {
    const Estimate exact = change(exact_);
    const Wide of_rounding =
        rounding_.gamma(16) * (old_.cwiseAbs() + exact_.cwiseAbs()).dot(residual_.cwiseAbs() + error_);
    const bool may_undo = is_noise || exact.value + 2 * exact.error + of_rounding + slack > noslip_guard;
    if (may_undo && exact.value < noslip_guard + exact.error + of_rounding) slack += 2 * abs(exact.value);
    if (fresh_ == old_) {
      if (may_undo) ratio = 0;
    } else if (const Estimate own = change(fresh_); own.value > noslip_guard) {
      ratio = std::max(ratio, (own.value - noslip_guard) / own.error);
    }
  }

  const FrictionBlock<Wide>& block_;
  Rounding rounding_;
  bool relative_;
  Matrix<Wide> Q_;
  Values residual_, old_, fresh_, exact_, error_;
};

}  // namespace

SweepReview review_sweep(const NoslipProblem<Wide>& problem, const Values& before, const Values& after,
                         const Rounding& rounding) {
  SweepReview review;
  const Wide summing = rounding.gamma(std::ssize(problem.blocks) + 1);
  Values f = before;
  for (const FrictionBlock<Wide>& block : problem.blocks) {
    const Values fresh = after.segment(block.first, block.size);
    const BlockReview own(problem, block, f, fresh, rounding);
    review.ratios.push_back(own.ratio);
    review.slacks.push_back(own.slack);
    const Estimate change = own.change(fresh);
    Estimate& improvement = review.improvement[problem.island[block.first]];
    improvement.value -= change.value;
    improvement.error += change.error + summing * abs(change.value);
    f.segment(block.first, block.size) = fresh;
  }
  return review;
}

}  // namespace truestep::reference
