// The `mass-solve` stage.
#include "harness/core/poison.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/cholesky_bound.hpp"
#include "reference/mass_bound.hpp"

namespace truestep {
namespace {

using reference::Exact;
using reference::Tree;

bool is_dense(const Arrays& sample, Index tree) {
  return sample.contains("tree_dense") && sample.at("tree_dense").get(tree) != 0;
}

struct Product {
  WideVector value, bound;
};

// M x, with M as the factor of each tree has it, and how far that may be from y.
Product multiply(const Arrays& sample, const WideVector& x, const reference::Rounding& rounding) {
  const auto factor = mass_factor_of<Wide>(sample);
  Product product{factor.times_M(x), reference::mass_residual_bound(factor, x, rounding)};
  for (Index number = 0; number < std::ssize(factor.forest.trees); ++number) {
    const Tree& tree = factor.forest.trees[number];
    if (tree.block < 0 || !is_dense(sample, number)) continue;
    const WideMatrix L = block_factor(tree, sample.at("qU"));
    const WideVector own = x.segment(tree.first, tree.size);
    product.value.segment(tree.first, tree.size) = reference::gram(L).lazyProduct(own);
    product.bound.segment(tree.first, tree.size) =
        reference::residual_bound(WideMatrix::Zero(tree.size, tree.size), reference::gram(L.cwiseAbs()), own, rounding);
  }
  return product;
}

class MassSolve final : public Stage {
 public:
  MassSolve() : Stage("mass-solve", "the solution of M x = y, from the factor of M") {}

  void check_values(const Arrays& sample) const override {
    check_factor(sample);
    require_finite("y", sample.at("y"), sample.at("y").size());
    if (sample.contains("qU")) require_finite("qU", sample.at("qU"), sample.at("qU").size());
  }

  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (in.contains("qLD") || !golden.stages.contains("mass-factor")) return;
    const Arrays& mass = golden.stages.at("mass-factor").in;
    in.merge(pick(mass, factor_names));
    in.merge(for_each_sample(mass, [](const Arrays& sample) {
      return rounded_factors(forest_of(sample), to_vector<Exact>(sample.at("M")));
    }));
  }

  // A variant that reads qU has every tree dense that can be.
  [[nodiscard]] Arrays single_call(const Arrays& in, const Abilities& abilities) const override {
    return with_dense_trees(in, abilities, 1);
  }

  [[nodiscard]] Script script(const StageData& data, const Abilities& abilities) const override {
    std::vector calls{single_call(data.in, abilities)};
    if (calls.front().contains("tree_dense")) calls.insert(calls.begin(), with_dense_trees(data.in, abilities, 2));
    return fixed_script(calls);
  }

  // Of each tree, the form that it is not in.
  void poison_padding(Arrays& call) const override {
    if (!call.contains("tree_dense")) return;
    const reference::Forest forest = forest_of(sample_of(call, 0));
    for (const char* name : {"qLD", "qLDiagInv", "qU"}) call[name] = call[name].clone();
    for (int world = 0; world < sample_count(call); ++world) {
      const Arrays sample = sample_of(call, world);
      const auto spoil = [&](const char* name, Index first, Index count) {
        poison(sample.at(name).bytes().subspan(sizeof(float) * first, sizeof(float) * count), Poison::padding);
      };
      for (Index number = 0; number < std::ssize(forest.trees); ++number) {
        const auto [first, size, diagonal, block] = forest.trees[number];
        const bool dense = is_dense(sample, number);
        if (dense) spoil("qLD", forest.row_start[first], forest.row_start[first + size] - forest.row_start[first]);
        if (dense && !diagonal) spoil("qLDiagInv", first, size);
        for (Index row = 0; row < size && block >= 0; ++row) spoil("qU", block + row * size, dense ? row : size);
      }
    }
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return {{"x", to_array(mass_factor_of<Exact>(sample).solve(to_vector<Exact>(sample.at("y"))), Type::float64)}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial.inputs.size(); ++call) {
      const Array& x = trial.outputs[call].at("x");
      const auto [product, bound] = multiply(trial.inputs[call], to_vector(x), rounding_of(trial.precision));
      Finding& finding = findings.emplace_back(
          find_non_finite("bound-x", "x", x)
              .value_or(compare("bound-x", "(Mx)[{}]", product, to_vector(trial.inputs[call].at("y")), bound)));
      finding.call = static_cast<int>(call);
      if (Index i = 0; finding.verdict == Verdict::fail && finding.ratio) {
        (to_vector(x) - to_vector(trial.truth.at("x"))).cwiseAbs().maxCoeff(&i);
        finding.reason +=
            fmt::format("\nfurthest x[{}]: got {:.10g}, truth {:.10g}", i, x.get(i), trial.truth.at("x").get(i));
      }
    }
    return findings;
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& /*name*/, const Array& before,
                                               const Array& after) const override {
    const auto [old, bound] = multiply(sample, to_vector(before), rounding_of(Type::float32));
    return compare("", "", multiply(sample, to_vector(after), rounding_of(Type::float32)).value, old, bound).ratio;
  }

 private:
  // One of every `period` trees, starting at another in each world.
  static Arrays with_dense_trees(Arrays call, const Abilities& abilities, int period) {
    call.erase("tree_dense");
    if (abilities.operand("qU") == nullptr) call.erase("qU");
    if (!call.contains("qU")) return call;
    const std::vector<Tree> trees = forest_of(sample_of(call, 0)).trees;
    Array& dense = call["tree_dense"] = Array(Type::int32, {sample_count(call), std::ssize(trees)});
    for (std::size_t i = 0; i < dense.size(); ++i) {
      const std::size_t tree = i % trees.size();
      dense.set(i, trees[tree].size <= dense_tree_limit && (i / trees.size() + tree) % period == 0 ? 1 : 0);
    }
    return call;
  }
};

}  // namespace

const Stage& mass_solve_stage() {
  static const MassSolve stage;
  return stage;
}

}  // namespace truestep
