// The acceptance rules under the claim `sharp`, on outputs made here and not by the project's kernels.
#include <doctest/doctest.h>

#include <Eigen/Cholesky>

#include "harness/cases/generators.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

using FloatMatrix = reference::Matrix<float>;
using FloatVector = reference::Vector<float>;

Array flag(bool set) {
  Array array(Type::int32, {});
  array.set(0, set ? 1 : 0);
  return array;
}

Finding judge(const std::string& stage, const Arrays& in, const Arrays& out, const std::string& check,
              Type precision = Type::float32) {
  const Trial trial{
      .inputs = {in}, .outputs = {out}, .truth = find_stage(stage)->truth(in), .precision = precision, .sharp = true};
  for (const Finding& finding : find_stage(stage)->judge(trial)) {
    if (finding.check == check) return finding;
  }
  return {.verdict = Verdict::skipped};
}

// Eigen's own float32 factorisation: an honest kernel with another order of operations.
Arrays eigen_cholesky(const Arrays& in) {
  const Eigen::LLT<FloatMatrix> factored(to_matrix<float>(in.at("H")));
  return {{"L", to_array(FloatMatrix(factored.matrixL()), Type::float32)},
          {"x", to_array(FloatVector(factored.solve(to_matrix<float>(in.at("b")))), Type::float32)},
          {"breakdown", flag(factored.info() != Eigen::Success)}};
}

Arrays one_by_one(float M, float J, float D, bool active) {
  const auto scalar = [](Type type, const Shape& shape, double value) {
    Array array(type, shape);
    array.set(0, value);
    return array;
  };
  return {{"M", scalar(Type::float32, {1, 1}, M)},
          {"nefc", scalar(Type::int32, {}, 1)},
          {"efc_J", scalar(Type::float32, {1, 1}, J)},
          {"efc_D", scalar(Type::float32, {1}, D)},
          {"efc_state", scalar(Type::int32, {1}, active ? zone::quadratic : zone::satisfied)}};
}

Arrays hessian_of(float value) { return {{"H", to_array(FloatMatrix::Constant(1, 1, value).eval(), Type::float32)}}; }

}  // namespace

TEST_SUITE_BEGIN("unit/judges");

TEST_CASE("the Hessian's bound is three roundings for one row") {
  const Arrays in = one_by_one(1, 1, 1, true);  // H = 2, where floats are 4u apart and the bound is 6u
  CHECK(judge("hessian", in, hessian_of(2 + 0x1p-22), "bound-H").verdict == Verdict::pass);
  const Finding wrong = judge("hessian", in, hessian_of(2 + 0x1p-21), "bound-H");
  CHECK(wrong.verdict == Verdict::fail);
  CHECK(*wrong.ratio == doctest::Approx(8.0 / 6).epsilon(1e-4));
  CHECK(wrong.reason ==
        "1 of 1 entries exceed their bound\n"
        "worst H[0,0]: got 2.000000477, truth 2, error 4.77e-07, bound 3.58e-07 (1.33 times over)");
}

TEST_CASE("honest float32 Hessians pass, over seeded problems") {
  Random random(11);
  for (int trial = 0; trial < 60; ++trial) {
    const Arrays in = last_call_of(
        generate_rows(1 + random.below(12), {{"rows", 1 + random.below(40)}, {"cones", trial % 3}}, random));
    const FloatMatrix H = reference::hessian(hessian_input<float>(in));
    CHECK(judge("hessian", in, {{"H", to_array(H, Type::float32)}}, "bound-H").verdict == Verdict::pass);
  }
}

TEST_CASE("a patch may keep the rounding of what it removed, but not of a term past the guard") {
  const auto patched = [](float M, float D) {
    const Arrays on = one_by_one(M, 1, D, true);
    const Arrays off = one_by_one(M, 1, D, false);
    Trial trial{{on, off}, {hessian_of(M + D), hessian_of(M + D - D)}, find_stage("hessian")->truth(off)};
    trial.sharp = true;
    return find_stage("hessian")->judge(trial).back();
  };
  const float M = 1.0000002F;
  REQUIRE(M + 7 - 7 == 1);
  CHECK(judge("hessian", one_by_one(M, 1, 7, false), hessian_of(1), "bound-H").verdict == Verdict::fail);
  CHECK(patched(M, 7).verdict == Verdict::pass);
  CHECK(patched(M, 9).verdict == Verdict::fail);
  CHECK(patched(1e-3F, 1e4).verdict == Verdict::fail);
}

TEST_CASE("an honest Cholesky never fails, at any conditioning or scale") {
  Random random(12);
  int judged = 0;
  for (int trial = 0; trial < 150; ++trial) {
    const SampleSettings settings{{"condition", std::ldexp(1, random.below(34))},
                                  {"scale", std::ldexp(1, random.below(25))}};
    const Arrays in = generate_matrix(1 + random.below(24), settings, random);
    for (const char* check : {"bound-L", "bound-x", "breakdown"}) {
      const Finding finding = judge("cholesky", in, eigen_cholesky(in), check);
      CHECK_MESSAGE(finding.verdict != Verdict::fail, finding.reason);
      judged += finding.verdict == Verdict::pass ? 1 : 0;
    }
    Arrays without_factor = eigen_cholesky(in);
    without_factor.erase("L");
    CHECK(judge("cholesky", in, without_factor, "bound-x").verdict != Verdict::fail);
  }
  CHECK(judged > 300);
}

TEST_CASE("exact zeros in x, where the truth is merely small, raise no alarm") {
  // A wedge in free fall. The bound of the first row is 0, so it leaves no room for the truth's own rounding.
  const float m = 4.0F / 3;
  const float c = 0.2F / 3;
  const float I = 0.032F / 3;
  const float P = -0.008F / 3;
  const FloatMatrix H{{m, 0, 0, 0, c, -c}, {0, m, 0, -c, 0, c}, {0, 0, m, c, -c, 0},
                      {0, -c, c, I, P, P}, {c, 0, -c, P, I, P}, {-c, c, 0, P, P, I}};
  const FloatVector x{{0, 0, -9.81F, 0, 0, 0}};
  const Arrays in{{"H", to_array(H, Type::float32)}, {"b", to_array(FloatVector(H.col(2) * x[2]), Type::float32)}};
  Arrays out = eigen_cholesky(in);
  out["x"] = to_array(x, Type::float32);
  CHECK(judge("cholesky", in, out, "bound-x").verdict == Verdict::pass);
}

TEST_CASE("wrong Cholesky outputs fail") {
  Random random(13);
  const Arrays in = generate_matrix(20, {}, random);
  Arrays out = eigen_cholesky(in);
  const auto verdict = [&](const char* check) { return judge("cholesky", in, out, check).verdict; };
  REQUIRE(verdict("bound-L") == Verdict::pass);
  REQUIRE(verdict("bound-x") == Verdict::pass);

  SUBCASE("one entry of L off by 1e-5") {
    out["L"].set(7 * 20, out["L"].get(7 * 20) * (1 + 1e-5));
    CHECK(judge("cholesky", in, out, "bound-L").reason.find("(LL')[7,0]") != std::string::npos);
  }
  SUBCASE("x off by 1e-4, with and without L") {
    for (float& value : out["x"].values<float>()) value *= 1.0001F;
    CHECK(verdict("bound-x") == Verdict::fail);
    const double with_factor = *judge("cholesky", in, out, "bound-x").ratio;
    out.erase("L");
    CHECK(*judge("cholesky", in, out, "bound-x").ratio == doctest::Approx(with_factor).epsilon(0.02));
    out["x"].set(3, out["x"].get(3) + 0.01);
    CHECK(judge("cholesky", in, out, "bound-x").reason.find("furthest x[3]") != std::string::npos);
  }
  SUBCASE("H where L should be") {
    out["L"] = to_array(FloatMatrix(to_matrix<float>(in.at("H")).triangularView<Eigen::Lower>()), Type::float32);
    CHECK(verdict("bound-L") == Verdict::fail);
  }
  SUBCASE("a column of L with the other sign") {
    for (int i = 0; i < 20; ++i) out["L"].set(i * 20, -out["L"].get(i * 20));
    CHECK(verdict("bound-L") == Verdict::fail);
  }
  SUBCASE("a huge L does not widen the bound of x") {
    for (float& value : out["L"].values<float>()) value *= 1e6F;
    out["x"].set(3, out["x"].get(3) + 1);
    CHECK(verdict("bound-x") == Verdict::fail);
  }
  SUBCASE("values that are not finite") {
    out["x"].set(0, std::numeric_limits<double>::infinity());
    out["L"].set(0, std::numeric_limits<double>::quiet_NaN());
    CHECK(verdict("bound-x") == Verdict::fail);
    CHECK(verdict("bound-L") == Verdict::fail);
  }
  SUBCASE("float32 accuracy from a float64 kernel") {
    CHECK(judge("cholesky", in, out, "bound-L", Type::float64).verdict == Verdict::fail);
    CHECK(judge("cholesky", in, out, "bound-x", Type::float64).verdict == Verdict::fail);
  }
}

TEST_CASE("the inputs alone decide what a breakdown means") {
  Random random(14);
  const auto verdict = [&](const SampleSettings& settings, bool flagged) {
    return judge("cholesky", generate_matrix(10, settings, random), {{"breakdown", flag(flagged)}}, "breakdown")
        .verdict;
  };
  CHECK(verdict({{"condition", 1e3}, {"scale", 1e8}}, false) == Verdict::pass);
  CHECK(verdict({{"condition", 1e3}, {"scale", 1e8}}, true) == Verdict::fail);
  CHECK(verdict({{"condition", 1e9}}, true) == Verdict::beyond_float32);
  CHECK(verdict({{"negative-pivot", 1}}, true) == Verdict::pass);
  CHECK(verdict({{"negative-pivot", 1}}, false) == Verdict::fail);
  CHECK(verdict({{"zero-row", 0.5}}, false) == Verdict::fail);
}

TEST_SUITE_END();

}  // namespace truestep
