#include "harness/stages/noslip/judge.hpp"

#include "harness/stages/common/trees.hpp"
#include "reference/islands.hpp"
#include "reference/noslip_bound.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using Problem = reference::NoslipProblem<Wide>;
using reference::Rounding;

Finding failure(const char* check, const std::string& reason) {
  return {.check = check, .verdict = Verdict::fail, .reason = reason};
}

// The reference's forces after each row's own number of sweeps, and how far rounding typically takes a kernel from
// them.
struct Forward {
  WideVector force;
  Wide floor = 0;
  // For each sweep, the gain of each island that takes part in it, and what rounding typically does to that.
  std::vector<std::map<Index, reference::Estimate>> gains;

  Forward(const Problem& problem, std::span<const std::int32_t> sweeps, const Rounding& rounding)
      : force(problem.primal) {
    Wide squares = 0;
    for (int count = 0; count < problem.most_sweeps; ++count) {
      std::map<Index, Wide> islands;
      for (Index row = 0; row < force.size(); ++row) {
        if (count < sweeps[row]) islands[problem.island[row]] = 0;
      }
      if (islands.empty()) break;
      const WideVector before = force;
      reference::sweep(problem, force, islands);
      reference::SweepReview review = reference::review_sweep(problem, before, force, rounding);
      for (const Wide slack : review.slacks) squares += slack;
      // A gain is about half the square of the sweep's step in the norm of A, and each end of that step may be off.
      const Wide stray = 2 * thresholds::noslip::floors * sqrt(squares);
      for (auto& [island, gain] : review.improvement) gain.error += stray * (sqrt(2 * abs(gain.value)) + stray / 2);
      gains.push_back(std::move(review.improvement));
    }
    floor = sqrt(squares) + rounding.underflow;
  }

  // The norm of A is that of Jᵀf in M⁻¹, which is all that the forces decide. A is rounded, so it vanishes on the rest
  // only to within u.
  [[nodiscard]] double ratio(const Problem& problem, const WideVector& a, const WideVector& b,
                             const Rounding& rounding) const {
    const WideVector d = a - b;
    const Wide noise = rounding.unit * d.cwiseAbs().dot(problem.A.cwiseAbs().lazyProduct(d.cwiseAbs()));
    return static_cast<double>(sqrt(std::max(Wide{0}, d.dot(problem.A.lazyProduct(d)) - noise)) /
                               (thresholds::noslip::floors * floor));
  }
};

class NoslipJudge {
 public:
  NoslipJudge(const Trial& trial, bool by_islands)
      : trial_(trial),
        shipped_(trial.outputs.front()),
        rounding_(rounding_of(trial.precision)),
        problem_(noslip_problem<Wide>(trial.inputs.front(), by_islands)),
        rows_(problem_.b.size()),
        sweeps_(shipped_.at("efc_sweeps").values<std::int32_t>().first(rows_)),
        states_{problem_.primal} {}

  std::vector<Finding> run() {
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial_.outputs.size(); ++call) {
      const WideVector force = to_vector(trial_.outputs[call].at("efc_force"), rows_);
      findings.emplace_back(judge_held(force)).call = static_cast<int>(call);
      if (findings.back().verdict == Verdict::fail) return findings;
      if (call == 0) continue;
      reviews_.push_back(reference::review_sweep(problem_, states_.back(), force, rounding_));
      states_.push_back(force);
      findings.emplace_back(judge_sweep(reviews_.back())).call = static_cast<int>(call);
    }
    if (auto wrong = find_wrong_count()) {
      findings.push_back(*wrong);
      return findings;
    }
    const Forward forward(problem_, sweeps_, rounding_);
    findings.push_back(judge_stop(forward));
    if (findings.back().verdict == Verdict::fail) return findings;
    // Where every sweep was judged on its own, the result needs no bound besides.
    const bool followed = std::ranges::all_of(sweeps_, [&](int count) { return count < std::ssize(states_); });
    if (isfinite(forward.floor) || !followed) findings.push_back(judge_result(forward));
    return findings;
  }

 private:
  // Only friction forces may change.
  [[nodiscard]] Finding judge_held(const WideVector& force) const {
    WideVector expected = problem_.primal;
    for (const auto& block : problem_.blocks)
      expected.segment(block.first, block.size) = force.segment(block.first, block.size);
    for (Index row = 0; row < rows_; ++row) {
      if (force[row] == expected[row] && isfinite(force[row])) continue;
      return failure("held-forces",
                     fmt::format("efc_force[{}] was {:.10g}, and is {:.10g}", row, problem_.primal[row], force[row]));
    }
    return {.check = "held-forces"};
  }

  [[nodiscard]] Finding judge_sweep(const reference::SweepReview& review) const {
    const WideVector ratios = Eigen::Map<const WideVector>(review.ratios.data(), std::ssize(review.ratios));
    Finding finding =
        compare("bound-sweep", "", ratios, WideVector::Zero(ratios.size()), WideVector::Ones(ratios.size()));
    if (finding.verdict == Verdict::pass) return finding;
    const auto& block = problem_.blocks[std::ranges::find_if(review.ratios, [](Wide ratio) { return !(ratio <= 1); }) -
                                        review.ratios.begin()];
    finding.reason = fmt::format(
        "in sweep {}, the {} rows from {} on are not at their minimum ({:.3g} times over at worst)\nefc_force[{}] went "
        "from {:.10g} to {:.10g}",
        reviews_.size(), block.size, block.first, *finding.ratio, block.first, states_[states_.size() - 2][block.first],
        states_.back()[block.first]);
    return finding;
  }

  [[nodiscard]] std::optional<Finding> find_wrong_count() const {
    for (Index row = 0; row < rows_; ++row) {
      const int count = sweeps_[row];
      const int of_island = sweeps_[problem_.island[row]];
      if (count < std::min(1, problem_.most_sweeps) || count > problem_.most_sweeps || count != of_island) {
        return failure("stop", fmt::format("efc_sweeps[{}] is {}, under a cap of {}, and its island's first row has {}",
                                           row, count, problem_.most_sweeps, of_island));
      }
      if (count < std::ssize(states_) && shipped_.at("efc_force").get(row) != states_[count][row])
        return failure("stop", fmt::format("efc_force[{}] is not what {} sweeps give with no early stop", row, count));
    }
    return std::nullopt;
  }

  // By the kernel's own gains as far as its sweeps have been seen one by one, and by the reference's after that.
  [[nodiscard]] Finding judge_stop(const Forward& forward) const {
    for (const auto& [island, credit] : problem_.credits()) {
      const int count = sweeps_[island];
      const Wide threshold = problem_.least_improvement.at(island);
      for (int sweep = 1; sweep <= count && sweep < problem_.most_sweeps; ++sweep) {
        const auto& gains = sweep < std::ssize(states_) ? reviews_[sweep - 1].improvement : forward.gains[sweep - 1];
        auto [value, error] = gains.contains(island) ? gains.at(island) : reference::Estimate{};
        if (sweep == 1) value += credit;
        error += rounding_.gamma(rows_ + 8) * (abs(value) + (sweep == 1 ? credit : 0)) + rounding_.underflow;
        if (sweep == count ? value - error < threshold : value + error >= threshold) continue;
        return failure(
            "stop",
            fmt::format("the island of row {} {} after sweep {}, which gained {:.4g}, against a threshold of {:.4g}",
                        island, sweep == count ? "stopped" : "went on", sweep, value, threshold));
      }
    }
    return {.check = "stop"};
  }

  [[nodiscard]] Finding judge_result(const Forward& forward) const {
    if (!isfinite(forward.floor)) {
      return {.check = "bound-force",
              .verdict = Verdict::beyond_float32,
              .reason = "rounding decides whether a cone's block is singular",
              .rule = "singular-block"};
    }
    const bool as_stored =
        std::ranges::equal(sweeps_, trial_.truth.at("efc_sweeps").values<std::int32_t>().first(rows_));
    const WideVector truth = as_stored ? to_vector(trial_.truth.at("efc_force"), rows_) : forward.force;
    const WideVector force = to_vector(shipped_.at("efc_force"), rows_);
    const double ratio = forward.ratio(problem_, force, truth, rounding_);
    Finding finding{.check = "bound-force", .ratio = ratio, .typical_ratio = ratio};
    if (Index row = 0; !(ratio <= 1)) {
      (force - truth).cwiseAbs().cwiseProduct(problem_.A.diagonal().cwiseAbs().cwiseSqrt()).maxCoeff(&row);
      finding.verdict = Verdict::fail;
      finding.reason = fmt::format(
          "J'f is {:.3g} times its bound from the truth\nfurthest efc_force[{}]: got {:.10g}, truth {:.10g}", ratio,
          row, force[row], truth[row]);
    }
    return finding;
  }

  const Trial& trial_;
  const Arrays& shipped_;
  const Rounding rounding_;
  const Problem problem_;
  const Index rows_;
  const std::span<const std::int32_t> sweeps_;
  std::vector<WideVector> states_;  // after 0, 1, 2, ... sweeps
  std::vector<reference::SweepReview> reviews_;
};

}  // namespace

// An island is named by its first row.
std::vector<Index> islands_of(const Arrays& sample, bool islands) {
  const Index rows = integer(sample, "nefc");
  std::vector<Index> labels(rows);
  if (!islands) return labels;
  const std::vector<reference::Tree> trees = forest_of(sample).trees;
  const WideMatrix J = jacobian_of<Wide>(sample);
  const auto type = sample.at("efc_type").values<std::int32_t>();
  const auto id = sample.at("efc_id").values<std::int32_t>();
  const Index immovable = rows + std::ssize(trees);
  reference::Islands sets(immovable + 1);
  for (Index row = 0; row < rows; ++row) {
    for (Index tree = 0; tree < std::ssize(trees); ++tree) {
      if (!J.row(row).segment(trees[tree].first, trees[tree].size).isZero(0)) sets.join(row, rows + tree);
    }
    if (J.row(row).isZero(0)) sets.join(row, immovable);
    if (row > 0 && type[row] >= row_type::pyramidal && type[row - 1] == type[row] && id[row - 1] == id[row])
      sets.join(row, row - 1);
  }
  for (Index row = 0; row < rows; ++row) labels[row] = sets.of(row);
  return labels;
}

std::map<Index, double> scales_of_stop(const Arrays& sample, const std::vector<Index>& island_of_row, bool islands) {
  const int dofs = sample.at("efc_J").extent(1);
  const bool by_own_trace = islands && (rules_of(sample) & rule::trace_scale) != 0;
  std::map<Index, double> scales;
  for (const Index island : island_of_row) scales[island] = by_own_trace ? 0 : sample.at("meaninertia").get(0) * dofs;
  if (!by_own_trace) return scales;
  const std::vector<reference::Tree> trees = forest_of(sample).trees;
  const WideMatrix J = jacobian_of<Wide>(sample);
  for (std::size_t tree = 0; tree < trees.size(); ++tree) {
    Index row = 0;
    while (row < J.rows() && J.row(row).segment(trees[tree].first, trees[tree].size).isZero(0)) ++row;
    if (row < J.rows()) scales[island_of_row[row]] += sample.at("tree_inertia").get(tree);
  }
  return scales;
}

std::vector<Finding> judge_noslip(const Trial& trial) {
  const Arrays& out = trial.outputs.front();
  const bool islands = integer(trial.inputs.front(), "islands") != 0;
  if (!islands || out.contains("whole_world"))
    return NoslipJudge(trial, islands && integer(out, "whole_world") == 0).run();
  // A kernel that does not say may stop the world as a whole, which never takes fewer sweeps.
  std::vector<Finding> by_islands = NoslipJudge(trial, true).run();
  if (first_failure(by_islands) == nullptr) return by_islands;
  const std::vector<Finding> as_a_whole = NoslipJudge(trial, false).run();
  return first_failure(as_a_whole) != nullptr ? by_islands : as_a_whole;
}

std::optional<double> noslip_distance(const Arrays& sample, const Array& before, const Array& after) {
  const Problem problem = noslip_problem<Wide>(sample, integer(sample, "islands") != 0);
  const Rounding rounding = rounding_of(Type::float32);
  const Index rows = problem.b.size();
  return Forward(problem, reference::noslip(problem).sweeps, rounding)
      .ratio(problem, to_vector(after, rows), to_vector(before, rows), rounding);
}

}  // namespace truestep
