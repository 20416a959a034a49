#include <doctest/doctest.h>

#include "harness/cases/goldens.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "reference/cholesky.hpp"
#include "tests/support/fifty_digits.hpp"

namespace truestep::reference {
namespace {

HessianInput<double> one_row_of_two_active() {
  return {.M = Matrix<double>{{2, 0}, {0, 2}},
          .J = Matrix<double>{{1, 2}, {3, 4}},
          .D = Vector<double>{{0.5, 7}},
          .state = {zone::quadratic, zone::satisfied}};
}

Golden stored(const std::string& name) { return load_golden(Library({}).select({name}).front()); }

}  // namespace

TEST_SUITE_BEGIN("unit/reference");

TEST_CASE("only quadratic rows add to the Hessian") {
  const Matrix<double> by_hand{{2.5, 1}, {1, 4}};  // 2 I + ½ (1 2)ᵀ (1 2)
  HessianInput<double> in = one_row_of_two_active();
  for (const std::int32_t inactive : {zone::satisfied, zone::linear_negative, zone::linear_positive}) {
    in.state[1] = inactive;
    CHECK(hessian(in) == by_hand);
  }
}

TEST_CASE("a cone adds its block in place of D") {
  HessianInput<double> in = one_row_of_two_active();
  in.state = {zone::cone, zone::cone};
  in.cones = {{0, Matrix<double>{{2, -1}, {-1, 1}}}};
  CHECK(hessian(in) == Matrix<double>{{7, 6}, {6, 10}});  // WJ = (−1 0; 2 2)
}

TEST_CASE("a small system is factored and solved as by hand") {
  const auto factored = factor(Matrix<double>{{4, 2}, {2, 3}});
  REQUIRE(factored);
  CHECK(factored->L == Matrix<double>{{1, 0}, {0.5, 1}});
  CHECK(factored->D == Vector<double>{{4, 2}});
  CHECK(solve(*factored, Vector<double>{{8, 8}}) == Vector<double>{{1, 2}});
  CHECK_FALSE(factor(Matrix<double>{{1, 2}, {2, 1}}));
  CHECK_FALSE(factor(Matrix<double>{{1, 1}, {1, 1}}));
}

TEST_CASE("stored Hessians are the 50-digit ones, rounded") {
  for (const char* name : {"hand", "humanoid", "mass_ratio_1e6", "active_sets_n5"}) {
    const StageData data = stored(name).stages.at("hessian");
    for (int sample = 0; sample < sample_count(data.in); ++sample) {
      const Matrix<Fifty> H = hessian(hessian_input<Fifty>(sample_of(data.in, sample)));
      const Matrix<Fifty> truth = to_matrix<Fifty>(data.truth.at("H")[sample]);
      Index wrong = 0;
      for (Index i = 0; i < H.size(); ++i) {
        // The second term is float128's own rounding, which shows where terms cancel.
        const Fifty allowed = abs(H.data()[i]) * 0x1p-53 + abs(H(i / H.cols(), i / H.cols())) * 1e-30;
        wrong += abs(H.data()[i] - truth.data()[i]) > allowed ? 1 : 0;
      }
      CHECK_MESSAGE(wrong == 0, std::string(name), " sample ", sample);
    }
  }
}

TEST_CASE("stored solutions agree with 50 digits to well beyond float64") {
  int solved = 0;
  int indefinite = 0;
  for (const char* name : {"conditioned_n16", "scaled_n12", "indefinite_n13", "snake_33dof", "ice_mu_1e-4"}) {
    const StageData data = stored(name).stages.at("cholesky");
    for (int sample = 0; sample < sample_count(data.in); ++sample) {
      INFO(std::string(name), " sample ", sample);
      const auto factored = factor(to_matrix<Fifty>(data.in.at("H")[sample]));
      REQUIRE(factored.has_value() == (data.truth.at("breakdown").get(sample) == 0));
      ++(factored ? solved : indefinite);
      if (!factored) continue;
      const Vector<Fifty> x = solve<Fifty>(*factored, to_matrix<Fifty>(data.in.at("b")[sample]));
      Fifty error = 0;
      Fifty size = 0;
      for (Index i = 0; i < x.size(); ++i) {
        const Fifty truth = Fifty(data.truth.at("x")[sample].get(i)) + data.truth.at("x_low")[sample].get(i);
        error += abs(x[i] - truth);
        size += abs(x[i]);
      }
      CHECK(static_cast<double>(error / size) < 1e-22);
    }
  }
  CHECK(solved > 20);
  CHECK(indefinite > 5);
}

TEST_SUITE_END();

}  // namespace truestep::reference
