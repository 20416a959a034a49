// The bounds of the Newton system hold for any reasonable algorithm, and the sharp ones for the reference's alone.
#include <Eigen/Cholesky>

#include "harness/cases/generators.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "harness/stages/stage_data.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

using Matrix32 = reference::Matrix<float>;
using Vector32 = reference::Vector<float>;

bool is_within_bounds(const std::string& name, const Arrays& in, const Arrays& out, bool sharp) {
  const Stage& stage = *find_stage(name);
  const auto findings = stage.judge({.inputs = {in}, .outputs = {out}, .truth = stage.truth(in), .sharp = sharp});
  return std::ranges::all_of(findings, [](const Finding& finding) { return finding.verdict == Verdict::pass; });
}

// The last unknown is coupled to all others, and is 0. The natural order fills nothing in, and any other does.
Arrays arrow_system(int n, Random& random) {
  Matrix32 H = Matrix32::Identity(n, n);
  Vector32 x = Vector32::Zero(n);
  for (int i = 0; i + 1 < n; ++i) H(i, n - 1) = H(n - 1, i) = static_cast<float>(random.uniform());
  H(n - 1, n - 1) = static_cast<float>(n);
  x[0] = 1;
  return {{"H", to_array(H, Type::float32)}, {"b", to_array(Vector32(H * x), Type::float32)}};
}

// Eigen's takes the largest pivot first.
Arrays pivoted_solution(const Arrays& in) {
  const Eigen::LDLT<Matrix32> factored(to_matrix<float>(in.at("H")));
  return {{"x", to_array(Vector32(factored.solve(to_vector<float>(in.at("b")))), Type::float32)}};
}

// Never divides. Each reciprocal root is as far off as it can be within `ulps`.
Arrays cholesky_by_reciprocal_roots(const Arrays& in, int ulps) {
  Matrix32 L = to_matrix<float>(in.at("H")).triangularView<Eigen::Lower>();
  Vector32 x = to_vector<float>(in.at("b"));
  const Index n = x.size();
  Vector32 reciprocals(n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) L(i, j) -= L.row(i).head(j).dot(L.row(j).head(j));
    const double exact = 1 / std::sqrt(double{L(j, j)});
    const double ulp = std::ldexp(1, std::ilogb(exact) - 23);
    reciprocals[j] = static_cast<float>(ulp * (std::floor(exact / ulp) + ulps));
    L.col(j) *= reciprocals[j];
    x[j] = (x[j] - L.row(j).head(j).dot(x.head(j))) * reciprocals[j];
  }
  for (Index j = n - 1; j >= 0; --j) x[j] = (x[j] - L.col(j).tail(n - 1 - j).dot(x.tail(n - 1 - j))) * reciprocals[j];
  return {{"L", to_array(L, Type::float32)}, {"x", to_array(x, Type::float32)}};
}

Arrays scaled_by(Arrays arrays, float factor) {
  for (auto& [name, values] : arrays) {
    values = values.clone();
    for (float& value : values.values<float>()) value *= factor;
  }
  return arrays;
}

}  // namespace

TEST_SUITE_BEGIN("unit/any-algebra");

TEST_CASE("a solve that shows no factor may eliminate in any order") {
  Random random(21);
  int beyond_sharp = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const int n = 2 + random.below(12);
    const SampleSettings settings{{"condition", 1 << random.below(14)}, {"scale", 1 << random.below(20)}};
    const Arrays in = trial % 2 == 0 ? arrow_system(n, random) : generate_matrix(n, settings, random);
    const Arrays out = pivoted_solution(in);
    CHECK(is_within_bounds("cholesky", in, out, false));
    beyond_sharp += is_within_bounds("cholesky", in, out, true) ? 0 : 1;
    if (trial % 2 == 0) CHECK_FALSE(is_within_bounds("cholesky", in, scaled_by(out, 1.00002F), false));
  }
  MESSAGE(beyond_sharp, " of 100 are beyond the sharp bound");
  CHECK(beyond_sharp > 0);
}

TEST_CASE("no order lets a large unknown excuse an error in a block that is not coupled to it") {
  const Matrix32 H{{2, 1, 0}, {1, 2, 0}, {0, 0, 1}};
  const Arrays in{{"H", to_array(H, Type::float32)}, {"b", to_array(Vector32{{3e6F, 3e6F, 1}}, Type::float32)}};
  const auto ending_in = [](float last) -> Arrays {
    return {{"x", to_array(Vector32{{1e6F, 1e6F, last}}, Type::float32)}};
  };
  CHECK(is_within_bounds("cholesky", in, ending_in(1), false));
  CHECK_FALSE(is_within_bounds("cholesky", in, ending_in(1.00001F), false));
}

TEST_CASE("a factorisation may multiply by reciprocal roots that are within 2 ulps, but not 8") {
  Random random(22);
  int beyond_sharp = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Arrays in = generate_matrix(1 + random.below(12), {{"scale", 1 << random.below(20)}}, random);
    const Arrays out = cholesky_by_reciprocal_roots(in, 2);
    CHECK(is_within_bounds("cholesky", in, out, false));
    beyond_sharp += is_within_bounds("cholesky", in, out, true) ? 0 : 1;
    CHECK_FALSE(is_within_bounds("cholesky", in, cholesky_by_reciprocal_roots(in, 8), false));
  }
  MESSAGE(beyond_sharp, " of 100 are beyond the sharp bound");
  CHECK(beyond_sharp > 0);
}

TEST_CASE("the Hessian may be a symmetric rank-k update by the rows times the root of D") {
  Random random(23);
  int beyond_sharp = 0;
  for (int trial = 0; trial < 100; ++trial) {
    Arrays in = last_call_of(generate_rows(2 + random.below(12), {{"rows", 1 + random.below(3)}}, random));
    in["efc_state"] = filled(Type::int32, in.at("efc_state").shape(), zone::quadratic);
    const auto terms = hessian_input<float>(in);
    Matrix32 H = terms.M;
    const Matrix32 weighted = terms.D.cwiseSqrt().asDiagonal() * terms.J;
    H.selfadjointView<Eigen::Lower>().rankUpdate(weighted.transpose());
    const Arrays out{{"H", to_array(H, Type::float32)}};
    CHECK(is_within_bounds("hessian", in, out, false));
    beyond_sharp += is_within_bounds("hessian", in, out, true) ? 0 : 1;
    CHECK_FALSE(is_within_bounds("hessian", in, scaled_by(out, 1.000001F), false));
  }
  MESSAGE(beyond_sharp, " of 100 are beyond the sharp bound");
  CHECK(beyond_sharp > 0);
}

TEST_SUITE_END();

}  // namespace truestep::testing
