// The `mass-factor` stage.
#include "harness/core/poison.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/cholesky_bound.hpp"
#include "reference/mass_bound.hpp"

namespace truestep {
namespace {

using reference::Definiteness;
using reference::Forest;
using reference::Tree;

Finding outcome(const char* check, Verdict verdict, const std::string& reason = "") {
  return {.check = check, .verdict = verdict, .reason = reason};
}

// One tree in one call.
class TreeJudge {
 public:
  TreeJudge(const Forest& forest, Index number, const WideVector& M, const Arrays& out, Type precision)
      : forest_(forest),
        number_(number),
        tree_(forest.trees[number]),
        M_(M),
        out_(out),
        rounding_(rounding_of(precision)),
        start_(forest.row_start[tree_.first]),
        entries_(forest.row_start[tree_.first + tree_.size] - start_) {}

  // Only the inputs decide whether a breakdown is allowed or required.
  void judge_awake(bool definite, std::vector<Finding>& findings) const {
    const double flag = out_.contains("breakdown") ? out_.at("breakdown").get(number_) : 0;
    if (flag != 0 && flag != 1) return findings.push_back(failure("breakdown", "has a flag that is neither 0 nor 1"));
    Finding breakdown = outcome("breakdown", Verdict::pass);
    if (flag != 0 || !definite) {
      const Definiteness kind = reference::definiteness(reference::to_dense(forest_, tree_, M_), rounding_);
      if (kind == Definiteness::marginal)
        breakdown =
            outcome("breakdown", Verdict::beyond_float32, "M is singular to within the rounding of its factorisation");
      if (kind == Definiteness::definite && flag != 0)
        breakdown = failure("breakdown", "is too well conditioned for rounding to set breakdown");
      if (kind == Definiteness::indefinite && flag == 0)
        breakdown = failure("breakdown", "is indefinite, but breakdown is not set");
    }
    findings.push_back(breakdown);
    if (flag != 0) return;
    const bool dense = out_.contains("tree_dense") && out_.at("tree_dense").get(number_) != 0;
    findings.push_back(dense ? judge_dense() : judge_sparse());
  }

  [[nodiscard]] Finding judge_asleep(const Arrays& earlier) const {
    const std::map<std::string, std::pair<Index, Index>> places{
        {"qLD", {start_, entries_}},
        {"qLDiagInv", {tree_.first, tree_.size}},
        {"qU", {tree_.block, tree_.block < 0 ? 0 : tree_.size * tree_.size}}};
    for (const auto& [name, place] : places) {
      if (!out_.contains(name)) continue;
      for (Index i = place.first; i < place.first + place.second; ++i) {
        if (out_.at(name)[i] != earlier.at(name)[i])
          return failure("sleep", fmt::format("is asleep, but {}[{}] has changed", name, i));
      }
    }
    return outcome("sleep", Verdict::pass);
  }

 private:
  [[nodiscard]] Finding failure(const char* check, const std::string& what) const {
    return outcome(check, Verdict::fail, fmt::format("tree {} {}", number_, what));
  }

  [[nodiscard]] Finding judge_reciprocals(const WideVector& pivots, bool needed) const {
    if (!out_.contains("qLDiagInv"))
      return needed ? failure("bound-M", "is diagonal, and there is no qLDiagInv") : outcome("bound-M", Verdict::pass);
    const WideVector inverse = to_vector(out_.at("qLDiagInv")).segment(tree_.first, tree_.size);
    const WideVector truth = pivots.cwiseInverse();
    return compare_entries(
        "bound-M", [&](Index i) { return fmt::format("qLDiagInv[{}]", tree_.first + i); }, inverse, truth,
        (rounding_.gamma(2) * truth.cwiseAbs()).array() + rounding_.underflow);
  }

  [[nodiscard]] Finding judge_sparse() const {
    if (!out_.contains("qLD")) return failure("bound-M", "is not marked dense, and there is no qLD");
    const WideVector F = to_vector(out_.at("qLD"));
    const auto [rebuilt, bound] = reference::rebuild_tree(forest_, tree_, F, M_, rounding_);
    const auto entry = [&](Index k) {
      const Index row = std::upper_bound(forest_.row_start.begin(), forest_.row_start.end(), start_ + k) -
                        forest_.row_start.begin() - 1;
      Index column = row;
      while (forest_.slot(row, column) > start_ + k) column = forest_.parent[column];
      return fmt::format("(L'DL)[{},{}]", row, column);
    };
    Finding finding = compare_entries("bound-M", entry, rebuilt, M_.segment(start_, entries_), bound);
    WideVector pivots(tree_.size);
    for (Index i = 0; i < tree_.size; ++i) pivots[i] = F[forest_.slot(tree_.first + i, tree_.first + i)];
    const Finding of_reciprocals = judge_reciprocals(pivots, false);
    return finding.verdict == Verdict::pass && of_reciprocals.verdict == Verdict::fail ? of_reciprocals : finding;
  }

  [[nodiscard]] Finding judge_dense() const {
    for (Index slot = start_; slot < start_ + entries_ && out_.contains("qLD"); ++slot) {
      if (!holds_poison(out_.at("qLD"), slot, Poison::output))
        return failure("bound-M", fmt::format("is dense, but qLD[{}] was written", slot));
    }
    if (tree_.diagonal) return judge_reciprocals(M_.segment(start_, entries_), true);
    if (tree_.block < 0 || !out_.contains("qU")) return failure("bound-M", "is marked dense, but has no block in qU");
    const WideMatrix M = reference::to_dense(forest_, tree_, M_);
    const WideMatrix L = block_factor(tree_, out_.at("qU"));
    if (L.diagonal().minCoeff() <= 0) return failure("bound-M", "has a block whose diagonal is not positive");
    const WideMatrix size = reference::largest_gram(M, rounding_).cwiseMin(reference::gram(L.cwiseAbs()));
    return compare("bound-M", fmt::format("(U'U)[{{}},{{}}] of tree {}", number_), reference::gram(L), M,
                   reference::factor_bound(size, rounding_));
  }

  const Forest& forest_;
  Index number_;
  const Tree& tree_;
  const WideVector& M_;
  const Arrays& out_;
  reference::Rounding rounding_;
  Index start_, entries_;
};

class MassFactor final : public Stage {
 public:
  MassFactor() : Stage("mass-factor", "M = L'DL, or U'U on dense blocks, tree by tree", "breakdown=mass_breakdown") {}

  void check_values(const Arrays& sample) const override { require_finite("M", sample.at("M"), sample.at("M").size()); }

  [[nodiscard]] Arrays single_call(const Arrays& in, const Abilities& /*abilities*/) const override {
    Arrays call = in;
    call.erase("tree_awake");
    return call;
  }

  // All trees start awake. Half then sleep while M changes, and wake as the others fall asleep. M changes by a power of
  // 4, which leaves the conditioning and every rounding as they are.
  [[nodiscard]] Script script(const StageData& data, const Abilities& abilities) const override {
    if (abilities.operand("tree_awake") == nullptr) return fixed_script({single_call(data.in, abilities)});
    Array heavier = data.in.at("M").clone();
    for (float& value : heavier.values<float>()) value *= 4;
    const Shape shape{sample_count(data.in), extents_of(*this, data.in).at("trees")};
    std::vector<Arrays> calls(4, data.in);
    for (int call = 0; call < 4; ++call) {
      if (call % 2 == 0) calls[call]["M"] = heavier;
      Array& awake = calls[call]["tree_awake"] = filled(Type::int32, shape, 1);
      for (std::int64_t i = 0; i < shape[0] * shape[1] && (call == 1 || call == 2); ++i)
        awake.set(i, (i / shape[1] + i % shape[1] + call) % 2);
    }
    return fixed_script(calls);
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const Forest forest = forest_of(sample);
    auto F = to_vector<reference::Exact>(sample.at("M"));
    Array flags(Type::int32, {std::ssize(forest.trees)});
    for (std::size_t tree = 0; tree < flags.size(); ++tree)
      flags.set(tree, reference::factor_tree(forest, forest.trees[tree], F) ? 0 : 1);
    return {{"breakdown", flags}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    const Forest forest = forest_of(trial.inputs.front());
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial.inputs.size(); ++call) {
      const Arrays& in = trial.inputs[call];
      const WideVector M = to_vector(in.at("M"));
      std::vector<Finding> of_trees;
      for (Index tree = 0; tree < std::ssize(forest.trees); ++tree) {
        const TreeJudge judge(forest, tree, M, trial.outputs[call], trial.precision);
        if (call > 0 && in.contains("tree_awake") && in.at("tree_awake").get(tree) == 0) {
          of_trees.push_back(judge.judge_asleep(trial.outputs[call - 1]));
        } else {
          judge.judge_awake(trial.truth.at("breakdown").get(tree) == 0, of_trees);
        }
      }
      for (const Finding& worst : worst_of_each_check(of_trees))
        findings.emplace_back(worst).call = static_cast<int>(call);
    }
    return findings;
  }

  [[nodiscard]] std::map<std::string, std::string> unjudged_outputs(const Arrays& /*in*/,
                                                                    const Arrays& out) const override {
    if (!out.contains("qU") || out.contains("tree_dense")) return {};
    return {{"qU", "there is no output tree_dense to say which of its blocks hold a factor"}};
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    if (name != "qLD") return std::nullopt;
    const Forest forest = forest_of(sample);
    const auto rebuild = [&](const Tree& tree, const Array& F) {
      return reference::rebuild_tree(forest, tree, to_vector(F), to_vector(sample.at("M")), rounding_of(Type::float32));
    };
    std::optional<double> worst;
    for (const Tree& tree : forest.trees) {
      const auto [old, bound] = rebuild(tree, before);
      worst = std::max(worst, compare("", "", rebuild(tree, after).M, old, bound).ratio);
    }
    return worst;
  }

  [[nodiscard]] Arrays ideal_outputs(const Arrays& sample) const override {
    Arrays out = truth(sample);
    out.merge(pick(rounded_factors(forest_of(sample), to_vector<reference::Exact>(sample.at("M"))), factor_names));
    return out;
  }
};

}  // namespace

const Stage& mass_factor_stage() {
  static const MassFactor stage;
  return stage;
}

}  // namespace truestep
