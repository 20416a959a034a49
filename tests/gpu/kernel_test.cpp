// What the variants promise beyond the checks of `verify`, through the module ABI.
#include <bit>

#include "harness/stages/stage_data.hpp"
#include "harness/verify/examination.hpp"
#include "tests/support/kernels.hpp"

namespace truestep::testing {
namespace {

// One letter for each call: R for a rebuild, and a dot otherwise.
std::string rebuilds(const std::string& variant, const std::string& sample) {
  const std::string stage = stage_of(variant);
  std::string pattern;
  for (const Arrays& outputs : run(variant, calls_of(*find_stage(stage), generated(stage, "rows", 20, {sample}).in))) {
    pattern += outputs.at("rebuilt").get(0) != 0 ? 'R' : '.';
  }
  return pattern;
}

Array corner(const Array& matrices, int n) {
  Array result(matrices.type(), {1, n, n});
  for (int i = 0; i < n * n; ++i) {
    const bool inside = i / n < matrices.extent(1) && i % n < matrices.extent(1);
    const double identity = i / n == i % n ? 1 : 0;
    result.set(i, inside ? matrices[0][i / n].get(i % n) : identity);
  }
  return result;
}

}  // namespace

TEST_SUITE_BEGIN("device/kernels");

// The generated path flips 1, 3, 0, all, 3 and 1 rows.
TEST_CASE("the stateful variants reuse their work where they may, and only there") {
  CHECK(rebuilds("hessian/patch-adaptive", "rows=20") == "R...R..");
  CHECK(rebuilds("hessian/patch-adaptive:rebuild-percent=100", "rows=20") == "R......");
  CHECK(rebuilds("hessian/patch-adaptive:rebuild-percent=0", "rows=20") == "RRR.RRR");
  CHECK(rebuilds("cholesky/rank-one", "rows=20") == "R......");
  CHECK(rebuilds("cholesky/rank-one", "rows=70") == "R...R..");
  CHECK(rebuilds("cholesky/skip-unchanged", "rows=20") == "RRR.RRR");
  for (const char* variant : {"hessian/patch-adaptive", "cholesky/rank-one"}) {
    // The stiff row leaves in calls 2 and 5, and there are cones in calls 0, 1, 5 and 6.
    CHECK(rebuilds(variant, "rows=20 stiff=1e4") == "R.R..R.");
    CHECK(rebuilds(variant, "rows=20 cones=1").substr(0, 4) == "RRR.");
  }
}

TEST_CASE("tile16 gives the same factor when H is enlarged with an identity block") {
  for (const int n : {5, 17, 32}) {
    const Arrays in = generated("cholesky", "matrices", n, {"condition=1e3"}).in;
    const Array L = run("cholesky/tile16", {in}).back().at("L");
    for (const int larger : {n + 1, n + 20}) {
      const Arrays enlarged{{"H", corner(in.at("H"), larger)}, {"b", Array(Type::float32, {1, larger})}};
      CHECK(run("cholesky/tile16", {enlarged}).back().at("L") == corner(L, larger));
    }
  }
}

TEST_CASE("shared-tiled keeps its bits at every width, but not at another chunk size") {
  const Arrays in = last_call_of(generated("hessian", "rows", 70, {"rows=50"}).in);
  const Run standard = run("hessian/shared-tiled", {in});
  for (const char* width : {"32", "160", "512"})
    CHECK(run(std::string("hessian/shared-tiled:width=") + width, {in}) == standard);
  CHECK(run("hessian/shared-tiled:chunk=16", {in}) != standard);
}

TEST_CASE("cholesky/fast is right at every size that it takes, and declines the next") {
  const Stage& stage = *find_stage("cholesky");
  Memo memo;
  for (int n = 1; n <= 135; ++n) {
    const StageData data = generated("cholesky", "matrices", n, {"condition=1e2 scale=10", "negative-pivot=0.7"});
    const Judgement judgement =
        judge_run(stage, {{data.in}}, run("cholesky/fast", {data.in}), data.truth, Type::float32, true, memo, [] {});
    CHECK(judgement.results.size() == 3);
    for (const Result& result : judgement.results)
      CHECK_MESSAGE(result.verdict == Verdict::pass, "n = ", n, ": ", result.reason);
  }
  CHECK_THROWS_WITH_AS(run("cholesky/fast", {generated("cholesky", "matrices", 136, {""}).in}),
                       "takes up to 135 dofs, not 136", Declined);
}

TEST_CASE("a grid of 2^32 threads is declined where it could not be launched") {
  const Variant variant = open_device().module().select("cholesky/crout-shared").front();
  const auto plan = [&](int worlds) {
    const Instance planned(open_device(), variant, {worlds},
                           {describe_array("H", Type::float32, {worlds, 8, 8}, nullptr),
                            describe_array("b", Type::float32, {worlds, 8}, nullptr),
                            describe_array("L", Type::float32, {worlds, 8, 8}, nullptr),
                            describe_array("x", Type::float32, {worlds, 8}, nullptr),
                            describe_array("breakdown", Type::int32, {worlds}, nullptr)});
  };
  CHECK_NOTHROW(plan(1 << 20));
  if (!device().starts_with("cuda"))
    CHECK_THROWS_WITH_AS(plan(1 << 30), "needs 2^32 threads or more in one grid", Declined);
}

TEST_CASE("cholesky/fast divides exactly, and flags a pivot too small or too large to invert") {
  // For n = 1 and b = 1, x is the reciprocal of H. The stride is odd, so that the low bits take every value.
  constexpr std::uint32_t stride = 262'147;
  constexpr int worlds = 0x7F800000 / stride;
  const Arrays in{{"H", Array(Type::float32, {worlds, 1, 1})}, {"b", Array(Type::float32, {worlds, 1})}};
  const auto H = in.at("H").values<float>();
  for (int world = 0; world < worlds; ++world) H[world] = std::bit_cast<float>((world + 1) * stride);
  std::ranges::fill(in.at("b").values<float>(), 1);
  const Arrays out = run("cholesky/fast", {in}).back();
  int flagged = 0;
  int wrong = 0;
  for (int world = 0; world < worlds; ++world) {
    const bool invertible = H[world] >= 0x1p-126F && H[world] <= 0x1p126F;
    flagged += invertible ? 0 : 1;
    wrong +=
        (out.at("breakdown").get(world) == 0) != invertible || (invertible && out.at("x").get(world) != 1 / H[world])
            ? 1
            : 0;
  }
  CHECK(flagged > 50);
  CHECK(wrong == 0);
}

TEST_CASE("a variant that claims no bits is still held to the bounds as a graph, under a mask and with gaps") {
  const DeviceChoice choice = emulator(32);
  const Device emulated(choice, choice.load_module(true));
  truestep_variant modest = emulated.module().select("hessian/patch-adaptive").front().abi();
  modest.claims &= ~(TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT | TRUESTEP_DEVICE_INVARIANT);
  const StageData data = generated("hessian", "rows", 9, {"rows=12", "rows=30"});
  const auto verdicts = [&](const truestep_fault* fault) {
    std::map<std::string, Verdict> found;
    Memo memo;
    examine({emulated, emulated, *find_stage("hessian"), Variant(modest), data, Type::float32, fault, memo},
            {.begins = [](const auto&, const auto&) {},
             .finds = [&](const Result& result) { found[result.check] = result.verdict; },
             .measures = [](const auto&, const auto&) {},
             .has_hung = [](const auto&) { return false; }});
    return found;
  };
  const auto honest = verdicts(nullptr);
  CHECK(honest.at("repeat") == Verdict::pass);
  CHECK(honest.at("batch") == Verdict::pass);
  CHECK_FALSE(honest.contains("devices"));
  CHECK(verdicts(&emulated.module().fault("ignored-mask")).at("guards") == Verdict::fail);
  const auto wrong = verdicts(&emulated.module().fault("P1"));
  CHECK(wrong.at("repeat") == Verdict::fail);
  CHECK(wrong.at("batch") == Verdict::fail);
}

TEST_SUITE_END();

}  // namespace truestep::testing
