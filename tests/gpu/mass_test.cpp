// What the kernels of M promise beyond the checks of `verify`.
#include "harness/core/hash.hpp"
#include "harness/stages/common/trees.hpp"
#include "tests/support/kernels.hpp"

namespace truestep::testing {

TEST_SUITE_BEGIN("device/mass");

TEST_CASE("the atomic variants give other bits from run to run, and stay inside the bound") {
  for (const auto& [variant, name] :
       {std::pair("mass-factor/level-atomic", "bushes_n364"), std::pair("mass-solve/level-atomic", "bushes_n1024")}) {
    const std::string stage = stage_of(variant);
    INFO(stage);
    const StageData data = from_library(stage, name);
    const Arrays call = call_for(variant, data.in);
    std::set<std::string> results;
    // A GPU ignores the schedule, and may need some tries.
    for (std::uint64_t schedule = 0; schedule < 200 && results.size() < 4; ++schedule) {
      const Arrays out = run(variant, {call}, {}, {.schedule = schedule}).back();
      if (results.insert(hash_arrays(out)).second) CHECK(failures_of(stage, call, out, data.truth).empty());
    }
    CHECK(results.size() == 4);
  }
}

TEST_CASE("the block's width changes the gathered factor only by way of the narrow path") {
  const Arrays call = from_library("mass-factor", "chains_n130").in;
  const auto factor = [&](const std::string& tunables) { return run("mass-factor/fused-gather:" + tunables, {call}); };
  for (const std::string width : {"32", "160", "256"}) CHECK(factor("narrow=0:width=" + width) == factor("narrow=0"));
  CHECK(factor("width=32") != factor("width=256"));
}

TEST_CASE("mass-factor/mixed divides the trees at any limit, and mass-solve/dense-blocks takes what it writes") {
  const StageData factoring = from_library("mass-factor", "forests_n290");
  const StageData solving = from_library("mass-solve", "forests_n290");
  const std::vector<int> definite{0, 2, 4};
  const Arrays mass = gather(factoring.in, definite);
  const std::vector<reference::Tree> trees = forest_of(sample_of(mass, 0)).trees;
  for (const int limit : {0, 6, 40, 64}) {
    INFO(limit);
    const Arrays factor = run(fmt::format("mass-factor/mixed:dense-limit={}", limit), {mass}).back();
    CHECK(failures_of("mass-factor", mass, factor, gather(factoring.truth, definite)).empty());
    for (std::size_t tree = 0; tree < trees.size(); ++tree)
      CHECK((factor.at("tree_dense").get(tree) != 0) == (trees[tree].size <= limit));

    Arrays call = gather(solving.in, definite);
    for (const char* name : {"qLD", "qLDiagInv", "qU", "tree_dense"}) call[name] = factor.at(name);
    const Array x = run("mass-solve/dense-blocks", {call}).back().at("x");
    // The first sample is well conditioned.
    const WideVector truth = to_vector(solving.truth.at("x")[0]);
    CHECK((to_vector(x[0]) - truth).norm() < 1e-5 * truth.norm());
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
