// The judges of the stages around the solve: their numbers, their ties, and what they must and must not mind.
#include <numeric>

#include "harness/core/random.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/stage_data.hpp"
#include "tests/support/fifty_digits.hpp"
#include "tests/support/kernels.hpp"

namespace truestep::testing {
namespace {

// One sample of a case with a variant's outputs, all of which a test may change.
struct Specimen {
  Arrays in, out;
  std::string variant;

  Specimen(const std::string& name, const std::string& scene, int sample) : variant(name) {
    in = gather(from_library(stage_of(name), scene).in, {&sample, 1});
    rerun();
  }

  void rerun() { out = run(variant, {in}).back(); }

  [[nodiscard]] std::map<std::string, Finding> findings() const {
    std::map<std::string, Finding> by_check;
    Trial trial{{sample_of(in, 0)}, {sample_of(out, 0)}};
    trial.sharp = true;
    for (const Finding& finding : find_stage(stage_of(variant))->judge(trial)) by_check[finding.check] = finding;
    return by_check;
  }

  [[nodiscard]] bool fails() const {
    return std::ranges::any_of(findings(), [](const auto& entry) { return entry.second.verdict == Verdict::fail; });
  }

  // The first `count` entries of the arrays with this prefix.
  void reverse(const std::string& prefix, int count) {
    for (auto& [name, values] : out) {
      if (!name.starts_with(prefix)) continue;
      const Array before = values.clone();
      for (int i = 0; i < count; ++i) values[0][i].assign(before[0][count - 1 - i]);
    }
  }
};

}  // namespace

TEST_SUITE_BEGIN("unit/step-numbers");

TEST_CASE("the reference's own functions are as good as the library's") {
  Random random(6);
  for (int trial = 0; trial < 300; ++trial) {
    const double x = random.uniform(0, 1);
    const double y = random.uniform(0, 40);
    const auto [cosine, sine] = reference::cosine_and_sine<reference::Exact>(y - 20);
    const Fifty angle = y - 20;
    CHECK(static_cast<double>(abs(in_fifty(cosine) - cos(angle)) + abs(in_fifty(sine) - sin(angle))) < 1e-31);
    CHECK(reference::first_quadrant_atan2(x, y) == doctest::Approx(std::atan2(x, y)).epsilon(1e-14).scale(0));
    CHECK(reference::power(x, y / 8) == doctest::Approx(std::pow(x, y / 8)).epsilon(1e-14).scale(0));
  }
}

TEST_CASE("a bounded sum holds in any order") {
  Random random(7);
  double worst = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<float> terms(2 + trial % 9);
    Bounded sum;
    for (float& term : terms) sum += term = static_cast<float>(random.uniform() * std::exp2(random.below(12)));
    std::ranges::sort(terms, std::greater(), [](float term) { return std::abs(term); });
    worst = std::max(worst, std::abs(std::accumulate(terms.begin(), terms.end(), 0.0F) - sum.value()) / sum.error());
  }
  CHECK(worst <= 0.5);
  CHECK(worst > 0.4);
}

TEST_CASE("ties are tried each way once, the fewest changes first") {
  std::vector<int> outcomes;
  const auto branches = [&] {
    const Bounded close(1, 1e-6);
    const int first = reference::is_less(close, Bounded(1), "first") ? 1 : 0;
    const int clear = reference::is_less(close, Bounded(0.9), "clear") ? 100 : 0;
    return outcomes.emplace_back(first + clear + 10 * reference::highest<Bounded>({close, 0.5, 1, close}, "second"));
  };
  CHECK(reference::search_ties([&] { return branches() < 0; }, 6).outcome == reference::TieSearch::misfit);
  CHECK(outcomes == std::vector{0, 1, 20, 30, 21, 31});
  CHECK(reference::search_ties([&] { return branches() < 0; }, 5).outcome == reference::TieSearch::undecided);
  CHECK(reference::search_ties([&] { return branches() == 30; }, 6).subject == "second");
  CHECK(reference::search_ties([&] { return branches() == 0; }, 6).subject.empty());
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("device/step");

TEST_CASE("every real output is judged: a change of a thousandth in its largest entry fails") {
  for (const char* variant : {"dynamics/warp", "collision/parallel", "rows/warp", "integrate/parallel"}) {
    Specimen specimen(variant, "workshop_implicit", 6);
    REQUIRE_FALSE(specimen.fails());
    for (const auto& [name, values] : specimen.out) {
      if (values.type() == Type::int32) continue;
      const std::string output = name;
      INFO(output);
      const auto size = [](float value) { return std::isnan(value) ? -1 : std::abs(value); };
      float& entry = *std::ranges::max_element(values.values<float>(), {}, size);
      const float kept = std::exchange(entry, entry * 1.001F);
      CHECK(specimen.fails());
      entry = std::numeric_limits<float>::quiet_NaN();
      CHECK(specimen.fails());
      entry = kept;
    }
  }
}

TEST_CASE("contacts and rows may come in any order, but none may be missing or twice") {
  Specimen contacts("collision/serial", "settling", 6);
  Specimen rows("rows/serial", "frictionloss_reversal", 6);
  for (const auto& [specimen, prefix, counter] :
       {std::tuple(&contacts, "contact_", "ncon"), std::tuple(&rows, "efc_", "nefc")}) {
    const int count = integer(specimen->out, counter);
    REQUIRE(count > 3);
    specimen->reverse(prefix, count);
    CHECK_FALSE(specimen->fails());
    specimen->out.at(counter).set(0, count - 1);
    CHECK(specimen->fails());
    specimen->out.at(counter).set(0, count);
    for (const auto& [name, values] : specimen->out) {
      if (name.starts_with(prefix)) values[0][0].assign(values[0][1]);
    }
    CHECK(specimen->fails());
  }
}

TEST_CASE("a contact at its margin is a tie, and one just inside it is not") {
  // The last geom is a box, set level on the floor.
  for (const double depth : {0.0, 1e-6}) {
    Specimen specimen("collision/serial", "settling", 6);
    for (int k = 0; k < 9; ++k) specimen.in.at("geom_xmat")[0][3].set(k, k % 4 == 0 ? 1 : 0);
    specimen.in.at("geom_xpos")[0][3].set(2, specimen.in.at("geom_size")[0][3].get(2) + 1e-3);
    specimen.rerun();
    specimen.in.at("geom_xpos")[0][3].set(2, specimen.in.at("geom_size")[0][3].get(2) - depth);
    CHECK(specimen.fails() == (depth > 0));
    CHECK(specimen.findings().contains("tie") == (depth == 0));
  }
}

TEST_CASE("a model that would lead a kernel astray is refused, with the array's name") {
  for (const auto& [name, value] : std::map<std::string, double>{{"body_parentid", 3},
                                                                 {"jnt_qposadr", 99},
                                                                 {"geom_bodyid", -1},
                                                                 {"geom_type", 5},
                                                                 {"actuator_trnid", 99},
                                                                 {"eq_obj1id", 99},
                                                                 {"body_mocapid", 2},
                                                                 {"tree_dofadr", 1}}) {
    const std::string stage = name == "geom_type" ? "collision" : "dynamics";
    Arrays in = from_library(stage, "workshop").in;
    in[name] = in[name].clone();
    for (int sample = 0; sample < sample_count(in); ++sample) in[name][sample].set(0, value);
    const std::string array = name;
    CHECK_THROWS_AS_MESSAGE(validate(*find_stage(stage), {.in = in}, "test"), InputError, array);
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
