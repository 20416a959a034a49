// The reference's own number types. The judges use DoubleDouble only off x86, so it is tested here on every machine.
#include <doctest/doctest.h>

#include "harness/core/random.hpp"
#include "reference/scalar.hpp"
#include "tests/support/fifty_digits.hpp"

namespace truestep::reference {
namespace {

// A number that fills both words, and the same in 50 digits.
std::pair<DoubleDouble, Fifty> two_words(Random& random, int exponent) {
  const double high = std::ldexp(random.uniform(-1, 1), exponent);
  const double low = high * random.uniform(-1, 1) * 0x1p-54;
  return {DoubleDouble(high) + low, Fifty(high) + low};
}

}  // namespace

TEST_SUITE_BEGIN("unit/numbers");

TEST_CASE("a pair of doubles has over 96 bits, also where it is packed") {
  Random random(20);
  const auto error = [](DoubleDouble got, int exponent, const Fifty& truth) {
    return static_cast<double>(abs(in_fifty(got * std::ldexp(1.0L, -exponent)) - ldexp(truth, -exponent)));
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const int exponent = static_cast<int>(random.uniform(-900, 900));
    const auto [a, true_a] = two_words(random, exponent);
    const auto [b, true_b] = two_words(random, exponent);
    CHECK(error(a + b, exponent, true_a + true_b) < 0x1p-96);
    CHECK(error(a - b, exponent, true_a - true_b) < 0x1p-96);
    CHECK(error(a * b, 2 * exponent, true_a * true_b) < 0x1p-96);
    CHECK(error(a / b, 0, true_a / true_b) < 0x1p-96 * static_cast<double>(abs(true_a / true_b)));
    CHECK(error(sqrt(a * a), exponent, abs(true_a)) < 0x1p-96);
    CHECK((a < b) == (true_a < true_b));
  }
}

TEST_CASE("it has the range and the special values of long double") {
  const DoubleDouble least = std::numeric_limits<double>::denorm_min();
  const DoubleDouble most = std::numeric_limits<double>::max();
  CHECK(least * least > 0);
  CHECK(least * least / least == least);
  CHECK(isfinite(most * most));
  CHECK(static_cast<double>(sqrt(most * most)) == std::numeric_limits<double>::max());
  CHECK(DoubleDouble(1) + 0x1p-100 > 1);
  const DoubleDouble endless = DoubleDouble(1) / 0;
  CHECK((!isfinite(endless) && endless > most * most && -endless < -most && 1 / endless == 0 &&
         abs(-endless) == endless));
  for (const DoubleDouble nan : {endless - endless, DoubleDouble(0) / 0, sqrt(DoubleDouble(-1)), DoubleDouble(NAN)}) {
    CHECK((!isfinite(nan) && !(nan <= 1) && !(nan > 1) && std::isnan(static_cast<double>(nan + 1))));
    CHECK(!isfinite(Vector<DoubleDouble>{{1, nan, 2}}.maxCoeff<Eigen::PropagateNaN>()));
  }
}

TEST_CASE("the root of a binary128 is right to its last bit but one") {
  Random random(21);
  for (int trial = 0; trial < 300; ++trial) {
    const Exact x = ldexp(Exact(random.uniform(0, 1)) / 3, trial - 150);
    CHECK(static_cast<double>(abs(in_fifty(sqrt(x)) / sqrt(in_fifty(x)) - 1)) < 0x1p-111);
  }
  int exponent = 0;
  CHECK(frexp(Exact(4) - 0x1p-100, &exponent) == Exact(1) - 0x1p-102);
  CHECK(exponent == 2);
}

TEST_SUITE_END();

}  // namespace truestep::reference
